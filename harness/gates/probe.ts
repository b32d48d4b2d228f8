import { studentCritical } from "./student.ts";
import { mean, sum, sumOfSquares } from "./summary.ts";

/** A wrong answer sends a bisection into the wrong half for good. */
const ODDS = 100;
const ENDS_TAIL = 0.01;
/** What a spread from the history is worth, in degrees of freedom. */
const KNOWN_DEGREES = 10;
/** Noise as a share of the level, until something has been measured twice. */
const ASSUMED_NOISE = 0.02;

/** The samples at the two ends of a bisection. */
export interface Ends {
  good: number[];
  bad: number[];
  /** The standard deviation of one run, if the history knows it. */
  spread?: number;
}

/** Whether the ends are further apart, in either direction, than noise explains. */
export function endsDiffer(ends: Ends): boolean {
  const { good, bad } = ends;
  const { deviation, degrees } = noiseOf(ends, []);
  const error = deviation * Math.sqrt(1 / good.length + 1 / bad.length);
  return Math.abs(mean(bad) - mean(good)) > studentCritical(ENDS_TAIL, degrees) * error;
}

/** Which end the samples belong to. `undecided` asks for one more sample. */
export function classifyProbe(samples: number[], ends: Ends): "good" | "bad" | "undecided" {
  const [good, bad] = [mean(ends.good), mean(ends.bad)];
  if (samples.length === 0 || good === bad) return "undecided";
  // From -0.5 at the good end to 0.5 at the bad one.
  const position = (mean(samples) - good) / (bad - good) - 0.5;
  const midpointShare = (1 / ends.good.length + 1 / ends.bad.length) / 4;
  const squaredError = (noiseOf(ends, samples).deviation / (bad - good)) ** 2 * (1 / samples.length + midpointShare);
  // Under normal noise, position / squaredError is the log of the odds for the bad end.
  if (Math.abs(position) <= Math.log(ODDS) * squaredError) return "undecided";
  return position > 0 ? "bad" : "good";
}

function noiseOf({ good, bad, spread }: Ends, samples: number[]): { deviation: number; degrees: number } {
  const groups = [good, bad, samples].filter((group) => group.length > 1);
  const prior = spread === undefined ? 0 : KNOWN_DEGREES;
  const degrees = prior + sum(groups.map((group) => group.length - 1));
  if (degrees === 0) return { deviation: ASSUMED_NOISE * Math.abs(mean(good)), degrees: KNOWN_DEGREES };
  const squares = prior * (spread ?? 0) ** 2 + sum(groups.map((group) => sumOfSquares(group)));
  return { deviation: Math.sqrt(squares / degrees), degrees };
}
