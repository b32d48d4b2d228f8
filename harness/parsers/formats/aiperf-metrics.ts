import type { Result } from "../../metrics/result.ts";
import { IncompleteResultError } from "../errors.ts";
import { demand, numberOf, statisticOf } from "../values.ts";

/** One metric as aiperf or genai-perf states it, in any of their outputs. */
export interface Row {
  metric: string;
  unit: string;
  /** By the tool's name for each statistic. A scalar is under `avg`. */
  values: Record<string, unknown>;
}

/** Our name, their label, and their JSON keys. What they call inter token latency is TPOT. */
const NAMES: [metric: string, label: string, ...keys: string[]][] = [
  ["request_throughput", "request throughput", "request_throughput"],
  ["output_throughput", "output token throughput", "output_token_throughput"],
  ["total_throughput", "total token throughput", "total_token_throughput"],
  ["goodput", "goodput", "goodput"],
  ["goodput", "request goodput", "request_goodput"],
  ["completed", "request count", "request_count"],
  ["failed", "error request count", "error_request_count"],
  ["duration_s", "benchmark duration", "benchmark_duration"],
  ["input_tokens", "total input sequence length", "total_isl"],
  ["output_tokens", "total output sequence length", "total_osl"],
  ["mean_input_length", "input sequence length", "input_sequence_length"],
  ["mean_input_length", "num input token", "num_input_token"],
  ["mean_output_length", "output sequence length", "output_sequence_length"],
  ["mean_output_length", "num output token", "num_output_token"],
  ["ttft_ms", "time to first token", "time_to_first_token", "ttft"],
  ["tpot_ms", "inter token latency", "inter_token_latency"],
  ["itl_ms", "inter chunk latency", "inter_chunk_latency"],
  ["e2e_ms", "request latency", "request_latency"],
];
const PER_SECOND: Record<string, number> = { ns: 1e9, us: 1e6, µs: 1e6, ms: 1e3, s: 1, sec: 1, seconds: 1 };

export function metricOfKey(key: string): string | undefined {
  return NAMES.find(([, , ...keys]) => keys.includes(key))?.[0];
}

/** Undefined for a label, such as `Effective Latency (ms)`, that is none of ours. */
export function rowOfLabel(label: string, values: Row["values"]): Row | undefined {
  const words = label.trim().toLowerCase().replace(/\s+/g, " ");
  const [, name, unit = ""] = /^([^(]*?) ?(?:\(([^()]*)\))?$/.exec(words) ?? [];
  const metric = NAMES.find(([, known]) => known === name)?.[0];
  // In a narrow table the words "Per User" can be lost, but the unit still tells.
  return metric && !unit.endsWith("/user") ? { metric, unit, values } : undefined;
}

export function metricsOfRows(rows: Row[]): Result["metrics"] {
  const metrics: Result["metrics"] = {};
  for (const row of rows) {
    for (const [word, cell] of Object.entries(row.values)) {
      const [statistic, value] = [statisticOf(word), numberOf(cell)];
      if (statistic === undefined || value === undefined) continue;
      if (row.metric.endsWith("_ms")) metrics[`${row.metric}.${statistic}`] = convertTime(value, row, 1e3);
      else if (statistic === "mean")
        metrics[row.metric] = row.metric.endsWith("_s") ? convertTime(value, row, 1) : value;
    }
  }
  return metrics;
}

/** When every request fails, the count of errors is all that remains. */
export function demandSummary(what: string, metrics: Result["metrics"]): void {
  if (metrics.failed && !("completed" in metrics) && !("e2e_ms.mean" in metrics)) return;
  demand(what, metrics, { request_throughput: "request throughput", "e2e_ms.mean": "request latency" });
}

function convertTime(value: number, { metric, unit }: Row, wantedPerSecond: number): number {
  const perSecond = Object.hasOwn(PER_SECOND, unit) ? PER_SECOND[unit] : undefined;
  if (!perSecond) throw new IncompleteResultError(`${metric} lacks a known unit of time: it has "${unit}"`);
  return perSecond >= wantedPerSecond ? value / (perSecond / wantedPerSecond) : value * (wantedPerSecond / perSecond);
}
