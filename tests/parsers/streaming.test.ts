import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { JsonScanner, parseObject } from "../../harness/parsers/json-scanner.ts";
import { InputError } from "../../harness/support/errors.ts";
import { readLineBlocks } from "../../harness/support/stream-file.ts";
import {
  AIPERF,
  block,
  CSV,
  LM_TABLE,
  NEMO_TABLE,
  REPEATS,
  removeSamples,
  resultsOf,
  SERVING,
  save,
  TABLE,
} from "./samples.ts";

afterAll(removeSamples);

const JSONS = [SERVING, AIPERF].map((object) => JSON.stringify(object, null, 1));

test("the scanner agrees with JSON.parse wherever chunks end", () => {
  const value = fc.oneof(
    fc.jsonValue({ stringUnit: "grapheme" }),
    fc.constantFrom('\\"}', "\\", "NaN", "a: [Infinity,"),
  );
  const objects = fc.array(fc.dictionary(fc.string(), value), { maxLength: 3 });
  const property = fc.property(objects, fc.integer({ min: 1, max: 9 }), fc.boolean(), (list, size, asList) => {
    const bytes = Buffer.from(
      asList ? JSON.stringify(list, null, 1) : list.map((each) => JSON.stringify(each)).join("\n"),
    );
    const scanner = new JsonScanner();
    const texts = [];
    for (let at = 0; at < bytes.length; at += size) texts.push(...scanner.feed(bytes.subarray(at, at + size)));
    expect(JSON.stringify(texts.map(parseObject))).toBe(JSON.stringify(list));
    expect(scanner.isOpen).toBe(false);
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test("per-request arrays are skipped, wherever they stand", async () => {
  const run = {
    itls: Array(2000).fill(Array(500).fill(0.0123)),
    ...SERVING,
    generated_texts: Array(4e5).fill('"]}\\ é'),
  };
  const scanner = new JsonScanner();
  expect(scanner.feed(Buffer.from(JSON.stringify(run)))[0].length).toBeLessThan(1000);
  expect(await resultsOf(run, "big.json")).toEqual(await resultsOf(SERVING));
});

test("an endless line is bounded, and hides nothing after it", async () => {
  const path = save(`${"x".repeat(5e6)}\n${block()}`, "endless.log");
  for await (const lines of readLineBlocks(path)) expect(lines.length).toBeLessThan(6e5);
  expect(await resultsOf(`${"x".repeat(5e6)}\n${block()}`)).toEqual(await resultsOf(block()));
});

test("prefixes, colour, line ends and encodings change nothing", async () => {
  const encodings = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ];
  const property = fc.asyncProperty(
    fc.constantFrom(block(), CSV, TABLE, LM_TABLE, REPEATS, NEMO_TABLE, ...JSONS),
    fc.constantFrom("", " 3: ", "[rank0]: ", "[1,0]<stdout>:", "2026-01-02T03:04:05.678Z ", "0: (Client pid=12) "),
    fc.boolean(),
    fc.constantFrom("\n", "\r\n", "\r\r\n"),
    fc.constantFrom(...encodings),
    async (text, prefix, colour, end, encode) => {
      const lines = text
        .split("\n")
        .map((line) => prefix + (colour ? line.replace(/[\d.]+/g, "\x1b[1;32m$&\x1b[0m") : line));
      expect(await resultsOf(encode(lines.join(end)))).toEqual(await resultsOf(text));
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 250 });
});

test("a file cut anywhere gives an error or true figures, never wrong ones", async () => {
  const texts = fc.constantFrom(block(), CSV, TABLE.slice(0, TABLE.indexOf("CLI")), LM_TABLE, ...JSONS);
  const property = fc.asyncProperty(texts, fc.nat(), async (text, cut) => {
    const whole = await resultsOf(text);
    const results = await resultsOf(text.slice(0, cut % text.length)).catch((error) => {
      expect(error).toBeInstanceOf(InputError);
      return [];
    });
    // Only the first table's first row is sure of its metric: a later row may bring a better one.
    if (results[0]) expect(whole[0]).toMatchObject(results[0]);
  });
  await fc.assert(property, { seed: 4, numRuns: 400 });
});
