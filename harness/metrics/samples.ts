import type { Point, Result } from "./result.ts";
import { LAST_STEP, LOGGED, metricInfo } from "./table.ts";

/** One metric at one point. */
export interface Place {
  metric: string;
  at: Point;
}

export interface Samples extends Place {
  /** One for each job that measured it, in order. */
  samples: number[];
}

/** A result's throughput is the first of these that it has. */
const THROUGHPUTS = ["output_throughput", "total_throughput", "request_throughput"];
const OTHER_HEADLINES = ["ttft_ms.p50", "tpot_ms.p50", "accuracy", "latency_us"];

/** Equal for the same metric at the same point. */
export function figureKey({ metric, at }: Place): string {
  const coordinates = Object.entries(at).flatMap(([key, value]) => (value === null ? [] : `${key}=${value}`));
  return `${metric} ${coordinates.sort().join(" ")}`;
}

/** Which way is good. Undefined for a metric that cannot regress. */
export function directionOf(metric: string): "higher" | "lower" | undefined {
  const better = metricInfo(metric)?.better;
  return better === "neither" ? undefined : better;
}

/**
 * These metrics, by default the headline ones, across jobs. A point that one job measured twice gives one sample, the
 * mean: the two shared their nodes and servers.
 */
export function samplesOf(jobs: Result[][], metrics?: string[]): Samples[] {
  const all = new Map<string, Samples>();
  for (const results of jobs) {
    const own = new Map<string, Samples>();
    for (const result of results) {
      for (const metric of new Set(metrics ?? headlinesOf(result))) {
        const value = result.metrics[metric];
        if (value !== undefined && Number.isFinite(value)) add(own, { metric, at: result.point }, value);
      }
    }
    for (const each of own.values()) add(all, each, meanOf(each.samples));
  }
  return [...all.values()];
}

export function meanOf(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function headlinesOf({ point, metrics }: Result): string[] {
  const logged = Object.keys(metrics).filter((name) => name.startsWith(LOGGED));
  if (logged.length > 0) return point.step === LAST_STEP ? logged.filter(directionOf) : [];
  const throughput = THROUGHPUTS.filter((name) => name in metrics).slice(0, 1);
  // Inside one NVLink domain, DeepEP's RDMA bandwidth is always 0.
  const bandwidths = Object.keys(metrics).filter((name) => metricInfo(name)?.unit.endsWith("B/s") && metrics[name]);
  return [...throughput, ...OTHER_HEADLINES, ...bandwidths];
}

function add(found: Map<string, Samples>, { metric, at }: Place, value: number): void {
  const key = figureKey({ metric, at });
  found.set(key, { metric, at, samples: [...(found.get(key)?.samples ?? []), value] });
}
