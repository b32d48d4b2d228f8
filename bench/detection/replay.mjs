// Replays series night by night through the gate. Higher is worse, and the level is 100.
import { MAX_RERUNS } from "../../dist/gates/history.js";
import { judgeHistory } from "../../dist/gates/history-gate.js";
import { randomSource } from "./noise.mjs";

export const TESTS = 200;
const NIGHTS = 60;
const FIRST_JUDGED = 21;
const CHANGE = 41;
const FIX = 56;

/**
 * The figures of one seed. `corpus` gives the nightly values of one metric a test; `shared` is the correlation of a
 * night's samples. With `lasting`, the changed series are followed to the last night.
 */
export function replay({ seed, metrics = 1, tails = "normal", shared = 0, confirm = true, corpus, lasting = false }) {
  const random = randomSource(seed);
  const total = { falselyRed: 0, caught: 0, reruns: 0, laterNights: 0, laterRed: 0, laterReruns: 0, fixed: 0 };
  const driftNights = [];
  let driftGreen = 0;
  for (let test = 0; test < TESTS; test++) {
    const sources = Array.from({ length: metrics }, () => sourceOf(random, random[tails], shared, corpus?.[test]));
    const run = (histories, night, factor) => runNight(sources, histories, night, factor, confirm);
    const follow = (histories, factorAt) =>
      range(CHANGE, NIGHTS).map((night) => run(histories, night, factorAt(night)));
    const before = sources.map((source) =>
      range(1, FIRST_JUDGED - 1).map((night) => pastRun(night, [source(night, 0)])),
    );
    const early = range(FIRST_JUDGED, CHANGE - 1).map((night) => run(before, night, 1));
    const fork = () => before.map((history) => [...history]);

    const healthy = [...early, ...follow(fork(), () => 1)];
    total.falselyRed += healthy.some(({ red }) => red);
    for (const { reruns } of healthy) total.reruns += reruns;
    if (!lasting) {
      total.caught += run(fork(), CHANGE, 1.1).firstRed;
      continue;
    }

    const stepped = follow(fork(), (night) => (night < FIX ? 1.1 : 1));
    total.caught += stepped[0].firstRed;
    total.fixed += !stepped[FIX - CHANGE].red;
    for (const { red, reruns } of afterFirstRed(stepped.slice(0, FIX - CHANGE))) {
      total.laterNights++;
      total.laterRed += red;
      total.laterReruns += reruns;
    }
    const history = fork();
    const drifting = range(1, 40).map((age) => run(history, CHANGE - 1 + age, 1 + 0.005 * age));
    driftNights.push(drifting.findIndex(({ red }) => red) + 1 || Number.POSITIVE_INFINITY);
    driftGreen += afterFirstRed(drifting).some(({ red }) => !red);
  }
  const extraJobs = total.reruns / (TESTS * (NIGHTS - FIRST_JUDGED + 1));
  return { ...total, extraJobs, driftNights, driftGreen };
}

/** Gives a night's first sample, which is the same each time, or a fresh rerun. */
function sourceOf(random, draw, shared, given) {
  const deviation = given ? deviationOf(given) : 1 + 2 * random.uniform();
  const firsts = [...(given ?? [])];
  const common = [];
  const sample = (night) => {
    common[night] ??= draw();
    return 100 + deviation * (Math.sqrt(shared) * common[night] + Math.sqrt(1 - shared) * draw());
  };
  return (night, attempt) => {
    if (attempt > 0) return sample(night);
    firsts[night - 1] ??= sample(night);
    return firsts[night - 1];
  };
}

/** Only the first metric is multiplied by `factor`. */
function runNight(sources, histories, night, factor, confirm) {
  const series = histories.map((history) => ({ better: "lower", history, samples: [] }));
  for (let reruns = 0; ; reruns++) {
    for (const [index, { samples }] of series.entries()) {
      samples.push(sources[index](night, reruns) * (index === 0 ? factor : 1));
    }
    const { rerun, judgements } = judgeHistory(series, { rerunsLeft: confirm ? MAX_RERUNS - reruns : 0 });
    if (rerun) continue;
    const regressed = judgements.map(({ status }) => status === "regressed");
    for (const [index, { history, samples }] of series.entries())
      history.push(pastRun(night, samples, regressed[index]));
    return { red: regressed.includes(true), firstRed: regressed[0], reruns };
  }
}

function afterFirstRed(nights) {
  const first = nights.findIndex(({ red }) => red);
  return first < 0 ? [] : nights.slice(first + 1);
}

function pastRun(night, samples, regressed = false) {
  return { run: String(night), samples, regressed };
}

function deviationOf(values) {
  return Math.sqrt(values.reduce((total, value) => total + (value - 100) ** 2, 0) / values.length);
}

function range(first, last) {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
