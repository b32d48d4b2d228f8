import { expect, test } from "vitest";
import { randomSource } from "../../bench/detection/noise.mjs";
import { findChanges } from "../../harness/gates/changes.ts";
import { findShifts } from "../../harness/gates/shifts.ts";

function levels(seed, ...pieces) {
  const { normal } = randomSource(seed);
  return pieces.flatMap(([level, count]) => Array.from({ length: count }, () => level + normal()));
}

test.each([
  ["a short series", levels(1, [100, 4], [120, 4]), [4]],
  ["the last three nights", levels(2, [100, 57], [110, 3]), [57]],
  ["a rise and its fall", levels(3, [100, 20], [110, 8], [100, 20]), [20, 28]],
  ["a long series", levels(4, [100, 2500], [108, 2500]), [2500]],
  ["spikes", levels(5, [100, 20], [200, 2], [100, 20], [0, 1]), []],
  ["values without noise", [0, 0, 0, 0, 1, 1, 1, 1], [4]],
  ["equal values", Array(20).fill(0.1), []],
  ["equal values but one", Array(20).fill(0.1).with(7, 0.2), []],
  ["too few values", [1, 1, 9, 9, 9], []],
])("%s", (_, values, changes) => {
  expect(findChanges(values)).toEqual(changes);
});

test.each([1e-12, -1, 1e12])("a scale of %d changes nothing", (scale) => {
  expect(findChanges(levels(6, [100, 15], [106, 15]).map((value) => value * scale))).toEqual([15]);
});

test("a plain step is found on a large offset", () => {
  expect(findChanges(levels(7, [1e9, 15], [1e9 + 20, 15]))).toEqual([15]);
});

test.each([8, 20, 60])("at most 2 percent of level series of %d values are flagged", (length) => {
  const flagged = Array.from({ length: 500 }, (_, seed) => findChanges(levels(seed, [100, length])).length > 0);
  expect(flagged.filter(Boolean).length).toBeLessThanOrEqual(10);
});

test("gaps keep their indices", () => {
  expect(findShifts([5, undefined, 5, 5, 5, undefined, 8, 8, 8])).toEqual([{ index: 6, before: 5, after: 8 }]);
});
