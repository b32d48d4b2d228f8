import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { lowerBound, mixedList, playNight } from "../../bench/speed/schedule/night.mjs";
import { expectedDuration, timeLimitAdvice } from "../../harness/run/durations.ts";
import { startsOf } from "../../harness/run/estimate.ts";

const job = (key, seconds, nodes = 1, more = {}) => ({ key, seconds, nodes, ...more });
const keysOf = ({ jobs }) => jobs.map(({ key }) => key);
const startOf = ({ jobs }, key) => jobs.find((each) => each.key === key).start;

describe("the order of jobs", () => {
  const LIST = [job("a", 10), job("b", 30), job("c", 10), job("d", 20)];

  test("is longest first, and the list's among equals", async () => {
    expect(keysOf(await playNight(LIST, { batch_size: 1 }))).toEqual(["b", "d", "a", "c"]);
  });

  test("is the list's if asked", async () => {
    expect(keysOf(await playNight(LIST, { batch_size: 1, order: "list" }))).toEqual(["a", "b", "c", "d"]);
  });

  test("counts the tests that wait for a job as part of it", async () => {
    const tests = [job("alone", 50), job("fabric", 5), job("serving", 60, 1, { needs: ["fabric"] })];
    expect(keysOf(await playNight(tests, { batch_size: 1 }))[0]).toBe("fabric");
  });
});

describe("under max_nodes", () => {
  test("a small job fills a gap only if the large one that waits is not delayed", async () => {
    const tests = [job("first", 100, 3), job("large", 90, 4), job("long", 200), job("short", 50)];
    const night = await playNight(tests, { max_nodes: 4, order: "list" });
    expect(keysOf(night)).toEqual(["first", "short", "large", "long"]);
    expect(startOf(night, "large")).toBeLessThan(102);
  });

  test("small jobs that overrun do not starve a large one", async () => {
    const small = Array.from({ length: 40 }, (_, index) => job(`s${index}`, 70 + index, 1, { expectedSeconds: 10 }));
    const tests = [job("first", 100, 2), job("large", 90, 4), ...small];
    expect(startOf(await playNight(tests, { max_nodes: 4, order: "list" }), "large")).toBeLessThan(100 + 110);
  });

  test("a job that is wider than the limit runs alone", async () => {
    const night = await playNight([job("wide", 20, 9), job("small", 10)], { max_nodes: 4 });
    expect(startOf(night, "small")).toBeGreaterThanOrEqual(20);
  });

  test.each([11, 12])("200 tests on 72 nodes end within 1.05 times the lower bound, with seed %d", async (seed) => {
    const tests = mixedList(seed);
    const { seconds } = await playNight(tests, { max_nodes: 72 }, 1);
    expect(seconds / lowerBound(tests, 72)).toBeLessThanOrEqual(1.05);
  });
});

test("any list keeps within both limits and its needs, and runs each test once, in a run and in its estimate", async () => {
  const shapes = fc.array(fc.tuple(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 0, max: 8 }), fc.nat(40)), {
    maxLength: 25,
  });
  const limits = fc.record({
    batch_size: fc.integer({ min: 0, max: 6 }),
    max_nodes: fc.constantFrom(0, 8, 11, 20),
    order: fc.constantFrom("longest", "list"),
  });
  const property = fc.asyncProperty(shapes, limits, async (list, settings) => {
    const tests = list.map(([seconds, nodes, need], index) =>
      job(`t${index}`, seconds, nodes, { expectedSeconds: seconds, needs: need < index ? [`t${need}`] : [] }),
    );
    const estimated = startsOf(tests, settings).map(({ index, at }) => {
      return { ...tests[index], start: at, end: at + tests[index].seconds };
    });
    for (const jobs of [(await playNight(tests, settings, 1)).jobs, estimated]) {
      expect(jobs.map(({ key }) => key).sort()).toEqual(tests.map(({ key }) => key).sort());
      for (const { start, needs } of jobs) {
        const live = jobs.filter((other) => other.start <= start && start < other.end);
        expect(live.length).toBeLessThanOrEqual(settings.batch_size || Infinity);
        expect(live.reduce((sum, { nodes }) => sum + nodes, 0)).toBeLessThanOrEqual(settings.max_nodes || Infinity);
        expect(jobs.filter(({ key, end }) => needs.includes(key) && end > start)).toEqual([]);
      }
    }
  });
  await fc.assert(property, { seed: 9, numRuns: 100 });
});

test("ten quiet hours cost at most 4 polls a minute, and the next job follows within 2 s", async () => {
  const night = await playNight([job("long", 36_000.3), job("next", 1)], { batch_size: 1 }, 1);
  expect(night.polls / 600).toBeLessThanOrEqual(4);
  expect(startOf(night, "next") - 36_000.3).toBeLessThanOrEqual(2);
});

describe("earlier jobs' durations", () => {
  const past = (...all) => all.map((seconds) => ({ seconds }));

  test("give the median of the last ten, else the time limit", () => {
    expect(expectedDuration(past(...Array(20).fill(900), ...Array(9).fill(60), 5000), 3600).seconds).toBe(60);
    expect(expectedDuration(past(undefined), 3600)).toEqual({ seconds: 3600, source: "time_limit" });
    expect(expectedDuration([], 0).source).toBe("none");
  });

  test.each([
    ["loose", 14_400, 1800],
    ["tight", 1320, 1800],
    ["absent", 0, 1800],
    ["fitting", 2400, undefined],
  ])("suggest a time limit in place of one that is %s", (_kind, limit, suggested) => {
    expect(timeLimitAdvice(past(1000, 1100, 1200, 900, 1000), limit)?.suggestedSeconds).toBe(suggested);
  });

  test("suggest nothing until there are five, nor against their own suggestion", () => {
    expect(timeLimitAdvice(past(60, 60, 60, 60), 14_400)).toBeUndefined();
    const property = fc.property(fc.array(fc.nat(50_000), { minLength: 5 }), (all) => {
      const { suggestedSeconds } = timeLimitAdvice(past(...all), 0);
      expect(timeLimitAdvice(past(...all), suggestedSeconds)).toBeUndefined();
    });
    fc.assert(property, { seed: 9 });
  });
});
