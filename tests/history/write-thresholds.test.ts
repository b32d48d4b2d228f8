import { expect, it } from "vitest";
import { upsertThresholds } from "../../harness/config/write-thresholds.ts";

const NEW = { metric: "accuracy", min: 0.5 };
const LINE = "{metric: accuracy, min: 0.5}";

it.for([
  ["a file with no last line break", "name: x # mine", `name: x # mine\nthresholds:\n  - ${LINE}\n`],
  ["CRLF", "name: x\r\n", `name: x\r\nthresholds:\r\n  - ${LINE}\r\n`],
  ["a block scalar at the end", "a: |\n  b\n\n# end\n", `a: |\n  b\nthresholds:\n  - ${LINE}\n\n# end\n`],
  ["an empty flow list", "thresholds: []\n", `thresholds: [${LINE}]\n`],
  [
    "a flow list",
    "thresholds: [{metric: goodput, min: 1}, ]\n",
    `thresholds: [{metric: goodput, min: 1}, ${LINE}, ]\n`,
  ],
  [
    "an unindented list before another key",
    "thresholds:\n- metric: goodput\n  min: 1 # why\n\n# next\nname: x\n",
    `thresholds:\n- metric: goodput\n  min: 1 # why\n- ${LINE}\n\n# next\nname: x\n`,
  ],
  [
    "an entry that it replaces",
    "thresholds:\n    - metric: accuracy # why\n      min:   0.90   # was\n",
    "thresholds:\n    - metric: accuracy # why\n      min:   0.5   # was\n",
  ],
])("keeps the layout of %s", ([, before, after]) => {
  expect(upsertThresholds(before, [NEW])).toBe(after);
});

it("writes for one variant alone", () => {
  const text = "base:\n  name: x\noverride_a:\n  name: a\noverride_b:\n  name: b\n";
  expect(upsertThresholds(text, [NEW], "override_a")).toContain(`  name: a\n  thresholds:\n    - ${LINE}\noverride_b:`);
  expect(upsertThresholds(text, [NEW], "row")).toContain("- {metric: accuracy, min: 0.5, when: {variant: row}}");
});

it("refuses what it cannot edit", () => {
  expect(() => upsertThresholds('{"name": "x"}', [NEW])).toThrow("block style");
  expect(() => upsertThresholds("a: &a []\nthresholds: *a\n", [NEW])).toThrow("not written as a list");
});
