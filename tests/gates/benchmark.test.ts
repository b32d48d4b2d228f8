import { createRequire } from "node:module";
import { expect, test } from "vitest";

// Loaded by Node itself: through Vitest's module runner it is several times slower.
const { replay } = createRequire(import.meta.url)("../../bench/detection/replay.mjs");

test.each([1, 2, 3])("of 200 tests of one metric, with seed %d, the gate meets its targets", (seed) => {
  const { falselyRed, caught, extraJobs } = replay({ seed });
  expect(falselyRed).toBeLessThanOrEqual(1);
  expect(caught).toBeGreaterThanOrEqual(190);
  expect(extraJobs).toBeLessThanOrEqual(0.03);
});

test("of 200 tests of 20 metrics, the gate meets its targets", () => {
  const { falselyRed, caught, extraJobs } = replay({ seed: 1, metrics: 20 });
  expect(falselyRed).toBeLessThanOrEqual(2);
  expect(caught).toBeGreaterThanOrEqual(185);
  expect(extraJobs).toBeLessThanOrEqual(0.1);
});

test("steps stay red cheaply, and every drift is caught", () => {
  const { laterRed, laterReruns, laterNights, driftNights } = replay({ seed: 1, lasting: true });
  expect(laterRed / laterNights).toBeGreaterThan(0.99);
  expect(laterReruns / laterNights).toBeLessThan(0.05);
  expect(Math.max(...driftNights)).toBeLessThan(30);
});
