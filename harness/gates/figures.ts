import { describePoint, type Point } from "../metrics/result.ts";
import { metricInfo } from "../metrics/table.ts";
import { clamp } from "./summary.ts";

/** Enough digits to tell a value from its limit, and no more. */
export function figure(value: number): string {
  const wholeDigits = Math.ceil(Math.log10(Math.abs(value) + 1));
  return String(Number(value.toPrecision(clamp(wholeDigits, 6, 17))));
}

export function withUnit(value: number, metric: string): string {
  return `${figure(value)} ${metricInfo(metric)?.unit ?? ""}`.trimEnd();
}

/** How far `value` lies from `base`, as `12.3% below`. */
export function distance(value: number, base: number): string {
  const side = value < base ? "below" : "above";
  if (base === 0) return side;
  const percent = Math.abs((value - base) / base) * 100;
  return `${percent < 0.1 && percent > 0 ? percent.toPrecision(1) : percent.toFixed(1)}% ${side}`;
}

export function subject(metric: string, at: Point): string {
  const point = describePoint(at);
  return point ? `${metric} at ${point}` : metric;
}
