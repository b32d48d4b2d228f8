import { readFileSync } from "node:fs";
import fc from "fast-check";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readFullYaml } from "../../harness/config/yaml-full.ts";
import { readSimpleYaml } from "../../harness/config/yaml-simple.ts";
import { CHECKOUT } from "../support/project.ts";

const RUNS = 2000;
const spelt = (value: unknown) =>
  JSON.stringify(value, (_, each) => (each instanceof Map ? [...each] : Object.is(each, -0) ? "-0" : each));

/** Whether the simple reader took the text. If it did, the full one must agree in everything, and have nothing to say. */
function isTakenAlike(text: string): boolean {
  const tree = readSimpleYaml(text, "f.yaml");
  if (tree) expect(spelt({ tree, warnings: [] }), text).toBe(spelt(readFullYaml(text, "f.yaml")));
  return tree !== undefined;
}

const SAMPLE = `---
# é
name: "a \\"b\\"\\n" # why
model:
  path: /models/x:y
  empty:

  "quoted key": 'it''s'
list:
- 1.0
- - -2
  - ~
-   a: true
    b: [1, { c: 1e3, d: [] },
      two words, # more
      ]
args:
    - --flag=a#b
last: {}`;

test("reads what configs are mostly made of", () => {
  expect(isTakenAlike(SAMPLE)).toBe(true);
  const files = globSync("configs/**/*.yaml", { cwd: CHECKOUT, absolute: true });
  expect(files.filter((file) => isTakenAlike(readFileSync(file, "utf8"))).length).toBeGreaterThan(files.length / 2);
});

const PIECES = [
  ..."\n\n\n    -:#,[]{}\"'\\&*!|>?%@`~.+0aé\t\r\u00a0\u2028\ufeff",
  ": ",
  "- ",
  " #",
  "\n  ",
  "---",
  "...",
  "<<",
  "a: ",
];
const WORDS = [
  "",
  "null",
  "Null",
  "nULL",
  "TRUE",
  "tRUE",
  "-0",
  "+1",
  "010",
  "0x1F",
  "0o7",
  "1.",
  ".5",
  "1e",
  "1E+3",
  ".inf",
  "-.INF",
  ".NaN",
];
const piece = fc.constantFrom(...PIECES, ...WORDS, "1_000", "12345678901234567890123", "http://a:1/b", "a b");

test("agrees with the full reader on every damaged text that it takes", () => {
  const word = fc.array(piece, { maxLength: 2 }).map((pieces) => pieces.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, "x", null),
      word,
      fc.array(tie("value"), { maxLength: 3 }),
      tie("map"),
    ),
    map: fc.dictionary(fc.constantFrom("a", "b", "c-d", "1"), tie("value"), { maxKeys: 3 }),
  }));
  const style = fc.record({
    indent: fc.integer({ min: 1, max: 4 }),
    indentSeq: fc.boolean(),
    lineWidth: fc.constantFrom(0, 20),
    collectionStyle: fc.constantFrom("block" as const, "flow" as const),
  });
  const written = fc.tuple(value, style).map(([data, options]) => {
    const gap = options.collectionStyle === "flow" ? " " : "\n  ";
    return `top:${gap}${stringify(data, options).trimEnd().replaceAll("\n", "\n  ")}\nnext: 1\n`;
  });
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(2), piece), { maxLength: 3 });
  let taken = 0;
  const property = fc.property(fc.oneof(fc.constant(SAMPLE), written), edits, (text, changes) => {
    const damaged = changes.reduce((rest, [place, cut, inserted]) => {
      const at = place % (rest.length + 1);
      return rest.slice(0, at) + inserted + rest.slice(at + cut);
    }, text);
    if (isTakenAlike(damaged)) taken++;
  });
  fc.assert(property, { seed: 1, numRuns: RUNS });
  expect(taken).toBeGreaterThan(RUNS / 10);
});
