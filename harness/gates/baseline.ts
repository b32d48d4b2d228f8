import { type Baseline, HISTORY_RUNS, type MetricSeries, MIN_RUNS, type PastRun } from "./history.ts";
import { studentCritical } from "./student.ts";
import { mean, median, robustDeviation, runningMedian, successiveDifferences, sum, sumOfSquares } from "./summary.ts";

const BASELINE_RUNS = 30;
const NOISE_RUNS = 60;
/** An improvement becomes the baseline after this many runs. */
const LASTING_RUNS = 3;
const IMPROVEMENT_TAIL = 1e-6;
const OUTLIER_DEVIATIONS = 5;
/** So many red runs before an accepted one may share its level. */
const ACCEPTED_STREAK = 5;

type Past = Pick<MetricSeries, "better" | "history" | "questions">;

export interface Night {
  run: string;
  value: number;
}

/** A standard deviation, as a fraction of the level unless that is 0, and how well it is known. */
export interface Noise {
  deviation: number;
  degrees: number;
}

export interface Learned {
  baseline: Baseline;
  noise: Noise;
  /** Every run at the present level, of which the baseline holds the latest. */
  nights: Night[];
  /** From one run to the next, which a trend does not inflate. */
  shortTermNoise: Noise;
}

interface Level {
  nights: Night[];
  origin?: Baseline["origin"];
}

/** What the next run will be judged against, if there are enough runs. */
export function baselineOf(
  history: PastRun[],
  better: MetricSeries["better"],
  questions?: number,
): Baseline | undefined {
  return learn({ history, better, questions })?.baseline;
}

/** The smallest change that matters, as a fraction of the baseline. */
export function minChangeOf({ questions }: Past): number {
  return questions === undefined ? 0.05 : 0.01;
}

/** Relative figures are absolute ones at a level of 0. */
export function scaleOf(level: number): number {
  return Math.abs(level) || 1;
}

export function counts({ regressed, accepted, samples }: PastRun): boolean {
  return (!regressed || accepted === true) && samples.length > 0;
}

export function learn(past: Past): Learned | undefined {
  const counted = past.history.filter(counts);
  if (counted.length < MIN_RUNS) return undefined;
  const oldest = past.history.indexOf(counted.at(-HISTORY_RUNS) ?? (counted[0] as PastRun));
  const levels = acceptedLevels(past.history.slice(oldest), past)
    .flatMap((level) => splitAtImprovements(level, past))
    .map((level) => ({ ...level, nights: withoutOutliers(level.nights, past) }));
  const { nights, origin } = levels.at(-1) as Level;
  const latest = nights.slice(-BASELINE_RUNS);
  const level = mean(valuesOf(latest));
  const noise = pooledNoise(levels, level);
  const runs = [...new Set(latest.map(({ run }) => run))];
  return {
    baseline: {
      level,
      spread: noise.deviation * scaleOf(level),
      count: latest.length,
      runs,
      ...(origin && { origin }),
    },
    noise,
    nights,
    shortTermNoise: shortTermNoise(levels, level),
  };
}

export function valuesOf(nights: Night[]): number[] {
  return nights.map(({ value }) => value);
}

/** A run gives its first sample alone: only odd values are rerun, so their means would understate the noise. */
function acceptedLevels(history: PastRun[], past: Past): Level[] {
  let level: Level = { nights: [] };
  const levels = [level];
  for (const [index, entry] of history.entries()) {
    if (!counts(entry)) continue;
    if (entry.accepted) {
      level = { nights: acceptedNights(history.slice(0, index), entry, past), origin: "accepted" };
      levels.push(level);
    } else level.nights.push({ run: entry.run, value: entry.samples[0] as number });
  }
  return levels.filter(({ nights }) => nights.length > 0);
}

/** One value is a poor level, so an accepted run brings its reruns, and the red runs before it that agree with it. */
function acceptedNights(earlier: PastRun[], accepted: PastRun, past: Past): Night[] {
  const level = median(accepted.samples);
  const streak = accepted.regressed ? earlier.slice(earlier.findLastIndex(counts) + 1).slice(-ACCEPTED_STREAK) : [];
  const agrees = ({ samples }: PastRun): boolean =>
    Math.abs(median(samples) - level) <= minChangeOf(past) * Math.abs(level);
  return [...streak.filter(agrees), accepted].flatMap(({ run, samples }) => samples.map((value) => ({ run, value })));
}

