// What takes a night in life, on a virtual clock. These figures are the same on every machine.
import { figure, row } from "../measure.mjs";
import { lowerBound, mixedList, playNight } from "./schedule/night.mjs";

const CLUSTER_NODES = 72;
const SEEDS = [1, 2, 3, 4, 5];
const TEN_HOURS = 36_000;

export async function measure() {
  return [await quietPolls(), await refillAfterLongJobs(), await packing(0), await packing(0.15)];
}

async function quietPolls() {
  const tests = Array.from({ length: 5 }, (_, index) => ({ key: `t${index}`, nodes: 1, seconds: TEN_HOURS }));
  const { polls, seconds } = await playNight(tests, { batch_size: 5 });
  return row("Polls in ten quiet hours", polls / (seconds / 60), {
    unit: "a minute",
    atMost: 4,
    from: `${polls} polls`,
  });
}

async function refillAfterLongJobs() {
  const tests = [10.1, 607.3, 3613.7, TEN_HOURS + 0.9, 1].map((seconds) => ({ key: `${seconds}`, nodes: 1, seconds }));
  const { jobs } = await playNight(tests, { batch_size: 1, order: "list" });
  const longest = Math.max(...jobs.slice(1).map(({ start }, index) => start - jobs[index].end));
  return row("End to next submission, jobs of 10 s to 10 h", longest, { unit: "s", atMost: 2, from: "the longest" });
}

async function packing(drift) {
  const ratios = [];
  for (const seed of SEEDS) {
    const tests = mixedList(seed, drift);
    const { seconds } = await playNight(tests, { max_nodes: CLUSTER_NODES }, 1);
    ratios.push(seconds / lowerBound(tests, CLUSTER_NODES));
  }
  const known = drift === 0 ? "durations known" : `durations off by up to ${drift * 100}%`;
  return row(`200 tests on ${CLUSTER_NODES} nodes, ${known}`, Math.max(...ratios), {
    unit: "× the lower bound",
    atMost: 1.05,
    from: `the worst of ${ratios.map(figure).join(", ")}`,
  });
}
