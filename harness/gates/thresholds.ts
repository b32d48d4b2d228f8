import { describePoint, isAt, type Result } from "../metrics/result.ts";
import { metricInfo } from "../metrics/table.ts";
import type { Threshold } from "../model/case.ts";
import type { Check } from "../model/verdict.ts";
import { distance, figure, subject, withUnit } from "./figures.ts";
import { normalQuantile } from "./normal.ts";

interface Limit {
  bound: "min" | "max";
  limit: number;
  reference?: number;
}

/** A check for each limit at each matching result. One that finds nothing to judge has a null value, and fails. */
export function checkThreshold(threshold: Threshold, results: Result[]): Check[] {
  const { metric, at = {}, bestWithin, location } = threshold;
  const base = { metric, source: "threshold", location } as const;
  const missed = (why: string, value: number | null = null): Check[] => [
    {
      ...base,
      at,
      value,
      limit: limitsOf(threshold)[0]?.limit ?? null,
      ok: false,
      message: `${subject(metric, at)}: ${why}`,
    },
  ];

  const there = results.filter((result) => isAt(result.point, at));
  let judged = there.filter((result) => metric in result.metrics);
  if (judged.length === 0) return missed(whyNoMatch(results, there));
  if (threshold.hypothesis && judged.some((result) => sampleCount(result) === undefined)) {
    return missed("the hypothesis test needs the number of samples, which the result does not state");
  }
  if (bestWithin) {
    const unmeasured = bestWithin.find((each) => !judged.some((result) => each.metric in result.metrics));
    if (unmeasured) return missed(`no result has ${unmeasured.metric}, which best_within needs`);
    judged = best(judged, metric, bestWithin);
    if (judged.length === 0) return missed(`no point meets ${bestWithin.map(describeBounds).join(" and ")}`, 0);
  }

  return judged.flatMap((result) => {
    const value = result.metrics[metric] as number;
    return limitsOf(threshold, result).map((each): Check => {
      // A value exactly on a computed limit must not fail by a rounding error.
      const slack = Math.abs(each.limit) * 1e-12;
      const ok = each.bound === "min" ? value >= each.limit - slack : value <= each.limit + slack;
      const message = `${bestWithin ? "best " : ""}${subject(metric, result.point)} is ${describe(value, each, metric)}`;
      return { ...base, at: result.point, value, ...each, ok, message };
    });
  });
}

/** Says so where there are too few questions to tell a drop that the limit forbids from chance. */
export function sampleWarnings(threshold: Threshold, results: Result[]): string[] {
  if (threshold.metric !== "accuracy") return [];
  return results.flatMap((result) => {
    const count = sampleCount(result);
    const { accuracy } = result.metrics;
    if (count === undefined || accuracy === undefined || !isAt(result.point, threshold.at ?? {})) return [];
    const where = subject("accuracy", result.point);
    if (threshold.hypothesis) {
      const { alpha, beta, sigma } = threshold.hypothesis;
      const drop = -(normalQuantile(alpha) + normalQuantile(beta)) * sigma * Math.sqrt(2 / count);
      const warning = `${where}: ${count} samples reliably show only a drop of ${drop.toFixed(3)} or more`;
      return drop > LARGEST_ACCEPTABLE_BLIND_SPOT ? [warning] : [];
    }
    const [floor] = limitsOf(threshold);
    if (floor?.bound !== "min") return [];
    const noise = normalQuantile(0.975) * Math.sqrt(Math.max(0, floor.limit * (1 - floor.limit)) / count);
    const warning = `${where}: with ${count} samples the score is uncertain by ${noise.toFixed(3)}, too much to tell ${figure(accuracy)} from the limit ${figure(floor.limit)}`;
    return Math.abs((floor.reference ?? accuracy) - floor.limit) < noise ? [warning] : [];
  });
}

/** The whole of GSM8K, at the usual error rates, shows a drop of just under this. */
const LARGEST_ACCEPTABLE_BLIND_SPOT = 0.05;

function sampleCount({ metrics }: Result): number | undefined {
  return metrics.samples || metrics.completed || undefined;
}

function limitsOf({ metric, min, max, reference, tolerance, hypothesis }: Threshold, result?: Result): Limit[] {
  const limits: Limit[] = [];
  if (min !== undefined) limits.push({ bound: "min", limit: min });
  if (max !== undefined) limits.push({ bound: "max", limit: max });
  if (reference === undefined) return limits;

  const count = result && sampleCount(result);
  let margin = 0;
  if (hypothesis && count) margin = -normalQuantile(hypothesis.alpha) * hypothesis.sigma * Math.sqrt(2 / count);
  else if (tolerance) margin = "fraction" in tolerance ? Math.abs(reference) * tolerance.fraction : tolerance.absolute;
  const bound = metricInfo(metric)?.better === "lower" ? "max" : "min";
  const limit = Number((bound === "max" ? reference + margin : reference - margin).toPrecision(14));
  return [...limits, { bound, limit, reference }];
}

function best(results: Result[], metric: string, within: NonNullable<Threshold["bestWithin"]>): Result[] {
  const sign = metricInfo(metric)?.better === "lower" ? 1 : -1;
  const meetsAll = ({ metrics }: Result): boolean =>
    within.every(({ metric: name, min = -Infinity, max = Infinity }) => {
      const value = metrics[name];
      return value !== undefined && value >= min && value <= max;
    });
  return results
    .filter(meetsAll)
    .sort((a, b) => sign * ((a.metrics[metric] as number) - (b.metrics[metric] as number)))
    .slice(0, 1);
}

function describeBounds({ metric, min, max }: { metric: string; min?: number; max?: number }): string {
  return [min !== undefined && `${metric} >= ${min}`, max !== undefined && `${metric} <= ${max}`]
    .filter(Boolean)
    .join(" and ");
}

function describe(value: number, { bound, limit, reference }: Limit, metric: string): string {
  const against = `${value === limit ? "at" : distance(value, limit)} the ${bound === "min" ? "minimum" : "maximum"} of ${figure(limit)}`;
  const also = reference === undefined ? "" : ` (${distance(value, reference)} the reference of ${figure(reference)})`;
  return `${withUnit(value, metric)}, ${against}${also}`;
}

function whyNoMatch(results: Result[], there: Result[]): string {
  if (results.length === 0) return "there is no result";
  if (there.length > 0) {
    return `no result has this metric; measured: ${[...new Set(there.flatMap((each) => Object.keys(each.metrics)))].join(", ")}`;
  }
  const points = new Set(results.map((result) => describePoint(result.point) || "an unnamed point"));
  return `no result is at this point; measured: ${[...points].join("; ")}`;
}
