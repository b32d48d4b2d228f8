import { DEFAULT_RESILIENCE } from "../../../harness/model/case.ts";
import { Coordinator } from "../../../harness/run/coordinator.ts";
import { verdictOf, withThresholds } from "../../../harness/run/judge.ts";
import { keptVerdict, outcomesOf } from "../../../harness/run/next-step.ts";
import { outcomeOf } from "../../../harness/run/outcome.ts";
import { RunState } from "../../../harness/store/run-state.ts";

const THRESHOLD = { metric: "output_throughput", min: 100, location: { file: "x.yaml", line: 1, column: 1 } };
const EXPECTATION = { label: "load", step: "load", files: [], point: {} };
const CONTEXT = {
  testCase: { maxErrorRate: 0, resilience: { ...DEFAULT_RESILIENCE, backoffInitialSeconds: 3 } },
  plan: { allocation: [{ nodes: 1, gpusPerNode: 4, directives: {} }] },
  cluster: { remote: true },
  secrets: [],
};
const never = () => new Promise(() => {});

/** The journal's file. Entries after the last durable one may be lost with the machine. */
export function newDisk(ids) {
  const entries = ids.map((id) => ({ type: "test", test: { key: id, id } }));
  return { entries, durable: entries.length };
}

/**
 * One life of the real coordinator. It dies at its `crashAt`th contact with the world, before or after that takes
 * effect, and `done` is then "crashed". It is interrupted `stopAfter` seconds in.
 */
export function startHarness({
  clock,
  cluster,
  disk,
  batchSize,
  crashAt = -1,
  stopAfter,
  queueTimeout = 600,
  bail = 0,
  needs = {},
}) {
  const crash = deferred();
  let steps = 0;
  let isDead = false;
  const survives = () => {
    isDead ||= steps++ === crashAt;
    if (isDead) crash.resolve("crashed");
    return !isDead;
  };
  const contact = (action) => async (argument) => {
    if (!survives()) return never();
    const answer = action(argument);
    await clock.sleep(0.05);
    return survives() ? answer : never();
  };

  const state = new RunState({});
  for (const entry of disk.entries) state.apply(structuredClone(entry));
  const note = (entry, isDurable) => {
    if (survives()) {
      disk.entries.push(structuredClone(entry));
      if (isDurable) disk.durable = disk.entries.length;
    }
    state.apply(entry);
  };
  const scheduler = {
    submit: contact((job) => cluster.submit(job)),
    poll: contact((jobs) => cluster.poll(jobs)),
    cancel: contact((jobs) => cluster.cancel(jobs)),
    revoke: contact((job) => cluster.revoke(job)),
    seemsEnded: (job) => cluster.seemsEnded(job),
  };
  const coordinator = new Coordinator({
    schedulers: { slurm: scheduler },
    journal: { state, note, commit: (entry) => note(entry, true) },
    clock: { now: clock.now, sleep: (seconds, signal) => (isDead ? never() : clock.sleep(seconds, signal)) },
    window: { batch_size: batchSize, max_nodes: 0, order: "longest" },
    bail,
    tickSeconds: 2,
    say() {},
    warn() {},
  });

  const open = [...state.tests.values()].filter((test) => !keptVerdict(test));
  const verdicts = coordinator.start(
    open.map(({ id }) => ({ ...runnable(id, cluster, queueTimeout), needs: needs[id] })),
  );
  if (stopAfter !== undefined) clock.after(stopAfter, () => coordinator.stop());
  const finished = Promise.all(verdicts).then(() =>
    isDead ? "crashed" : coordinator.isStopped ? "stopped" : "finished",
  );
  return { state, done: Promise.race([crash.promise, finished]) };
}

function runnable(id, cluster, queueTimeout) {
  const heading = { id, simulated: false, notes: [] };
  return {
    key: id,
    scheduler: "slurm",
    nodes: 1,
    expectedSeconds: 20,
    resilience: CONTEXT.testCase.resilience,
    limits: { queueTimeout, timeLimit: 36_000 },
    job: async (number, since) => ({ testId: id, name: `${id}.${number}`, dir: "", since }),
    inspect: async (job, ended) =>
      outcomeOf(job, ended, readingOf(cluster.jobs.find(({ name }) => name === job.name)), CONTEXT),
    judge: (jobs) => withThresholds(verdictOf(heading, outcomesOf(jobs), "passed"), [THRESHOLD]),
    conclude: (jobs, status, cause) => verdictOf(heading, outcomesOf(jobs), status, cause),
  };
}

/** Even a job that broke has left excellent figures, which must never make it green. */
function readingOf({ fate }) {
  const results = fate === "empty" ? [] : [{ point: {}, metrics: { output_throughput: fate === "slow" ? 50 : 200 } }];
  const found = [{ expectation: EXPECTATION, results, faults: results.length > 0 ? [] : ["no result"] }];
  return { record: { nodes: [], silentNodes: [], steps: {} }, found, identity: {} };
}

function deferred() {
  const made = {};
  made.promise = new Promise((resolve) => {
    made.resolve = resolve;
  });
  return made;
}
