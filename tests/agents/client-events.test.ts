import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CompletionEvents } from "../../harness/agents/client/events.ts";
import { endOfPlainChunk } from "../../harness/agents/client/plain-chunk.ts";

const VLLM =
  '{"id":"cmpl-1","object":"text_completion","created":17,"choices":[{"index":0,"text":"\\"error\\": \\u00e9\\n","logprobs":null}],"usage":null}';

function read(pieces) {
  const events = new CompletionEvents(() => {});
  try {
    for (const piece of pieces) events.read(piece, 0);
    events.end(0);
    return { chunks: events.chunks, usage: events.usage };
  } catch (error) {
    return error.message;
  }
}

describe("the client's short cut past JSON.parse", () => {
  it.each([VLLM, '{"choices": [{"text": "a", "rate": 1.5}], "model": "m"}'])("takes %s", (data) => {
    const text = `: ping\ndata: ${data}\n\n`;
    expect(endOfPlainChunk(text, 7)).toBe(text.length);
  });

  it("agrees with it, on damaged events too", () => {
    const member = fc.constantFrom(
      ...['"choices":[{"text":"a"}]', '"choices":[]', '"choices":null', '"usage":null', '"usage":7', '"id":"x"'],
      ...[
        '"usage":{"completion_tokens":3}',
        '"error":"oom"',
        '"error":null',
        '"object":"error"',
        '"object":"\\u0065rror"',
      ],
    );
    const built = fc
      .array(member, { maxLength: 2 })
      .chain((others) => fc.shuffledSubarray([...others, '"choices":[{"index":0}]']));
    const damaged = fc
      .tuple(fc.nat(VLLM.length), fc.constantFrom("", ...'"\\{},:0 \n'))
      .map(([at, mark]) => VLLM.slice(0, at) + mark + VLLM.slice(at + 1));
    const data = fc.oneof(
      built.map((members) => `{${members}}`),
      damaged,
    );
    const property = fc.property(fc.constantFrom("", "event: error\n"), data, (before, json) => {
      const text = `${before}data: ${json}\n\n`;
      // An event that comes a byte at a time is always parsed.
      expect(read([text])).toEqual(read([...text]));
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});

it("fails an event that never ends, and so holds no more of it", () => {
  expect(read(["data: ", ...Array(17).fill("x".repeat(2 ** 20))])).toContain("has no end");
});
