import { counts, learn } from "./baseline.ts";
import { judgeDrift, levelLeftBehind } from "./drift.ts";
import { type GateDecision, type GateOptions, type Judgement, MAX_RERUNS, type MetricSeries } from "./history.ts";
import { clamp, mean, median } from "./summary.ts";
import { centreOf, type Judged, leastChange, margin, type Trial } from "./trial.ts";

// Each tail is the chance a night that noise alone passes a limit, for a test with one metric.
const CONFIRMED_TAIL = 4e-5;
const UNCONFIRMED_TAIL = 2e-4;
const RERUN_TAIL = 0.04;
/** A value is worth a rerun from this share of what would be red after all the reruns. */
const RERUN_SIZE = 0.8;
/** An alarm and its rerun that lie so far apart cannot both be right: a third run decides. */
const TIE_DEVIATIONS = 8;
/** Without reruns, so many earlier runs may bear tonight's out. */
const WITNESS_RUNS = 2;
/** A known regression's level is that of so many of its latest runs. */
const RED_RUNS = 5;

/** Judges all the headline metrics of one test against their history. */
export function judgeHistory(series: MetricSeries[], { rerunsLeft }: GateOptions): GateDecision {
  const learned = series.map((each) => (each.samples.length > 0 ? learn(each) : undefined));
  const metrics = learned.filter(Boolean).length;
  const judgements = series.map((each, index): Judgement => {
    const known = learned[index];
    if (!known) return { status: "no-baseline", count: each.history.filter(counts).length };
    const value = centreOf(each.samples, known.baseline.spread);
    const alone = rerunsLeft <= 0 && each.samples.length === 1;
    return judge({ series: each, sign: each.better === "lower" ? 1 : -1, value, metrics, alone, ...known });
  });
  const judged = judgements.filter((each) => each.status !== "no-baseline");
  // A known regression keeps the test red whatever a rerun shows, so only a new alarm is then worth a job.
  const staysRed = judged.some(({ status, suspect }) => status === "regressed" && !suspect);
  const rerun =
    rerunsLeft > 0 && judged.some(({ status, suspect }) => suspect && (!staysRed || status === "regressed"));
  return { rerun, judgements };
}

function judge(trial: Trial): Judged {
  const step = judgeStep(trial);
  const red = step.status === "regressed" ? step : judgeWithWitnesses(trial);
  const earlier = red && levelLeftBehind(trial, trial.value);
  const tonight: Judged = earlier ? { ...red, kind: "drift", baseline: earlier } : (red ?? judgeDrift(trial) ?? step);
  return judgeKnownRegression(trial, tonight) ?? tonight;
}

function judgeStep(trial: Trial): Judged {
  const { baseline, noise, series, sign, value, metrics, alone } = trial;
  const taken = series.samples.length;
  const worse = sign * (value - baseline.level);
  const least = leastChange(series, baseline.level);
  // A confirmed alarm has passed two tests, which share the correction for the number of metrics.
  const tail = alone ? UNCONFIRMED_TAIL / metrics : CONFIRMED_TAIL / metrics ** 0.75;
  const allowed = Math.max(least, margin(noise, tail, baseline, taken));
  const judged = { baseline, value, limit: baseline.level + sign * allowed };
  if (worse > allowed) {
    // One bad node can spoil a run, so it takes two that are each past the limit to stop early.
    const settled = taken > 1 && series.samples.every((sample) => sign * (sample - baseline.level) > allowed);
    return { ...judged, status: "regressed", kind: "step", suspect: !settled };
  }
  const worthRerun = Math.max(
    least * (RERUN_SIZE + (taken === 1 ? Math.log(metrics) / 10 : 0)),
    margin(noise, RERUN_TAIL / Math.sqrt(metrics), baseline, taken),
    RERUN_SIZE * margin(noise, tail, baseline, 1 + MAX_RERUNS),
  );
  const [first = 0, second = 0] = series.samples.map((sample) => sign * (sample - baseline.level));
  const isTied = taken === 2 && first > allowed && first - second > TIE_DEVIATIONS * baseline.spread;
  return { ...judged, status: -worse > allowed ? "improved" : "ok", suspect: isTied || worse > worthRerun };
}

/** Without reruns, the nights just before stand in for them, if each was as bad as matters. */
function judgeWithWitnesses(trial: Trial): Judged | undefined {
  const { series, sign, baseline } = trial;
  if (!trial.alone) return undefined;
  const isBad = (sample: number): boolean =>
    sign * (sample - baseline.level) > RERUN_SIZE * leastChange(series, baseline.level);
  for (let back = 1; back <= WITNESS_RUNS; back++) {
    const witnesses = series.history.slice(-back);
    const samples = [...witnesses.flatMap((run) => run.samples), ...series.samples];
    if (!samples.every(isBad) || witnesses.some((run) => run.accepted || run.regressed)) return undefined;
    const before = { ...series, history: series.history.slice(0, -back), samples };
    const known = learn(before);
    if (!known) return undefined;
    const value = centreOf(samples, known.baseline.spread);
    const judged = judgeStep({ ...trial, ...known, series: before, value, alone: false });
    if (judged.status === "regressed") return judged;
  }
  return undefined;
}

/** After a red run the burden of proof turns round: the metric must show that it is back. */
function judgeKnownRegression(trial: Trial, tonight: Judged): Judged | undefined {
  const { series, sign, value } = trial;
  const streak = series.history.slice(series.history.findLastIndex(counts) + 1).filter(({ regressed }) => regressed);
  const [first] = streak;
  if (!first) return undefined;
  const drifted = levelLeftBehind(trial, median(first.samples));
  const baseline = drifted ?? trial.baseline;
  const redLevel = mean(streak.slice(-RED_RUNS).flatMap(({ samples }) => median(samples)));
  const least = leastChange(series, baseline.level);
  const gap = sign * (redLevel - baseline.level);
  if (gap <= least / 2) return undefined;

  // Back means nearer to the baseline than to the red runs, and clear of their noise if there is room for that.
  const error = baseline.spread / Math.sqrt(series.samples.length);
  const clear = clamp(gap - 3 * error, gap / 4, gap / 2);
  const allowed = Math.min(clear, Math.max(least, 2 * error));
  const worse = sign * (value - baseline.level);
  const known = { kind: drifted ? "drift" : "step", since: first.run } as const;
  if (worse > allowed) {
    const suspect = worse <= Math.min(gap / 2, allowed + 2 * error);
    return { status: "regressed", baseline, value, limit: baseline.level + sign * allowed, ...known, suspect };
  }
  if (tonight.status === "regressed") return { ...tonight, since: first.run };
  return { ...tonight, suspect: gap - worse < 4.5 * error };
}
