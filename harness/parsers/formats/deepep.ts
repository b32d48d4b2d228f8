import type { Point, Result } from "../../metrics/result.ts";
import { shortened } from "../../support/redact.ts";
import { IncompleteResultError } from "../errors.ts";
import type { TextFormat } from "../format.ts";
import { measured } from "../values.ts";

type Metrics = Result["metrics"];

/** What one rank, or one node, printed of one operation. */
interface Report {
  point: Point;
  rank: string;
  metrics: Metrics;
}

// Ranks share a stream, so one line may hold several reports.
const TUNED = /\[tuning\] Best (dispatch|combine)(?: \((\w+)\))?:([^[]*)/g;
const LOW_LATENCY = /(Dispatch \+ combine|Dispatch|Combine) bandwidth: *(\S+) GB\/s(?:, avg_t=(\S+) us)?/g;
const V2 = /EP: *(\d+)\/\d+ \| ([a-z][a-z ]{0,30}): ([^|]*)/g;
const OWN_LINE = /\[testing\] Running with|\[config\] num_tokens=|Testing with .*use_fp8_dispatch=/;

/** What DeepEP's four test scripts print: for each operation and data type, the best report and the worst rank's. */
export const deepepConsole: TextFormat = {
  kind: "text",
  cue: new RegExp(`\\[tuning\\] Best |(ispatch|ombine) bandwidth: |GB/s \\(SU\\)|${OWN_LINE.source}`),
  reader() {
    /** By point, then by rank: that rank's best report. */
    const points = new Map<string, Map<string, Report>>();
    let isDeepep = false;
    let failure: string | undefined;
    let dtype: string | undefined;
    let tunedLines = 0;
    return {
      read({ raw, text }) {
        isDeepep ||= OWN_LINE.test(raw);
        if (/\bAssertionError\b|Assertion (failed|error)/.test(text)) failure ??= shortened(text, 200);
        const usesFp8 = /use_fp8_dispatch=(\w+)/.exec(raw)?.[1];
        if (usesFp8) dtype = /^(0|False)$/.test(usesFp8) ? "bf16" : "fp8";
        if (!raw.includes("GB/s")) return;

        // Each node prints its `Best` lines once, and does not name itself.
        const reports = [
          ...tunedReports(raw, () => String(tunedLines++)),
          ...rankReports(raw),
          ...v2Reports(raw, dtype),
        ];
        for (const report of reports.filter(({ metrics }) => bandwidthOf(metrics) !== undefined)) {
          const key = JSON.stringify(report.point);
          const ranks = points.get(key) ?? new Map<string, Report>();
          const earlier = ranks.get(report.rank);
          if (!earlier || bestFirst(report, earlier) < 0) points.set(key, ranks.set(report.rank, report));
        }
      },
      end() {
        if (!isDeepep && points.size === 0) return [];
        if (failure) throw new IncompleteResultError(`DeepEP failed a check: ${failure}`);
        if (points.size === 0) throw new IncompleteResultError("DeepEP's test began, but printed no bandwidth");
        return [{ format: "deepep", results: [...points.values()].flatMap((ranks) => resultOf([...ranks.values()])) }];
      },
    };
  },
};

function tunedReports(line: string, nextRank: () => string): Report[] {
  return [...line.matchAll(TUNED)].map(([, operation = "", dtype, figures = ""]) => ({
    point: pointOf(operation, dtype?.toLowerCase()),
    rank: nextRank(),
    metrics: figuresOf(figures),
  }));
}

function rankReports(line: string): Report[] {
  return line.split(/(?=\[rank \d+\])/).flatMap((part) =>
    [...part.matchAll(LOW_LATENCY)].map(([, operation = "", bandwidth, time]) => ({
      point: pointOf(operation, undefined),
      rank: /^\[rank (\d+)\]/.exec(part)?.[1] ?? "",
      metrics: measured({ bandwidth_gb_s: bandwidth, latency_us: time }),
    })),
  );
}

function v2Reports(line: string, dtype: string | undefined): Report[] {
  return [...line.matchAll(V2)].map(([, rank = "", operation = "", figures = ""]) => ({
    point: pointOf(operation, dtype),
    rank,
    metrics: figuresOf(figures),
  }));
}

function pointOf(name: string, dtype: string | undefined): Point {
  const operation = name.toLowerCase().replace(/\W+/g, "_");
  return { operation, ...(dtype && operation.endsWith("dispatch") && { dtype }) };
}

function figuresOf(text: string): Metrics {
  const rdma = /([\d.]+) GB\/s \((?:RDMA|SO)\)/.exec(text)?.[1];
  const nvl = /([\d.]+) GB\/s \((?:NVL|SU)\)/.exec(text)?.[1];
  // The kernel's time is the second of `notify + kernel us`, or in older releases `transmit`.
  const latency_us = /([\d.]+) us/.exec(text.replace(/notify: [\d.]+ us/, ""))?.[1];
  const both = rdma !== undefined && nvl !== undefined;
  return measured({
    ...(both ? { rdma_bandwidth_gb_s: rdma, nvl_bandwidth_gb_s: nvl } : { bandwidth_gb_s: nvl ?? rdma }),
    latency_us,
  });
}

function bandwidthOf(metrics: Metrics): number | undefined {
  return metrics.bandwidth_gb_s ?? metrics.nvl_bandwidth_gb_s;
}

function bestFirst({ metrics: a }: Report, { metrics: b }: Report): number {
  return (bandwidthOf(b) ?? 0) - (bandwidthOf(a) ?? 0) || (a.latency_us ?? 0) - (b.latency_us ?? 0);
}

/** The best rank hides a slow one, and an all-to-all is as slow as its slowest. */
function resultOf(ranks: Report[]): Result[] {
  const [best] = ranks.toSorted(bestFirst);
  if (!best) return [];
  const worst = Object.keys(best.metrics).map((name) => {
    const values = ranks.flatMap(({ metrics }) => metrics[name] ?? []);
    return [`worst_${name}`, values.reduce((a, b) => (name === "latency_us" ? Math.max(a, b) : Math.min(a, b)))];
  });
  return [{ point: best.point, metrics: { ...best.metrics, ...Object.fromEntries(worst) } }];
}
