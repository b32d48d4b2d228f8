import { expect, it } from "vitest";
import { bisect } from "../../harness/run/bisect.ts";

/** `levels` are each value's throughput, or null where its job breaks. */
async function search(levels, width = 1, noise = () => 0) {
  const seen = { jobs: [], running: 0, most: 0 };
  const found = await bisect({
    count: levels.length,
    width,
    metrics: ["output_throughput"],
    accepts: () => true,
    noise: new Map(),
    isStopped: () => false,
    async measure(index) {
      seen.jobs.push(index);
      seen.most = Math.max(seen.most, ++seen.running);
      await new Promise(setImmediate);
      seen.running -= 1;
      const value = levels[index] + noise(index, seen.jobs);
      return levels[index] === null ? undefined : [{ point: {}, metrics: { output_throughput: value } }];
    },
  });
  return { ...found, ...seen };
}

const step = (length, firstBad) => Array.from({ length }, (_, index) => (index < firstBad ? 100 : 80));

it("finds every position at every width, ends first", async () => {
  for (const width of [1, 2, 5, 0]) {
    for (let firstBad = 1; firstBad < 17; firstBad++) {
      const found = await search(step(17, firstBad), width);
      expect(found).toMatchObject({ outcome: "found", firstBad });
      expect(found.jobs.slice(0, 2)).toEqual([0, 16]);
      expect(found.most).toBe(Math.max(2, width || 15));
      if (width === 1) expect(found.jobs).toHaveLength(2 + 4);
    }
  }
});

it("steps round broken values, and gives a range if they hide the change", async () => {
  expect(await search([null, 100, 100, null, 100, 80, null])).toMatchObject({ outcome: "found", firstBad: 5 });
  expect(await search([100, 100, null, null, 80])).toMatchObject({ outcome: "range", lastGood: 1, firstBad: 4 });
  expect(await search(Array(40).fill(null))).toMatchObject({ outcome: "broken", jobs: { length: 6 } });
});

it("measures a doubtful value again", async () => {
  const once = (index, jobs) => (index === 2 && jobs.filter((each) => each === 2).length === 1 ? -10.2 : 0);
  expect(await search(step(5, 3), 1, once)).toMatchObject({ outcome: "found", firstBad: 3 });
});

it("probes nothing between ends that do not differ, or differ the wrong way", async () => {
  expect(await search([100, 50, 100])).toMatchObject({ outcome: "no-difference", probes: { length: 2 } });
  expect(await search([80, 90, 100])).toMatchObject({ outcome: "reversed", probes: { length: 2 } });
});
