import { studentCritical } from "./student.ts";
import { clamp, mean, median, robustDeviation, runningMedian, successiveDifferences, sumOfSquares } from "./summary.ts";

const SHORTEST_LEVEL = 3;
export const FEWEST_VALUES = 2 * SHORTEST_LEVEL;
const SPIKE_TAIL = 0.002;
/** What a change costs, in variances, times the log of the length. */
const PENALTY = 3;
/** The chance that a series of pure noise shows a rise, and the same for a fall. */
const TAIL = 0.002;
/** A change is at least so many deviations. */
const LEAST_DEVIATIONS = 1.5;
/** A change under this share of the level is trivial, unless it is PLAIN_DEVIATIONS or more. */
const TRIVIAL_SHARE = 0.005;
const PLAIN_DEVIATIONS = 8;
/** Bounds the search. Longer levels are found in pieces, which are then merged. */
const LONGEST_PIECE = 1000;

/** The first index of each new level: spikes are removed, the series is partitioned, and weak changes are dropped. */
export function findChanges(values: number[]): number[] {
  if (values.length < FEWEST_VALUES) return [];
  const steps = successiveDifferences(values);
  // Where most values repeat, the median step is 0.
  const noise = (robustDeviation(steps) || mean(steps.map(Math.abs))) / Math.SQRT2;
  if (noise === 0) return [];
  const scaled = withoutSpikes(values.map((value) => value / noise));
  return strongChanges(scaled, partition(scaled));
}

/** A spike lasts up to 2 values in a short series and up to 4 in a long one. */
function withoutSpikes(values: number[]): number[] {
  const usual = runningMedian(values, clamp(Math.floor(values.length / 25), SHORTEST_LEVEL - 1, 4));
  // A median of steps knows the noise about as well as a variance of a third as many values.
  const reach = studentCritical(SPIKE_TAIL, Math.min(Math.ceil(values.length / 3), 200));
  return usual.map((level, index) => {
    const value = values[index] as number;
    return Math.abs(value - level) > reach ? level : value;
  });
}

/** The edges, with both ends, that minimise squared error plus a penalty for each (optimal partitioning). */
function partition(values: number[]): number[] {
  const penalty = PENALTY * Math.log(values.length);
  const cost = new Float64Array(values.length + 1).fill(Number.POSITIVE_INFINITY, 1);
  const previous = new Int32Array(values.length + 1);
  for (let end = SHORTEST_LEVEL; end <= values.length; end++) {
    let [level, squares] = [0, 0];
    for (let start = end - 1; start >= Math.max(0, end - LONGEST_PIECE); start--) {
      const value = values[start] as number;
      const offset = value - level;
      level += offset / (end - start);
      squares += offset * (value - level);
      const total = (cost[start] as number) + squares + penalty;
      if (end - start < SHORTEST_LEVEL || total >= (cost[end] as number)) continue;
      cost[end] = total;
      previous[end] = start;
    }
  }
  const edges = [values.length];
  for (let edge = values.length; edge > 0; edges.push(edge)) edge = previous[edge] as number;
  return edges.reverse();
}

/** Merges across the weakest change until all that are left stand out from the levels on either side. */
function strongChanges(values: number[], edges: number[]): number[] {
  const tail = TAIL / (values.length - FEWEST_VALUES + 1);
  const strengthAt = (at: number): number =>
    at <= 0 || at >= edges.length - 1
      ? Number.POSITIVE_INFINITY
      : strength(values.slice(edges[at - 1], edges[at]), values.slice(edges[at], edges[at + 1]), tail);
  const strengths = edges.map((_, at) => strengthAt(at));
  for (;;) {
    const weakest = strengths.reduce((least, each) => Math.min(least, each));
    if (!(weakest < 1)) return edges.slice(1, -1);
    const at = strengths.indexOf(weakest);
    edges.splice(at, 1);
    strengths.splice(at - 1, 3, strengthAt(at - 1), strengthAt(at));
  }
}

/** The shift as a multiple of the least that counts. */
function strength(before: number[], after: number[], tail: number): number {
  const level = median(before);
  const shift = Math.abs(median(after) - level);
  const degrees = before.length + after.length - 2;
  const deviation = Math.sqrt((sumOfSquares(before) + sumOfSquares(after)) / degrees);
  const significant = studentCritical(tail, Math.min(degrees, 200)) * Math.sqrt(1 / before.length + 1 / after.length);
  const least = Math.max(
    deviation * Math.max(significant, LEAST_DEVIATIONS),
    Math.min(TRIVIAL_SHARE * Math.abs(level), PLAIN_DEVIATIONS * deviation),
  );
  return shift === 0 ? 0 : shift / least;
}
