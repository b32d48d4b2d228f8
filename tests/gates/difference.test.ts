import { expect, test } from "vitest";
import { randomSource } from "../../bench/detection/noise.mjs";
import { pairedDifference, welchDifference } from "../../harness/gates/difference.ts";
import { classifyProbe, endsDiffer } from "../../harness/gates/probe.ts";
import { studentCritical } from "../../harness/gates/student.ts";

test.each([
  [0.025, 1, 12.706],
  [0.025, 2, 4.303],
  [0.05, 5, 2.015],
  [0.005, 10, 3.169],
  [0.0005, 30, 3.646],
  [0.025, 10000, 1.96],
  [1e-5, 1, 1 / Math.tan(Math.PI * 1e-5)],
])("t exceeds with probability %d, at %d degrees, %d", (tail, degrees, expected) => {
  expect(studentCritical(tail, degrees)).toBeCloseTo(expected, 3);
});

// Student's sleep data, with the intervals that R's t.test gives.
const A = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2];
const B = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
const close = (...values) => values.map((value) => expect.closeTo(value, 5));

test("Welch's and the paired interval", () => {
  expect(welchDifference(A, B)).toMatchObject({ interval: close(-0.205483, 3.365483), significant: false });
  expect(pairedDifference(A, [...B, 99])).toMatchObject({ interval: close(0.700114, 2.459886), significant: true });
});

test.each([welchDifference, pairedDifference])(
  "one sample gives no interval, and equal ones an exact one",
  (compare) => {
    expect(compare([1], [3])).toEqual({ a: 1, b: 3, difference: 2, significant: false });
    expect(compare([1, 1], [3, 3])).toMatchObject({ interval: [2, 2], significant: true });
    expect(compare([0.1, 0.1, 0.1], [0.1, 0.1]).significant).toBe(false);
  },
);

test("a probe belongs to the end that it is clearly nearer to, in either direction", () => {
  const ends = { good: [100, 101], bad: [90, 91], spread: 2 };
  expect([[100], [91], [95.5], [60], []].map((samples) => classifyProbe(samples, ends))).toEqual([
    "good",
    "bad",
    "undecided",
    "bad",
    "undecided",
  ]);
  expect(classifyProbe([29], { good: [20], bad: [30] })).toBe("bad");
  expect(classifyProbe([0.9], { good: [0.9, 0.9], bad: [0.5, 0.5] })).toBe("good");
});

test("ends differ only by more than their noise", () => {
  expect(endsDiffer({ good: [100], bad: [80] })).toBe(true);
  expect(endsDiffer({ good: [100], bad: [97] })).toBe(false);
  expect(endsDiffer({ good: [100], bad: [97], spread: 0.2 })).toBe(true);
  expect(endsDiffer({ good: [5, 5], bad: [5, 5] })).toBe(false);
});

test("under 1% of probes are misjudged for a step of 10% in noise of 2%", () => {
  const { normal } = randomSource(1);
  const draw = (level, count) => Array.from({ length: count }, () => level + 2 * normal());
  const answers = Array.from({ length: 1000 }, () => {
    const [ends, samples] = [{ good: draw(100, 2), bad: draw(110, 2), spread: 2 }, draw(100, 4)];
    return [1, 2, 3, 4]
      .map((count) => classifyProbe(samples.slice(0, count), ends))
      .find((each) => each !== "undecided");
  });
  expect(answers.filter((answer) => answer !== "good").length).toBeLessThan(10);
});
