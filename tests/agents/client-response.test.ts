import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ResponseDecoder } from "../../harness/agents/client/response.ts";

const OK = "HTTP/1.1 200 OK\r\n";
const CHUNKED = `${OK}Transfer-Encoding: Chunked\r\n\r\n`;

function decode(packets) {
  const decoder = new ResponseDecoder();
  const body = packets.map((packet) => decoder.decode(packet)).join("");
  const { status, hasEnded, endsAtClose, isReusable } = decoder;
  return { body, status, hasEnded, endsAtClose, isReusable };
}

describe("the client's reading of HTTP", () => {
  it("gives the same body wherever chunks and packets are cut", () => {
    const pieces = fc.array(fc.string({ unit: fc.constantFrom(..."a0\r\n\xff"), minLength: 1, maxLength: 40 }));
    const property = fc.property(pieces, fc.integer({ min: 1, max: 50 }), (chunks, size) => {
      const framed = chunks.map((chunk) => `${chunk.length.toString(16)};x=1\r\n${chunk}\r\n`).join("");
      const packets = `${CHUNKED}${framed}0\r\nTrailer: 1\r\n\r\n`.match(new RegExp(`.{1,${size}}`, "gs"));
      expect(decode(packets)).toMatchObject({ body: chunks.join(""), status: 200, hasEnded: true, isReusable: true });
      expect(decode(packets.slice(0, -1))).toMatchObject({ hasEnded: false, endsAtClose: false });
    });
    fc.assert(property, { seed: 1 });
  });

  it.each([
    ["a stated length", `${OK}Content-Length: 2\r\n\r\nhi`, { body: "hi", hasEnded: true }],
    ["a body cut short", `${OK}Content-Length: 3\r\n\r\nhi`, { hasEnded: false, endsAtClose: false }],
    ["an empty body", "HTTP/1.1 503\r\ncontent-length:0\r\n\r\n", { status: 503, hasEnded: true }],
    ["no content", "HTTP/1.1 204 No Content\r\n\r\n", { status: 204, hasEnded: true }],
    ["HTTP/1.0", "HTTP/1.0 200 OK\r\n\r\nhi", { body: "hi", endsAtClose: true, isReusable: false }],
    ["a last response", `${OK}Connection: Close\r\nContent-Length: 0\r\n\r\n`, { isReusable: false }],
    ["an interim response", `HTTP/1.1 100 Continue\r\n\r\n${CHUNKED}2\r\nhi\r\n`, { status: 200, body: "hi" }],
  ])("reads %s", (_, text, expected) => {
    expect(decode([text])).toMatchObject(expected);
    expect(decode([...text])).toMatchObject(expected);
  });

  it.each([
    ["another protocol", 'INFO {"server_id":"nats"}\r\n'],
    ["an endless line", "x".repeat(70_000)],
    ["a bad length", `${OK}Content-Length: many\r\n`],
    ["a bad chunk size", `${CHUNKED}zz\r\n`],
    ["a chunk longer than its size", `${CHUNKED}1\r\nhi\r\n`],
  ])("refuses %s", (_, text) => {
    expect(() => decode([text])).toThrow("not valid HTTP");
  });
});
