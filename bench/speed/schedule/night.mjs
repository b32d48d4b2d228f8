// The real coordinator on a virtual clock, over a cluster that starts each job at once and never fails.
import { DEFAULT_RESILIENCE } from "../../../dist/model/case.js";
import { Coordinator } from "../../../dist/run/coordinator.js";
import { RunState } from "../../../dist/store/run-state.js";
import { randomSource } from "../../detection/noise.mjs";
import { VirtualClock } from "./virtual-clock.mjs";

/** @typedef {{ key: string, nodes: number, seconds: number, expectedSeconds?: number, needs?: string[] }} ModelTest */

/**
 * Gives each job's start and end in seconds, in the order of submission, and how often the cluster was polled.
 * @param {ModelTest[]} tests
 * @param {{ batch_size?: number, max_nodes?: number, order?: "longest" | "list" }} settings
 * @param {number} [tickSeconds] Coarser than the product's, a long night is played sooner.
 */
export async function playNight(tests, settings, tickSeconds) {
  const clock = new VirtualClock();
  const begin = clock.now();
  const now = () => (clock.now() - begin) / 1000;
  const byKey = new Map(tests.map((test) => [test.key, test]));
  const jobs = new Map();
  let polls = 0;

  const seemsEnded = ({ name }) => now() >= jobs.get(name).end;
  const reportOf = (job) => {
    const [phase, state] = seemsEnded(job) ? ["ended", "COMPLETED"] : ["running", "RUNNING"];
    return [job.name, { jobId: job.name, phase, state, nodes: [] }];
  };
  const slurm = {
    seemsEnded,
    async submit({ name }) {
      jobs.set(name, { ...byKey.get(name), start: now(), end: now() + byKey.get(name).seconds });
      return { outcome: "accepted", jobId: name };
    },
    async poll(handles) {
      polls++;
      return new Map(handles.map(reportOf));
    },
  };

  const state = new RunState({});
  const note = (entry) => state.apply(entry);
  for (const { key } of tests) note({ type: "test", test: { key, id: key } });
  const coordinator = new Coordinator({
    ...{ clock, tickSeconds, schedulers: { slurm }, journal: { state, note, commit: note } },
    window: { batch_size: 0, max_nodes: 0, order: "longest", ...settings },
    ...{ bail: 0, say() {}, warn() {} },
  });
  await clock.run(Promise.all(coordinator.start(tests.map(runnable))), 200);
  return { jobs: [...jobs.values()], seconds: now(), polls };
}

/** @param {ModelTest} test */
function runnable({ key, nodes, seconds, expectedSeconds = seconds, needs }) {
  return {
    ...{ key, nodes, expectedSeconds, needs },
    scheduler: "slurm",
    resilience: DEFAULT_RESILIENCE,
    limits: { queueTimeout: 0, timeLimit: 0 },
    job: async (_number, since) => ({ name: key, dir: "", since }),
    inspect: async () => ({ status: "measured", attempt: {} }),
    judge: async () => ({ id: key, status: "passed", attempts: [] }),
    conclude(_jobs, _status, cause) {
      throw new Error(cause.message);
    },
  };
}

/**
 * 200 tests of 1 to 18 nodes and 20 to 180 minutes.
 * @param {number} seed
 * @param {number} [drift] The most by which a job differs from what was expected of it, as a fraction.
 * @returns {ModelTest[]}
 */
export function mixedList(seed, drift = 0) {
  const { uniform } = randomSource(seed);
  return Array.from({ length: 200 }, (_, index) => {
    const [nodes, seconds] = [1 + Math.floor(uniform() * 18), 60 * (20 + uniform() * 160)];
    return { key: `t${index}`, nodes, seconds, expectedSeconds: seconds * (1 + drift * (2 * uniform() - 1)) };
  });
}

/**
 * No schedule is shorter than its longest job, nor than all the work spread evenly.
 * @param {ModelTest[]} tests
 * @param {number} clusterNodes
 */
export function lowerBound(tests, clusterNodes) {
  const work = tests.reduce((sum, { nodes, seconds }) => sum + nodes * seconds, 0);
  return Math.max(work / clusterNodes, ...tests.map(({ seconds }) => seconds));
}
