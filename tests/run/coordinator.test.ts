import { describe, expect, test } from "vitest";
import { VirtualClock } from "../../bench/speed/schedule/virtual-clock.mjs";
import { seededRandom } from "../support/random.ts";
import { ModelCluster } from "./model/cluster.ts";
import { newDisk, startHarness } from "./model/harness.ts";

const SCHEDULES = 1200;
const CLUSTER_FAULTS = ["node", "preempt", "lost"];
const STATUS_OF = {
  good: "passed",
  slow: "regressed",
  empty: "failed",
  crash: "failed",
  timeout: "failed",
  scancel: "cancelled",
  refused: "invalid",
  blocked: "invalid",
  starved: "infra",
};

function world(fates, { batchSize = 5, seed = 0 } = {}) {
  const clock = new VirtualClock();
  const cluster = new ModelCluster(clock, seededRandom(seed), fates, batchSize);
  const disk = newDisk(Object.keys(fates));
  const live = async (options = {}) => {
    const { state, done } = startHarness({ clock, cluster, disk, batchSize, ...options });
    return { state, ending: await clock.run(done) };
  };
  return { clock, cluster, disk, live };
}

function statuses(state) {
  return Object.fromEntries([...state.tests.values()].map(({ id, verdict }) => [id, verdict?.status]));
}

/** Cluster faults come first, and then what the build deserves. Any further job would be a lucky pass. */
function randomFates(random) {
  const pick = (list) => list[Math.floor(random() * list.length)];
  const faults = Array.from({ length: pick([0, 0, 0, 1, 1, 2, 3]) }, () => pick(CLUSTER_FAULTS));
  const endings = ["good", "good", "good", "slow", "empty", "crash", "timeout", "scancel"];
  return [...faults, pick(faults.length > 0 ? endings : [...endings, "refused", "blocked", "starved"]), "good"];
}

async function runSchedule(seed) {
  const random = seededRandom(`schedule ${seed}`);
  const upTo = (limit) => Math.floor(random() * limit);
  const fates = Object.fromEntries(
    Array.from({ length: 1 + upTo(6) }, (_, index) => [`t${index}`, randomFates(random)]),
  );
  const { clock, cluster, disk, live } = world(fates, { batchSize: upTo(4), seed });
  cluster.flakiness = [0, 0.1, 0.3][upTo(3)];
  cluster.outages = Array.from({ length: upTo(3) }, () => {
    const from = clock.now() + upTo(90_000);
    return [from, from + upTo(60_000)];
  });

  const seen = { crashed: 0, stopped: 0, finished: 0 };
  let last;
  for (let mishaps = upTo(4); last?.ending !== "finished"; mishaps--) {
    const mishap = [{ crashAt: upTo(30) }, { crashAt: upTo(200) }, { stopAfter: upTo(60) }][upTo(3)];
    last = await live({ queueTimeout: 200, ...(mishaps > 0 && mishap) });
    seen[last.ending] += 1;
    if (last.ending === "crashed" && random() < 0.5) {
      disk.entries.length = disk.durable + upTo(disk.entries.length - disk.durable + 1);
    }
    // Whatever happened, the journal knows of every job that may do work.
    const known = new Set(disk.entries.flatMap((entry) => entry.job?.name ?? []));
    expect(cluster.jobs.filter((job) => !known.has(job.name))).toEqual([]);
    const open = new Set(last.state.openJobs().map((job) => job.name));
    if (last.ending !== "crashed")
      expect(cluster.live.filter((job) => !job.isStray && !open.has(job.name))).toEqual([]);
    await clock.run(clock.sleep(upTo(60)));
  }

  expect(cluster.violations).toEqual([]);
  expect(cluster.live.filter((job) => !job.isStray)).toEqual([]);
  expect(last.state.openJobs()).toEqual([]);
  for (const { id, verdict, jobs } of last.state.tests.values()) {
    const faults = fates[id].length - 2;
    const deserved = faults > 2 ? "infra" : STATUS_OF[fates[id][faults]];
    expectTrueVerdict({ id, verdict, deserved, jobs, worked: cluster.counted(id), most: Math.min(faults, 2) + 1 });
  }
  return seen;
}

function expectTrueVerdict({ id, verdict, deserved, jobs, worked, most }) {
  // A job that ends by itself just as the harness cancels it may be put down to the interrupt, and run again.
  const crossed = worked.filter(
    ({ name }) => jobs.find((job) => job.name === name).outcome?.attempt.cause?.class === "interrupted",
  );
  const judged = worked.filter((job) => !crossed.includes(job));
  const results = judged.filter((job) => job.state === "COMPLETED");
  expect(results.length, `${id} was measured twice`).toBeLessThanOrEqual(1);
  expect(verdict.status === "passed", `${id} is green`).toBe(results[0]?.fate === "good");
  if (crossed.length > 0 || verdict.cause?.class === "not_submitted") return;
  expect({ id, status: verdict.status }).toEqual({ id, status: deserved });
  if (deserved !== "invalid") expect({ id, jobs: worked.length }).toEqual({ id, jobs: most });
}

test(`${SCHEDULES} schedules of faults, crashes and resumptions lose no job, run none twice and give true verdicts`, async () => {
  const total = { crashed: 0, stopped: 0 };
  for (let seed = 0; seed < SCHEDULES; seed++) {
    const seen = await runSchedule(seed).catch((error) => {
      throw Object.assign(error, { message: `seed ${seed}: ${error.message}` });
    });
    total.crashed += seen.crashed;
    total.stopped += seen.stopped;
  }
  expect(total.crashed).toBeGreaterThan(500);
  expect(total.stopped).toBeGreaterThan(200);
});

