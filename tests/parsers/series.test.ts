import { expect, test } from "vitest";
import { readSeriesFile } from "../../harness/parsers/series/index.ts";
import { createProject } from "../support/project.ts";

function read(text) {
  const series = readSeriesFile(createProject({ data: text }).path("data"));
  return Object.fromEntries(series.map(({ id, values }) => [id, values]));
}

test.each([
  ['[{"id": "NaN", "values": [1, NaN, null, 2]}]', { NaN: [1, undefined, undefined, 2] }],
  ["[1, 2]", { 0: [1, 2] }],
  ['{"a": [1], "b": [2]}', { a: [1], b: [2] }],
  ["1.5\n2.5\n", { 1: [1.5, 2.5] }],
  ["ttft\r\n1\r\n\r\n3\r\n4\r\n\r\n", { ttft: [1, undefined, 3, 4] }],
  ['ttft\n\n2\n""\n-\n# a note\n5\n6\n', { ttft: [undefined, 2, undefined, undefined, 5, 6] }],
  ["\n1\n\n3\n4\n", { 1: [1, undefined, 3, 4] }],
  ["ttft\n\n1\n\n2\n\n3\n", { ttft: [1, 2, 3] }],
  ["a,b\n3,2\n\n2,4\n1,6\n", { a: [3, 2, 1], b: [2, 4, 6] }],
  ["ttft\n1,5\n2,25\n", { ttft: [1.5, 2.25] }],
  ["run,a,b\n7,1.5,\n8,N/A,3\n9,2,4\n", { a: [1.5, undefined, 2], b: [undefined, 3, 4] }],
  ["x,a\n0,1.5\n1,1.25\n", { a: [1.5, 1.25] }],
  ["id,value\na,1\nb,5\na,2\nb,6\n", { a: [1, 2], b: [5, 6] }],
  ['date,a\n2026-01-01,"1,002"\n2026-01-02,998\n', { a: [1002, 998] }],
  ["Tag;a\nMo;1.002\nDi;998\n", { a: [1002, 998] }],
  ["\ufeffNightly;\r\n\r\nTag;a\r\n;ms\r\nMo;1.040,5\r\nDi;998,25\r\nTotal;2.038,75\r\n", { a: [1040.5, 998.25] }],
  ["a   b\n2.5  3\n1.5  4\n", { a: [2.5, 1.5], b: [3, 4] }],
])("reads %j", (text, expected) => {
  expect(read(text)).toEqual(expected);
});

test.each([
  ["", /empty/],
  ["date,a\n", /no row holds a number/],
  ['[{"id": "a", "values": [1,', /not valid JSON/],
  ['[{"id": "a"}]', /series a has no list of values/],
  ['[{"id": "a", "values": [1, "x"]}]', /value 1 of series a is "x"/],
  ["a\nabout 1.5\n2\n3\n", /line 2: "about 1.5" in column a/],
  ["a\n900 ms\n1.2 s\n", /line 3: .* use one unit/],
  ["day,a\nMo,998\nTu,1,002\n", /line 3 has more than 2 cells/],
  ["Tag;a\nMo;1.002\nDi;40\n", /line 2: .* thousands or a fraction/],
])("refuses %j", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("disagg changes dates a shift", async () => {
  const rows = [10, 10, 10, 10, 12, 12, 12, 12].map((value, at) => `2026-03-0${at + 1},${value}`);
  const project = createProject({ "nights.csv": ["date,ttft", ...rows].join("\n") });
  expect((await project.disagg(["changes", "nights.csv"])).stdout).toContain("4 (2026-03-05): 10 to 12, 20.0% above");
  const { stdout } = await project.disagg(["changes", "nights.csv", "--json"]);
  expect(JSON.parse(stdout)).toEqual([{ id: "ttft", changes: [4] }]);
});
