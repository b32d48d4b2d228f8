import { InputError } from "../support/errors.ts";
import { readTextFile } from "../support/text-file.ts";
import { numbersOf } from "./series/cells.ts";
import type { Row } from "./series/rows.ts";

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
  const text = readTextFile(path, MOST_MEBIBYTES);
  // Every run writes such a file, and few read one.
  const { rowsOf } = await import("./series/rows.ts");
  try {
    return perfRowsOf(rowsOf(text));
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${path}: ${error.message}`) : error;
  }
}

function perfRowsOf({ rows: all, delimiter }: { rows: Row[]; delimiter: string }): PerfRow[] {
  const namesOf = ({ cells }: Row): string[] => cells.map((cell) => cell.toLowerCase());
  const isHeader = (row: Row): boolean => NEEDED.every((name) => namesOf(row).includes(name));
  const header = all.find(isHeader);
  if (!header) throw new InputError(`expected TensorRT-LLM's results, with the columns ${NEEDED.join(", ")}`);
  const columns = namesOf(header);
  // Files that were joined end to end repeat the header.
  const rows = all.filter((row) => row.line > header.line && !isHeader(row));
  if (rows.length === 0) throw new InputError("the file has no rows");
  const cellOf = ({ cells }: Row, name: (typeof PERF_COLUMNS)[number]): string => cells[columns.indexOf(name)] ?? "";
  for (const { cells, line } of rows) {
    if (cells.length === columns.length) continue;
    throw new InputError(`line ${line}: expected ${columns.length} cells, got ${cells.length}`);
  }
  const written = rows.map((row) => ({ text: cellOf(row, "perf_metric"), line: row.line }));
  const values = numbersOf("perf_metric", written, delimiter === ",");

  return rows.map((row, index) => {
    const [line, value, type] = [row.line, values[index], cellOf(row, "metric_type")];
    const empty = NEEDED.find((name) => cellOf(row, name) === "");
    if (empty) throw new InputError(`line ${line}: ${empty} is empty`);
    if (value === undefined) throw new InputError(`line ${line}: perf_metric is ${written[index]?.text}, not a number`);
    const [, test = "", concurrency] = /^(.*?)(?:_con:(\d+))?$/s.exec(cellOf(row, "test_name")) ?? [];
    const time = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)/.exec(cellOf(row, "start_timestamp"));
    return {
      line,
      test,
      concurrency: concurrency === undefined ? undefined : Number(concurrency),
      type,
      metric: perfMetricOf(type),
      value,
      startedAt: (time && new Date(`${time[1]}T${time[2]}Z`).toJSON()) ?? undefined,
      state: cellOf(row, "state").toLowerCase() || "valid",
    };
  });
}
