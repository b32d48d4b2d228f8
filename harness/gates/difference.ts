import { studentCritical } from "./student.ts";
import { mean, variance } from "./summary.ts";

const CONFIDENCE = 0.95;

export interface Difference {
  /** The two means. */
  a: number;
  b: number;
  /** `b` minus `a`. */
  difference: number;
  /** Of the difference. Absent unless each side has two samples. */
  interval?: [low: number, high: number];
  /** The interval leaves out 0. */
  significant: boolean;
}

/** For independent samples, whose numbers and variances may differ. */
export function welchDifference(a: number[], b: number[]): Difference {
  if (a.length < 2 || b.length < 2) return differenceOf(a, b);
  const [ofA, ofB] = [variance(a) / a.length, variance(b) / b.length];
  const degrees = (ofA + ofB) ** 2 / (ofA ** 2 / (a.length - 1) + ofB ** 2 / (b.length - 1));
  return differenceOf(a, b, halfWidth(ofA + ofB, degrees));
}

/** For arms run in turns, where `a[i]` and `b[i]` shared their conditions. Samples without a partner are left out. */
export function pairedDifference(a: number[], b: number[]): Difference {
  const pairs = Math.min(a.length, b.length);
  const [first, second] = [a.slice(0, pairs), b.slice(0, pairs)];
  if (pairs < 2) return differenceOf(first, second);
  const gaps = second.map((value, index) => value - (first[index] as number));
  return differenceOf(first, second, halfWidth(variance(gaps) / pairs, pairs - 1));
}

function halfWidth(squaredError: number, degrees: number): number {
  return squaredError === 0 ? 0 : studentCritical((1 - CONFIDENCE) / 2, degrees) * Math.sqrt(squaredError);
}

function differenceOf(first: number[], second: number[], reach?: number): Difference {
  const [a, b] = [mean(first), mean(second)];
  const difference = b - a;
  if (reach === undefined) return { a, b, difference, significant: false };
  const interval: Difference["interval"] = [difference - reach, difference + reach];
  return { a, b, difference, interval, significant: Math.abs(difference) > reach };
}
