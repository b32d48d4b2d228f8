import { IncompleteResultError } from "../errors.ts";
import type { JsonFormat, JsonObject } from "../format.ts";
import { dig, isObject, loadPoint, measured } from "../values.ts";
import { demandSummary, metricOfKey, metricsOfRows, type Row } from "./aiperf-metrics.ts";
import { isWarmupPhase } from "./aiperf-phases.ts";

/** `profile_export_aiperf.json`, and genai-perf's export, whose shape it keeps. */
export const aiperfJson: JsonFormat = {
  signature:
    /"(?:request_throughput|request_latency|request_count|ttft)"\s*:\s*\{\s*"(?:unit|tag|avg)"|^\s*\{\s*"schema_version"[^{[]*"aiperf_version"[^{[]*$/,
  read(file) {
    const rows = rowsOf(isObject(file.records) ? file.records : file);
    const isAiperf = "was_cancelled" in file || "aiperf_version" in file || "error_summary" in file;
    if (rows.length === 0 && !("was_cancelled" in file && "input_config" in file)) return undefined;
    if (file.was_cancelled === true) throw new IncompleteResultError("aiperf was cancelled before the run's end");
    if (file.is_complete === false) {
      throw new IncompleteResultError(
        `aiperf marks the run as incomplete: ${file.incomplete_reason ?? "no reason given"}`,
      );
    }
    const load = loadOf(file.input_config);
    const hadNoErrors = Array.isArray(file.error_summary) && file.error_summary.length === 0;
    const metrics = {
      ...measured({ requested: load.requested, failed: hadNoErrors ? 0 : undefined }),
      ...metricsOfRows(rows),
    };
    const tool = isAiperf ? "aiperf" : "genai-perf";
    demandSummary(`the ${tool} export`, metrics);
    return { format: `${tool}-json`, results: [{ point: loadPoint(load.concurrency, load.rate), metrics }] };
  },
};

function rowsOf(records: JsonObject): Row[] {
  return Object.entries(records).flatMap(([key, values]) => {
    const metric = metricOfKey(key);
    return metric && isObject(values) && "avg" in values ? { metric, unit: String(values.unit ?? ""), values } : [];
  });
}

function loadOf(config: unknown): { concurrency?: unknown; rate?: unknown; requested?: unknown } {
  const phases = dig(config, "phases");
  if (!Array.isArray(phases)) {
    const load = dig(config, "loadgen") ?? dig(config, "perf_analyzer", "stimulus") ?? config;
    return { concurrency: dig(load, "concurrency"), rate: dig(load, "request_rate") };
  }
  const [phase, ...others] = phases.filter(isObject).filter((each) => !isWarmupPhase(each));
  if (!phase) return {};
  const shared = (key: string): unknown =>
    others.every((other) => other[key] === phase[key]) ? phase[key] : undefined;
  // A phase ends at the first of its limits, and a trace when it runs out.
  const endsByCount = others.length === 0 && !phase.duration && !phase.sessions && phase.type !== "fixed_schedule";
  return {
    concurrency: shared("concurrency"),
    rate: shared("rate"),
    requested: endsByCount ? phase.requests : undefined,
  };
}
