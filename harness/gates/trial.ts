import { type Learned, minChangeOf, type Noise, scaleOf } from "./baseline.ts";
import type { Baseline, Judgement, MetricSeries } from "./history.ts";
import { studentCritical } from "./student.ts";
import { clamp, mean, median } from "./summary.ts";

const BINOMIAL_ERRORS = 3;

export type Judged = Exclude<Judgement, { status: "no-baseline" }>;

/** One metric tonight. Distances are measured in the bad direction. */
export interface Trial extends Learned {
  series: MetricSeries;
  sign: 1 | -1;
  value: number;
  /** How many metrics of the test share the risk of a false alarm. */
  metrics: number;
  /** There is one sample, and there will be no other. */
  alone: boolean;
}

/** The size that a change must have. A score on a fixed set of questions may never have varied, yet has its error. */
export function leastChange(series: MetricSeries, level: number): number {
  const size = minChangeOf(series) * Math.abs(level);
  const { questions } = series;
  if (!questions || level < 0 || level > 1) return size;
  // Two more right and two more wrong answers keep the error above 0 at a perfect score.
  const share = (level * questions + 2) / (questions + 4);
  return Math.max(size, BINOMIAL_ERRORS * Math.sqrt((share * (1 - share)) / (questions + 4)));
}

/** How far noise moves the mean of so many samples from the baseline, with probability `tail`. */
export function margin(
  { deviation, degrees }: Noise,
  tail: number,
  { level, count }: Baseline,
  samples: number,
): number {
  return studentCritical(tail, degrees) * deviation * scaleOf(level) * Math.sqrt(1 / samples + 1 / count);
}

/** The mean, with each value pulled to within two deviations of the median, so that no single one decides. */
export function centreOf(samples: number[], spread: number): number {
  const middle = median(samples);
  return mean(samples.map((sample) => clamp(sample, middle - 2 * spread, middle + 2 * spread)));
}
