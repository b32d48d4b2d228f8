import type { Result } from "../metrics/result.ts";
import { meanOf } from "../metrics/samples.ts";
import type { PerfLabels } from "../model/case.ts";
import type { Verdict } from "../model/verdict.ts";
import { PERF_COLUMNS, perfTypeOf } from "../parsers/perf-csv.ts";
import { type Cell, csvOf } from "../support/csv.ts";

export const PERF_CSV = "perf_script_test_results.csv";

const USUAL_METRICS = ["ttft_ms.p50", "e2e_ms.p50"];
const WIDEEP_METRICS = ["ttft", "tpot", "itl", "e2e"].flatMap((name) =>
  ["mean", "p50", "p99"].map((statistic) => `${name}_ms.${statistic}`),
);
const FURTHER_METRICS = ["output_throughput", "step_time_ms.mean", "step_time_ms.p50"];
/** Constants that the dashboards expect, and not measurements. */
const CLOCKS: Record<string, Cell[]> = { gb200: [2062, 3996] };

/** The file that TensorRT-LLM's dashboards read. Undefined unless one of its tests is in the run. */
export function perfCsvOf(tests: Verdict[]): string | undefined {
  if (!tests.some((test) => test.perfLabels)) return undefined;
  const rows = tests.flatMap((test) => (test.perfLabels ? rowsOf(test, test.perfLabels) : []));
  return csvOf([[...PERF_COLUMNS], ...rows]);
}

function rowsOf(test: Verdict, { model, precision, gpuType, name = nameOf(test.id) }: PerfLabels): Cell[][] {
  // A job that broke, or lost requests, has figures that must not be plotted.
  const attempt = test.attempts.find(({ cause }) => !cause);
  if (!attempt) return [];
  const { submittedAt, startedAt = submittedAt, endedAt = startedAt } = attempt;
  const seconds = (Date.parse(endedAt) - Date.parse(startedAt)) / 1000;
  const times = [startedAt, endedAt].map((time) => time.slice(0, 19).replace("T", " "));
  const state = test.simulated ? "simulated" : "valid";
  const wanted = [...(name.includes("[wideep_") ? WIDEEP_METRICS : USUAL_METRICS), ...FURTHER_METRICS];

  return [...new Set(test.results.map(({ point }) => point.concurrency))].flatMap((concurrency) => {
    const results = test.results.filter(({ point }) => point.concurrency === concurrency);
    const own = results.flatMap(({ metrics }) => Object.keys(metrics).filter((metric) => metric.startsWith("custom.")));
    const full = concurrency === undefined ? name : `${name}_con:${concurrency}`;
    const command = `disagg_benchmark --model=${model} --${precision} --concurrency=${concurrency ?? ""}`;
    // A figure of the config's own replaces the usual one of its name.
    const types = new Map([...wanted, ...own].map((metric) => [perfTypeOf(metric), meanAcross(results, metric)]));
    return [...types].flatMap(([type, value]) => {
      const names = [full, full, ...(CLOCKS[gpuType] ?? [0, 0]), "", full, full, full];
      return value === undefined ? [] : [[...names, value, seconds, ...times, state, command, "", "", type]];
    });
  });
}

/** Each decode worker has a step time of its own. */
function meanAcross(results: Result[], metric: string): number | undefined {
  const values = results.flatMap(({ metrics }) => metrics[metric] ?? []);
  return values.length > 0 ? Number(meanOf(values).toPrecision(10)) : undefined;
}

/** What the test would have been called there, where no list said so. */
function nameOf(id: string): string {
  const [, path = id, mode] = /^(.*):(e2e|gen_only|gen_only_no_context|ctx_only)$/.exec(id) ?? [];
  const parts = path.split("/");
  if (mode) return `test_e2e[${mode === "ctx_only" ? "aggr" : "disagg"}-${mode}-${parts.at(-1)}]`;
  const category = parts.at(-2);
  return `test_${category === "accuracy" || category === "stress" ? category : "benchmark"}[${parts.slice(-3).join("_")}]`;
}
