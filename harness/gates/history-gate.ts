import { counts, type Learned, learn, minChangeOf, type Noise, scaleOf, valuesOf } from "./baseline.ts";
import type { Baseline, GateDecision, GateOptions, Judgement, MetricSeries } from "./history.ts";
import { studentCritical } from "./student.ts";
import { clamp, mean, median, sum } from "./summary.ts";

/** The chance a night that noise alone passes a limit, for a test with one metric. */
const STEP_TAIL = 1e-4;
const DRIFT_TAIL = 1e-5;
/** The chance a night that noise alone asks for a rerun. */
const RERUN_TAIL = 0.04;
/** A value is suspect from this share of the smallest change that matters. */
const RERUN_SIZE = 0.8;
/** A drift is the latest runs, with tonight's, against the best stretch of earlier ones. */
const DRIFT_RUNS = 5;
const STRETCH_RUNS = 15;
const BINOMIAL_ERRORS = 3;

type Judged = Exclude<Judgement, { status: "no-baseline" }>;

/** One metric tonight. Distances are measured in the bad direction. */
interface Trial extends Learned {
  series: MetricSeries;
  sign: 1 | -1;
  value: number;
  /** How many metrics of the test share the risk of a false alarm. */
  metrics: number;
}

/** Judges all the headline metrics of one test against their history. */
export function judgeHistory(series: MetricSeries[], { rerunsLeft }: GateOptions): GateDecision {
  const learned = series.map((each) => (each.samples.length > 0 ? learn(each) : undefined));
  const metrics = learned.filter(Boolean).length;
  const judgements = series.map((each, index): Judgement => {
    const known = learned[index];
    if (!known) return { status: "no-baseline", count: each.history.filter(counts).length };
    const value = centreOf(each.samples, known.baseline.spread);
    return judge({ ...known, series: each, sign: each.better === "lower" ? 1 : -1, value, metrics });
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
  const tonight = step.status === "regressed" ? step : (judgeDrift(trial) ?? step);
  return judgeKnownRegression(trial, tonight) ?? tonight;
}

function judgeStep(trial: Trial): Judged {
  const { baseline, noise, series, sign, value, metrics } = trial;
  const taken = series.samples.length;
  const worse = sign * (value - baseline.level);
  const least = leastChange(series, baseline.level);
  const error = (tail: number): number => margin(noise, tail, baseline, taken);
  const allowed = Math.max(least, error(STEP_TAIL / metrics));
  const judged = { baseline, value, limit: baseline.level + sign * allowed };
  if (worse > allowed) {
    // One bad node can spoil a run, so it takes two that are each past the limit to stop early.
    const settled = taken > 1 && series.samples.every((sample) => sign * (sample - baseline.level) > allowed);
    return { ...judged, status: "regressed", kind: "step", suspect: !settled };
  }
  const suspect = worse > Math.max(RERUN_SIZE * least, error(RERUN_TAIL / metrics ** 0.6));
  return { ...judged, status: -worse > allowed ? "improved" : "ok", suspect };
}

function judgeDrift(trial: Trial): Judged | undefined {
  const { nights, series, sign, metrics, shortTermNoise } = trial;
  const baseline = bestStretch(trial);
  if (!baseline) return undefined;
  const value = centreOf([...valuesOf(nights.slice(1 - DRIFT_RUNS)), trial.value], baseline.spread);
  const least = leastChange(series, baseline.level);
  const allowed = Math.max(least, margin(shortTermNoise, DRIFT_TAIL / metrics, baseline, DRIFT_RUNS));
  const worse = (each: number): number => sign * (each - baseline.level);
  // Tonight must be part of it, or the run that fixes a drift would be blamed for it.
  if (worse(value) <= allowed || worse(trial.value) <= allowed / 2) return undefined;
  return {
    status: "regressed",
    kind: "drift",
    baseline,
    value,
    limit: baseline.level + sign * allowed,
    suspect: false,
  };
}

function bestStretch({ nights, sign, shortTermNoise, baseline }: Trial): Baseline | undefined {
  const earlier = nights.slice(0, 1 - DRIFT_RUNS);
  const values = valuesOf(earlier);
  const count = Math.min(STRETCH_RUNS, values.length);
  if (count < DRIFT_RUNS) return undefined;
  let total = sum(values.slice(0, count));
  let best = { start: 0, total };
  for (let start = 1; start + count <= values.length; start++) {
    total += (values[start + count - 1] as number) - (values[start - 1] as number);
    if (sign * total < sign * best.total) best = { start, total };
  }
  const stretch = earlier.slice(best.start, best.start + count);
  const level = mean(valuesOf(stretch));
  const runs = [...new Set(stretch.map(({ run }) => run))];
  return { ...baseline, level, spread: shortTermNoise.deviation * scaleOf(level), count, runs };
}

/** After a red run the burden of proof turns round: the metric must show that it is back. */
function judgeKnownRegression(trial: Trial, tonight: Judged): Judged | undefined {
  const { series, sign, value } = trial;
  const streak = series.history.slice(series.history.findLastIndex(counts) + 1).filter(({ regressed }) => regressed);
  const [first] = streak;
  if (!first) return undefined;
  const onset = judgeStep({
    ...trial,
    value: centreOf(first.samples, trial.baseline.spread),
    series: { ...series, samples: first.samples },
  });
  const drifted = onset.status === "regressed" ? undefined : judgeDrift({ ...trial, value: onset.value });
  const baseline = drifted?.baseline ?? trial.baseline;
  const redLevel = mean(streak.slice(-DRIFT_RUNS).flatMap(({ samples }) => median(samples)));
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

/** The size that a change must have. A score on a fixed set of questions may never have varied, yet has its error. */
function leastChange(series: MetricSeries, level: number): number {
  const size = minChangeOf(series) * Math.abs(level);
  const { questions } = series;
  if (!questions || level < 0 || level > 1) return size;
  // Two more right and two more wrong answers keep the error above 0 at a perfect score.
  const share = (level * questions + 2) / (questions + 4);
  return Math.max(size, BINOMIAL_ERRORS * Math.sqrt((share * (1 - share)) / (questions + 4)));
}

/** How far noise moves the mean of so many samples from the baseline, with probability `tail`. */
function margin({ deviation, degrees }: Noise, tail: number, { level, count }: Baseline, samples: number): number {
  return studentCritical(tail, degrees) * deviation * scaleOf(level) * Math.sqrt(1 / samples + 1 / count);
}

/** The mean, with each value pulled to within two deviations of the median, so that no single one decides. */
function centreOf(samples: number[], spread: number): number {
  const middle = median(samples);
  return mean(samples.map((sample) => clamp(sample, middle - 2 * spread, middle + 2 * spread)));
}
