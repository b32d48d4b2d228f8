import type { Reading } from "./reading.ts";

/** What TensorRT-LLM's harness checks before it submits, and what it takes for granted. */
export function checkRules(reading: Reading): void {
  const { config, findings, sides } = reading;
  for (const side of sides) {
    if (!config.worker_config?.[side]) findings.error(`worker_config.${side}`, "is required: the engine's options");
    if (reading.servers(side) < 1) findings.error(`hardware.num_${side}_servers`, "expected 1 or more");
  }
  if (!config.hardware?.gpus_per_node) findings.error("hardware.gpus_per_node", "is required");
  if (sides.includes("gen")) checkDraftTokens(reading);
  if (reading.sendsLoad) checkLoad(reading);
}

function checkDraftTokens(reading: Reading): void {
  const drafts = reading.engineCount("gen", "speculative_config", "num_nextn_predict_layers") ?? 0;
  const [batch, tokens] = ["max_batch_size", "max_num_tokens"].map((key) => reading.engineCount("gen", key));
  if (drafts === 0 || batch === undefined || tokens === undefined || tokens >= batch * (drafts + 1)) return;
  const needed = `max_batch_size ${batch} with ${drafts} MTP layers needs ${batch * (drafts + 1)}`;
  refuse(reading, "worker_config.gen.max_num_tokens", `is ${tokens}, but ${needed}`);
}

function checkLoad(reading: Reading): void {
  const { config, findings, sides, mode, concurrencies } = reading;
  const { streaming, use_aiperf, use_nv_sa_benchmark, benchmark_client } = config.benchmark ?? {};
  if (streaming === false) findings.error("benchmark.streaming", "must be true: only a stream has a first token");
  if (benchmark_client) findings.error("benchmark.benchmark_client", `${benchmark_client} is not supported`);
  if (mode === "gen_only" && use_nv_sa_benchmark && !use_aiperf) {
    refuse(reading, "benchmark.use_nv_sa_benchmark", "sa-bench does not suit gen_only, which holds its test request");
  }

  const { isl, osl } = reading.lengths;
  for (const side of sides) {
    const longest = reading.engineCount(side, "max_seq_len");
    const [needed, what] = side === "ctx" ? [isl, "input_length"] : [isl + osl, "input_length + output_length"];
    if (longest === undefined || longest > needed) continue;
    refuse(reading, `worker_config.${side}.max_seq_len`, `is ${longest}, but must be over ${what}, ${needed}`);
  }

  if (concurrencies.length === 0) findings.error("benchmark.concurrency_list", "is required");
  const batch = sides.includes("gen") ? reading.engineCount("gen", "max_batch_size") : undefined;
  const room = (batch ?? Infinity) * reading.dataParallelRanks("gen");
  const over = concurrencies.filter((each) => each > room * (reading.isPerfSanity ? reading.servers("gen") : 1));
  if (over.length > 0) {
    const message = `${over.join(", ")} is more than the ${room} requests that a gen server holds, so some will queue`;
    findings.warn("benchmark.concurrency_list", message);
  }
}

/** The successor has no such rule. */
function refuse({ findings, isPerfSanity }: Reading, key: string, message: string): void {
  findings[isPerfSanity ? "warn" : "error"](key, message);
}