function splitAtImprovements(level: Level, past: Past): Level[] {
  const start = improvementIn(valuesOf(level.nights), past);
  // Samples of the accepted run itself cannot be an improvement on it.
  if (start === undefined || level.nights[start]?.run === level.nights[start - 1]?.run) return [level];
  return [
    ...splitAtImprovements({ ...level, nights: level.nights.slice(0, start) }, past),
    ...splitAtImprovements({ nights: level.nights.slice(start), origin: "improved" }, past),
  ];
}

/** Where the values become better for good, if they do. */
function improvementIn(values: number[], past: Past): number | undefined {
  const sign = past.better === "higher" ? 1 : -1;
  const gains = values.map((value) => sign * value);
  const smooth = runningMedian(gains, 1);
  const centre = mean(smooth);
  let best = { start: 0, score: 0 };
  for (let start = 1, shortfall = 0; start < gains.length; start++) {
    shortfall += centre - (smooth[start - 1] as number);
    const score = shortfall / Math.sqrt(start * (gains.length - start));
    if (score > best.score) best = { start, score };
  }
  if (best.start === 0 || gains.length - best.start < LASTING_RUNS) return undefined;
  const [before, after] = [gains.slice(0, best.start), gains.slice(best.start)];
  const [old, raised] = [median(before), median(after)];
  const gain = raised - old;
  if (gain <= (minChangeOf(past) / 2) * Math.abs(old)) return undefined;
  if (after.filter((value) => value > old + gain / 2).length < LASTING_RUNS) return undefined;
  const kept = [before, after].map((side) => side.filter(outlierFilter(side, past)));
  const degrees = sum(kept.map((side) => side.length - 1));
  const deviation = Math.sqrt(sum(kept.map((side) => sumOfSquares(side))) / degrees);
  const error = deviation * Math.sqrt(1 / before.length + 1 / after.length);
  return gain > studentCritical(IMPROVEMENT_TAIL, degrees) * error ? best.start : undefined;
}

function withoutOutliers(nights: Night[], past: Past): Night[] {
  const isUsual = outlierFilter(valuesOf(nights), past);
  return nights.filter(({ value }) => isUsual(value));
}

/** An outlier is far from the rest, large enough to matter, and rare: what happens often is the metric's noise. */
function outlierFilter(values: number[], past: Past): (value: number) => boolean {
  const centre = median(values);
  const residuals = values.map((value) => value - centre);
  const reach = Math.max(OUTLIER_DEVIATIONS * robustDeviation(residuals), minChangeOf(past) * Math.abs(centre));
  const rare = residuals.filter((residual) => Math.abs(residual) > reach).length <= Math.max(1, values.length / 5);
  return (value) => !rare || Math.abs(value - centre) <= reach;
}

/** Of the latest runs, each about its own level: a new level borrows from those before it. */
function pooledNoise(levels: Level[], present: number): Noise {
  let [squares, degrees] = [0, 0];
  for (const { nights } of levels.toReversed()) {
    const values = valuesOf(nights.slice(-(NOISE_RUNS - degrees)));
    squares += sumOfSquares(values) / unitOf(values, present) ** 2;
    degrees += values.length - 1;
    if (degrees >= NOISE_RUNS - 1) break;
  }
  return noiseOf(squares, degrees);
}

function shortTermNoise(levels: Level[], present: number): Noise {
  let [squares, steps] = [0, 0];
  for (const { nights } of levels) {
    const values = valuesOf(nights);
    squares += sumOfSquares(successiveDifferences(values), 0) / 2 / unitOf(values, present) ** 2;
    steps += values.length - 1;
  }
  // Neighbouring differences share a value, which leaves two thirds of the degrees of freedom.
  return { ...noiseOf(squares, steps), degrees: Math.max(1, Math.round((steps * 2) / 3)) };
}

/** Noise is relative to its level, except to or from a level of 0, where it carries over as it is. */
function unitOf(values: number[], present: number): number {
  return present === 0 ? 1 : Math.abs(mean(values) || present);
}

function noiseOf(squares: number, degrees: number): Noise {
  return { deviation: Math.sqrt(squares / Math.max(1, degrees)), degrees: Math.max(1, degrees) };
}
