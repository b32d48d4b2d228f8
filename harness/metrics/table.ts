export interface MetricInfo {
  unit: string;
  better: "higher" | "lower" | "neither";
  description: string;
}

type Row = [unit: string, better: MetricInfo["better"], description: string];

const SCALARS: Record<string, Row> = {
  request_throughput: ["req/s", "higher", "Completed requests per second"],
  output_throughput: ["tok/s", "higher", "Output tokens per second"],
  total_throughput: ["tok/s", "higher", "Input and output tokens per second"],
  goodput: ["req/s", "higher", "Requests per second that met the client's latency limits"],
  requested: ["requests", "neither", "Requests that the client was told to send"],
  completed: ["requests", "higher", "Requests that succeeded"],
  failed: ["requests", "lower", "Requests that failed"],
  duration_s: ["s", "lower", "Length of the measurement"],
  input_tokens: ["tokens", "neither", "Input tokens of all completed requests"],
  output_tokens: ["tokens", "neither", "Output tokens of all completed requests, reasoning included"],
  accuracy: ["", "higher", "Score, from 0 to 1"],
  accuracy_stderr: ["", "lower", "Standard error of the score"],
  samples: ["questions", "neither", "Questions that were scored"],
  total_throughput_per_gpu: ["tok/s/GPU", "higher", "Total throughput over all workers' GPUs"],
  output_throughput_per_gpu: ["tok/s/GPU", "higher", "Output throughput over the GPUs that decode"],
  input_throughput_per_gpu: ["tok/s/GPU", "higher", "Input throughput over the GPUs that prefill"],
  tokens_per_user: ["tok/s/user", "higher", "1000 over the median TPOT"],
  error_rate: ["", "lower", "Share of requests that did not succeed, from 0 to 1"],
  mean_input_length: ["tokens", "neither", "Measured input tokens per completed request"],
  mean_output_length: ["tokens", "neither", "Measured output tokens per completed request"],
  tokens_per_joule: ["tok/J", "higher", "Output tokens per joule that the GPUs drew"],
  bandwidth_gb_s: ["GB/s", "higher", "Bandwidth of a transfer, or of DeepEP's best rank"],
  aggregate_bandwidth_gb_s: ["GB/s", "higher", "Bandwidth of all nixlbench's pairs together"],
  rdma_bandwidth_gb_s: ["GB/s", "higher", "DeepEP's bandwidth between NVLink domains"],
  nvl_bandwidth_gb_s: ["GB/s", "higher", "DeepEP's bandwidth within an NVLink domain"],
  latency_us: ["us", "lower", "Time for one block of a transfer, or for DeepEP's kernel"],
  worst_bandwidth_gb_s: ["GB/s", "higher", "The lowest bandwidth of any DeepEP rank"],
  worst_rdma_bandwidth_gb_s: ["GB/s", "higher", "The lowest RDMA bandwidth of any DeepEP rank"],
  worst_nvl_bandwidth_gb_s: ["GB/s", "higher", "The lowest NVLink bandwidth of any DeepEP rank"],
  worst_latency_us: ["us", "lower", "The longest kernel time of any DeepEP rank"],
};

/** Each of these is named with a statistic, as in `ttft_ms.p99`. */
const DISTRIBUTIONS: Record<string, Row> = {
  ttft_ms: ["ms", "lower", "Time to first token"],
  tpot_ms: ["ms", "lower", "Time per output token after the first, one value a request"],
  itl_ms: ["ms", "lower", "Gap between streamed chunks, over all requests"],
  e2e_ms: ["ms", "lower", "Time from sending a request to its last token"],
  step_time_ms: ["ms", "lower", "A decode worker's device time for one step, at its most common batch size"],
  tokens_per_user: ["tok/s/user", "higher", "1000 over the same statistic of TPOT"],
};

const PERCENTILE = /^p(100|[1-9]?\d(\.\d*[1-9])?)$/;

/** The usual names, for suggestions and docs. `metricInfo` also knows every other statistic. */
export const METRIC_NAMES: string[] = [
  ...Object.keys(SCALARS),
  ...Object.keys(DISTRIBUTIONS).flatMap((name) => ["mean", "p50", "p90", "p95", "p99"].map((at) => `${name}.${at}`)),
];

/** Before the key of a row that a run logged, as in `logged.train/loss`. */
export const LOGGED = "logged.";
/** The `step` of the result that has each logged metric's last value. */
export const LAST_STEP = "last";
const LOGGED_LOWER = /(^|[^a-z])(loss|perplexity|ppl|latency)$/i;
const LOGGED_HIGHER = /(^|[^a-z])(accuracy|acc|reward|throughput|mfu|per_s(ec(ond)?)?)$/i;

function loggedInfo(key: string): MetricInfo {
  const better = LOGGED_LOWER.test(key) ? "lower" : LOGGED_HIGHER.test(key) ? "higher" : "neither";
  return metricInfo(key) ?? { unit: "", better, description: "A figure that the run logged" };
}

export function metricInfo(name: string): MetricInfo | undefined {
  if (name.startsWith(LOGGED) && name !== LOGGED) return loggedInfo(name.slice(LOGGED.length));
  if (/^custom\.[\w-]+$/.test(name))
    return { unit: "", better: "neither", description: "A figure of the config's own" };
  const [, base = "", statistic] = /^([^.]*)(?:\.(.*))?$/s.exec(name) ?? [];
  const table = statistic === undefined ? SCALARS : DISTRIBUTIONS;
  const row = Object.hasOwn(table, base) ? table[base] : undefined;
  if (!row || (statistic !== undefined && !hasStatistic(base, statistic))) return undefined;
  const [unit, better, description] = row;
  return { unit, better, description };
}

function hasStatistic(base: string, statistic: string): boolean {
  if (statistic === "mean" || PERCENTILE.test(statistic)) return true;
  return base.endsWith("_ms") && ["min", "max", "std"].includes(statistic);
}
