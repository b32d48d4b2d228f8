import { InputError, messageOf } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";

/** Of TensorRT-LLM's perf_script_test_results.csv. */
export const PERF_COLUMNS = [
  "network_name",
  "network_hash",
  "sm_clk",
  "mem_clk",
  "gpu_idx",
  "perf_case_name",
  "test_name",
  "original_test_name",
  "perf_metric",
  "total_time__sec",
  "start_timestamp",
  "end_timestamp",
  "state",
  "command",
  "threshold",
  "absolute_threshold",
  "metric_type",
] as const;

const NEEDED = ["test_name", "perf_metric", "metric_type"] as const;
const MOST_MEBIBYTES = 64;
const STATISTICS = { MEAN: "mean", MEDIAN: "p50", P99: "p99" };
const LATENCIES = { TTFT: "ttft_ms", TPOT: "tpot_ms", ITL: "itl_ms", E2EL: "e2e_ms" };

/** By `metric_type`. Of two names for one metric, the first is written. */
const METRICS = new Map<string, string>([
  ...Object.entries(LATENCIES).flatMap(([latency, metric]) =>
    Object.entries(STATISTICS).map(
      ([word, statistic]) => [`SERVER_${word}_${latency}`, `${metric}.${statistic}`] as const,
    ),
  ),
  ["SERVER_OUTPUT_TOKEN_THROUGHPUT", "output_throughput"],
  ["GEN_MEAN_STEP_TIME", "step_time_ms.mean"],
  ["GEN_MEDIAN_STEP_TIME", "step_time_ms.p50"],
  ["DISAGG_SERVER_TTFT", "ttft_ms.p50"],
  ["DISAGG_SERVER_E2EL", "e2e_ms.p50"],
  ["SERVER_E2EL", "e2e_ms.p50"],
]);

export interface PerfRow {
  line: number;
  /** Such as `test_benchmark[ID]`. */
  test: string;
  concurrency?: number;
  type: string;
  metric: string;
  value: number;
  /** ISO 8601. The file names no zone, so it is taken as UTC. */
  startedAt?: string;
  /** `valid` for a real measurement. */
  state: string;
}

export function perfTypeOf(metric: string): string {
  return [...METRICS].find(([, each]) => each === metric)?.[0] ?? metric.replace(/^custom\./, "");
}

export function perfMetricOf(type: string): string {
  return METRICS.get(type) ?? `custom.${type}`;
}

/** Throws an InputError that names the first row that cannot be read. */
export async function readPerfCsv(path: string): Promise<PerfRow[]> {
  const [header, ...records] = await recordsOf(path);
  const columns = header?.record ?? [];
  const absent = NEEDED.filter((name) => !columns.includes(name));
  if (absent.length > 0) {
    throw new InputError(`${path} is not a perf_script_test_results.csv: it has no column ${absent.join(", ")}`);
  }
  // Files that were joined end to end repeat the header.
  const rows = records.filter(({ record }) => record.join() !== columns.join());
  if (rows.length === 0) throw new InputError(`${path} has no rows`);
  return rows.map(({ record, info: { lines: line } }) => {
    const refuse = (message: string) => new InputError(`${path}:${line}: ${message}`);
    if (record.length !== columns.length) throw refuse(`expected ${columns.length} cells, got ${record.length}`);
    const cell = (name: (typeof PERF_COLUMNS)[number]): string => record[columns.indexOf(name)] ?? "";
    const empty = NEEDED.find((name) => cell(name) === "");
    if (empty) throw refuse(`${empty} is empty`);
    const value = Number(cell("perf_metric"));
    if (!Number.isFinite(value)) throw refuse(`perf_metric is ${JSON.stringify(cell("perf_metric"))}, not a number`);
    const [, test = "", concurrency] = /^(.*?)(?:_con:(\d+))?$/s.exec(cell("test_name")) ?? [];
    const time = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)/.exec(cell("start_timestamp"));
    return {
      line,
      test,
      concurrency: concurrency === undefined ? undefined : Number(concurrency),
      type: cell("metric_type"),
      metric: perfMetricOf(cell("metric_type")),
      value,
      startedAt: (time && new Date(`${time[1]}T${time[2]}Z`).toJSON()) ?? undefined,
      state: cell("state").toLowerCase() || "valid",
    };
  });
}

async function recordsOf(path: string): Promise<{ record: string[]; info: { lines: number } }[]> {
  const text = readTextFile(path, MOST_MEBIBYTES);
  const { parse } = await import("csv-parse/sync");
  try {
    const tolerant = { bom: true, trim: true, relax_column_count: true, skip_records_with_empty_values: true };
    return parse(text, { ...tolerant, record_delimiter: ["\r\n", "\n", "\r"], info: true }) as never;
  } catch (error) {
    throw new InputError(`${path} is not valid CSV: ${messageOf(error)}`);
  }
}
