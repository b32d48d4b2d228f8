import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { coerce } from "../../harness/config/coerce.ts";
import { formatPath, parsePath, plainData, treeAt } from "../../harness/config/tree.ts";
import { writeYaml } from "../../harness/config/write-yaml.ts";
import { parseYaml } from "../../harness/config/yaml.ts";

const read = (text: string) => parseYaml(text, "f.yaml");

test("own keys beat merged ones, and the first merged map beats the second", () => {
  const { tree, warnings } = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n");
  expect(plainData(tree)).toMatchObject({ c: { x: 3, y: 1, z: 2 } });
  expect(treeAt(tree, ["c", "z"])?.origin).toMatchObject({ line: 2 });
  expect(warnings).toEqual([]);
});

test("of duplicate keys the last wins, with a warning that gives both lines", () => {
  const { tree, warnings } = read("a:\n  k: 1\n  k: 2\n");
  expect(plainData(tree)).toEqual({ a: { k: 2 } });
  expect(warnings).toMatchObject([{ line: 3, key: "a.k", message: expect.stringContaining("line 2") }]);
});

const bomb = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : "x")}]`);
const chain = Array.from({ length: 70 }, (_, n) => `a${n}: &a${n} [${n ? `*a${n - 1}` : "x"}]`);

test.each([
  ["an alias cycle", "a: &a [*a]", /alias cycle/],
  ["an alias explosion", bomb.join("\n"), /alias explosion/],
  ["deep nesting", `${"[".repeat(70)}${"]".repeat(70)}`, /deeper than the limit of 64/],
  [
    "nesting that would overflow the stack",
    `${"[".repeat(20_000)}${"]".repeat(20_000)}`,
    /deeper than the limit of 64/,
  ],
  ["nesting through aliases", chain.join("\n"), /deeper than the limit of 64/],
  ["a missing anchor", "a: *b", /no anchor/],
  ["two documents", "a: 1\n---\nb: 2\n", /f.yaml:2: a second YAML document/],
  ["a tab", "a:\n\tb: 1\n", /f.yaml:2: not valid YAML: Tabs/],
  ["a missing space, which would drop an option", "args: {tp-size:4}", /a space after the colon/],
  ["a merge conflict", "a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> other\n", /f.yaml:2: .*merge conflict/],
  ["a Markdown fence", "```yaml\na: 1\n```\n", /Markdown fence/],
  ["a no-break space after a key", "a: 1\nb:\u00a02\nc: 3\n", /f.yaml:2: .*no-break space/],
  ["no-break spaces as indentation", "a:\n\u00a0\u00a0b: 1\n", /f.yaml:2: .*no-break spaces/],
  ["merging a scalar", "a: {<<: 1}", /merges a map/],
])("refuses %s", (_, text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("a pasted key loses its invisible characters, and curly quotes warn", () => {
  const { tree, warnings } = read("tp\u200b: “4”\n");
  expect(coerce(tree, undefined)).toEqual({ tp: "“4”" });
  expect(warnings).toMatchObject([{ key: "tp", message: expect.stringContaining("curly quotes") }]);
});

test("free values keep the spelling that matters", () => {
  const { tree } = read("[1.0, 0.80, 1e-5, 2., 1_000, yes, Off, 'yes', n, 12345678901234567890, 10:00]");
  const spelt = ($number: string) => ({ $number });
  expect(coerce(tree, undefined)).toEqual([
    spelt("1.0"),
    0.8,
    spelt("1e-5"),
    spelt("2.0"),
    1000,
    true,
    false,
    "yes",
    "n",
    spelt("12345678901234567890"),
    "10:00",
  ]);
});

test("spellings and quotes survive writing", () => {
  const { tree } = read("{a: 1.0, b: yes, c: 'yes', d: '1', e: 010, f: 1_000, g: !!str 5, h: , i: ~, '<<': 1}");
  const again = read(writeYaml(tree)).tree;
  expect(coerce(again, undefined)).toEqual(coerce(tree, undefined));
  expect(treeAt(again, ["e"])).toMatchObject({ plain: "010" });
});

test("any data survives writing", () => {
  const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })), (data) => {
    const { tree } = read(stringify(data, { defaultStringType: "QUOTE_DOUBLE" }));
    expect(plainData(read(writeYaml(tree)).tree)).toEqual(plainData(tree));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("any text survives writing, as a key and as a value", () => {
  const unit = fc.constantFrom(..."ab  \n\n\n#:-'\"\\\t\r\0\x7f\x85é\u2028");
  const property = fc.property(fc.string({ unit }), fc.constantFrom(1, 1, 600), (text, times) => {
    const data = { list: [text, { [`k${text}`.repeat(times)]: [text], next: text }], last: text };
    expect(plainData(read(writeYaml(read(JSON.stringify(data)).tree)).tree)).toEqual(data);
  });
  fc.assert(property, {
    seed: 1,
    numRuns: 200,
    examples: [
      ["a\n\n  b\n", 1],
      ["a\nb", 1],
    ],
  });
});

test("a command keeps its lines when it is written", () => {
  const text = "benchmark:\n  command: |\n    prepare\n    measure > out\n";
  expect(writeYaml(read(text).tree)).toBe(text);
});

test("a formatted path parses back", () => {
  const key = fc.stringMatching(/^[a-z./[\] =-]{1,6}$/);
  const property = fc.property(key, fc.array(fc.oneof(key, fc.nat(20))), (first, rest) => {
    expect(parsePath(formatPath([first, ...rest]))).toEqual([first, ...rest]);
  });
  fc.assert(property, { seed: 1 });
});
