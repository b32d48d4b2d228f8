import type { Point, Result } from "../../metrics/result.ts";
import { METRIC_NAMES, metricInfo } from "../../metrics/table.ts";
import { didYouMean } from "../../support/nearest.ts";
import { IncompleteResultError } from "../errors.ts";
import type { JsonFormat } from "../format.ts";
import { demand, dig, isObject, measured, numberOf } from "../values.ts";

/** What the built-in evaluator writes. */
export const disaggEval: JsonFormat = {
  signature: /"format"\s*:\s*"disagg-eval"/,
  read({ format, task, accuracy, accuracy_stderr, samples, completed, failed }) {
    if (format !== "disagg-eval") return undefined;
    const metrics = measured({ accuracy, accuracy_stderr, samples, completed, failed });
    // With no answer there is no score, and the counts say why.
    if (completed !== 0) demand("the evaluator's result", metrics, { accuracy: "accuracy", samples: "samples" });
    const point: Point = typeof task === "string" ? { task } : {};
    return { format, results: [{ point, metrics }] };
  },
};

/** Results as we hold them, for a custom command to write. */
export const disaggResults: JsonFormat = {
  signature: /"results"\s*:\s*\[\s*\{\s*"(?:point|metrics)"/,
  read({ results }) {
    if (!Array.isArray(results) || !results.some(isOurs)) return undefined;
    return { format: "disagg-results", results: results.map(resultOf) };
  },
};

function isOurs(entry: unknown): boolean {
  const metrics = dig(entry, "metrics");
  return isObject(dig(entry, "point")) || (isObject(metrics) && Object.keys(metrics).some(metricInfo));
}

function resultOf(entry: unknown, index: number): Result {
  const refusal = (problem: string): Error => new IncompleteResultError(`results[${index}]${problem}`);
  const [point, values] = [dig(entry, "point") ?? {}, dig(entry, "metrics")];
  if (!isObject(values)) throw refusal(' lacks "metrics", an object of numbers');
  if (!isObject(point) || Object.values(point).some((value) => value !== null && !/string|number/.test(typeof value))) {
    throw refusal(".point must be an object of numbers and strings");
  }
  for (const [name, value] of Object.entries(values)) {
    if (!metricInfo(name)) throw refusal(`.metrics: ${name} is not a metric.${didYouMean(name, METRIC_NAMES)}`);
    if (value !== null && numberOf(value) === undefined) throw refusal(`.metrics: ${name} is not a number`);
  }
  const metrics = measured(values);
  if (Object.keys(metrics).length === 0) throw refusal(" lacks a measured metric");
  return { point: point as Point, metrics };
}