test("a crash at each step in turn changes neither the verdicts nor the jobs", async () => {
  for (let crashAt = 0, ending = "crashed"; ending === "crashed"; crashAt++) {
    const { cluster, live } = world({ a: ["node", "good"], b: ["slow", "good"], c: ["good"] }, { batchSize: 2 });
    ({ ending } = await live({ crashAt }));
    expect(statuses((await live()).state)).toEqual({ a: "passed", b: "regressed", c: "passed" });
    expect({ crashAt, jobs: cluster.jobs.length, violations: cluster.violations }).toEqual({
      crashAt,
      jobs: 4,
      violations: [],
    });
  }
});

describe("on a virtual clock", () => {
  test("retries wait longer each time, and avoid the nodes that failed", async () => {
    const { cluster, live } = world({ a: ["node", "node", "good"] });
    const { jobs } = (await live()).state.tests.get("a");
    expect(cluster.jobs.map((job) => job.avoidNodes)).toEqual([[], ["n1"], ["n1", "n2"]]);
    expect(jobs[1].since - jobs[0].ended.endedAt).toBeGreaterThanOrEqual(3000);
    expect(jobs[2].since - jobs[1].ended.endedAt).toBeGreaterThanOrEqual(6000);
  });

  test("a job in the queue is cancelled at the queue's deadline, and ten quiet hours cost under 4 polls a minute", async () => {
    const { cluster, live } = world({ a: ["starved"], b: ["starved"] });
    const { verdict, jobs } = (await live({ queueTimeout: 36_000 })).state.tests.get("a");
    expect(verdict).toMatchObject({ status: "infra", cause: { class: "queue_timeout" }, gpuHours: 0 });
    expect(jobs[0].ended.endedAt - jobs[0].since).toBeGreaterThan(36_000_000);
    expect(cluster.polls).toBeLessThan(4 * 600);
  });

  test("a scheduler that never comes back ends the run, with the job still on record", async () => {
    const { clock, cluster, live } = world({ a: ["good"], b: ["good"], c: ["good"] }, { batchSize: 1 });
    cluster.outages = [[clock.now() + 1000, Number.POSITIVE_INFINITY]];
    const { state } = await live();
    expect(statuses(state)).toEqual({ a: "infra", b: "infra", c: "infra" });
    expect(state.openJobs().map((job) => job.name)).toEqual(["a.1"]);

    cluster.outages = [];
    expect(statuses((await live()).state).a).toBe("passed");
    expect(cluster.counted("a")).toHaveLength(1);
  });

  test("bail submits nothing after the first red verdict", async () => {
    const { cluster, live } = world({ a: ["slow"], b: ["good"] }, { batchSize: 1 });
    expect(statuses((await live({ bail: 1 })).state)).toEqual({ a: "regressed", b: "cancelled" });
    expect(cluster.jobs).toHaveLength(1);
  });
});

describe("needs", () => {
  const needs = { last: ["middle"], middle: ["first"], blocked: ["broken"] };
  const fates = () => ({
    last: ["good"],
    middle: ["slow", "good"],
    first: ["node", "good"],
    blocked: ["good"],
    broken: ["crash", "good"],
  });

  function expectOrder(state) {
    expect(statuses(state)).toEqual({
      last: "passed",
      middle: "regressed",
      first: "passed",
      blocked: "cancelled",
      broken: "failed",
    });
    expect(state.tests.get("blocked")).toMatchObject({
      jobs: [],
      verdict: { cause: { class: "prerequisite", message: "not submitted, since it needs broken (failed)" } },
    });
    for (const id of ["last", "middle"]) {
      const before = state.tests.get(needs[id][0]).jobs.at(-1);
      expect(state.tests.get(id).jobs[0].since).toBeGreaterThanOrEqual(before.ended.endedAt);
    }
  }

  test("a waiting test holds no slot, follows a regressed test and not a broken one, whenever the harness dies", async () => {
    for (let crashAt = 0, ending = "crashed"; ending === "crashed"; crashAt++) {
      const { cluster, live } = world(fates(), { batchSize: 1 });
      ({ ending } = await live({ crashAt, needs }));
      expectOrder((await live({ needs })).state);
      expect([cluster.jobs.length, cluster.violations]).toEqual([5, []]);
    }
  });

  test("an interrupt leaves waiting tests for --resume", async () => {
    const { live } = world(fates(), { batchSize: 1 });
    const { state } = await live({ stopAfter: 0.2, needs });
    expect(state.tests.get("last")).toMatchObject({ jobs: [], verdict: { cause: { class: "interrupted" } } });
    expectOrder((await live({ needs })).state);
  });

  test("so does an outage of the scheduler", async () => {
    const { clock, cluster, live } = world({ first: ["good"], middle: ["good"] });
    cluster.outages = [[clock.now() + 1000, Number.POSITIVE_INFINITY]];
    expect(statuses((await live({ needs })).state)).toEqual({ first: "infra", middle: "cancelled" });
    cluster.outages = [];
    expect(statuses((await live({ needs })).state)).toEqual({ first: "passed", middle: "passed" });
  });
});
