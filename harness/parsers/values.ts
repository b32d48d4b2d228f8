import type { Point, Result } from "../metrics/result.ts";
import { IncompleteResultError } from "./errors.ts";
import type { JsonObject } from "./format.ts";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const STRING_OR_NON_FINITE = /("[^"\\]*(?:\\.[^"\\]*)*")|-?(?:NaN|Infinity)/g;

/** Python writes `NaN` and `Infinity` bare, which JSON does not allow. Each becomes null, or what `instead` gives. */
export function strictJson(text: string, instead = (_word: string) => "null"): string {
  return /NaN|Infinity/.test(text) ? text.replace(STRING_OR_NON_FINITE, (word, kept) => kept ?? instead(word)) : text;
}

/** The value at a path of keys, if there is one. */
export function dig(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value);
}

/** A finite number from JSON or from print, where it may have thousands separators. `N/A` and `nan` give nothing. */
export function numberOf(value: unknown): number | undefined {
  if (typeof value === "number") return Number.isFinite(value) ? value : undefined;
  if (typeof value !== "string") return undefined;
  const text = value.trim();
  if (!/^[-+]?(?:(?:\d{1,3}(?:[,'’_\s]\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(text)) return undefined;
  return numberOf(Number(text.replace(/[,'’_\s]/g, "")));
}

/** Those of the values that are numbers. */
export function measured(values: Record<string, unknown>): Result["metrics"] {
  const metrics: Result["metrics"] = {};
  for (const [name, value] of Object.entries(values)) {
    const number = numberOf(value);
    if (number !== undefined) metrics[name] = number;
  }
  return metrics;
}

/** The configured limits of a load. One that is unset or infinite is left out. */
export function loadPoint(concurrency: unknown, rate: unknown): Point {
  const limits = Object.entries(measured({ concurrency, request_rate: rate }));
  return Object.fromEntries(limits.filter(([, limit]) => limit > 0));
}

/** Our name for a tool's statistic, such as `p50` for `Median`. */
export function statisticOf(word: string): string | undefined {
  const name = word.trim().toLowerCase();
  if (name === "avg" || name === "mean") return "mean";
  if (name === "median") return "p50";
  if (name === "min" || name === "max" || name === "std") return name;
  return /^p\d+(\.\d+)?$/.test(name) && Number(name.slice(1)) <= 100 ? `p${Number(name.slice(1))}` : undefined;
}

/** Refuses a result that lacks a needed metric. `needs` maps each to its name in the file. */
export function demand(what: string, metrics: Result["metrics"], needs: Record<string, string>): void {
  const lacking = Object.entries(needs).flatMap(([metric, label]) => (metric in metrics ? [] : label));
  if (lacking.length > 0) throw new IncompleteResultError(`${what} lacks a number for ${lacking.join(", ")}`);
}
