import type { JsonFormat } from "../format.ts";
import { demand, loadPoint, measured, numberOf, statisticOf } from "../values.ts";

const TELLTALES = [
  "num_prompts",
  "completed",
  "total_input_tokens",
  "total_output_tokens",
  "request_throughput",
  "output_throughput",
  "mean_ttft_ms",
  "median_ttft_ms",
];

/** sa-bench and the clients of vLLM, TensorRT-LLM and SGLang, which all descend from one script. */
export const servingJson: JsonFormat = {
  signature:
    /"(?:num_prompts|tokenizer_id|total_input_tokens|request_rate|output_throughput|completed|ttfts|itls|input_lens|generated_texts)"\s*:|^\s*\{\s*"date"\s*:\s*"\d{8}-/,
  read(run) {
    const figures = TELLTALES.filter((key) => numberOf(run[key]) !== undefined).length;
    if (figures < ("completed" in run ? 2 : 4)) return undefined;
    const metrics = measured({
      request_throughput: run.request_throughput,
      output_throughput: run.output_throughput,
      total_throughput: run.total_token_throughput ?? run.total_throughput,
      goodput: run.request_goodput ?? run["request_goodput:"],
      requested: run.num_prompts,
      completed: run.completed ?? run.successful_requests,
      failed: run.failed,
      duration_s: run.duration,
      input_tokens: run.total_input_tokens,
      output_tokens: run.total_output_tokens,
    });
    for (const [key, value] of Object.entries(run)) {
      const [, word = "", latency = "", unit] = /^([^_]+)_(ttft|tpot|itl|e2el|e2e_latency)(_ms)?$/.exec(key) ?? [];
      const statistic = statisticOf(word);
      const name = latency.startsWith("e2e") ? "e2e" : latency;
      const number = numberOf(value);
      // InferenceX writes seconds, and no unit.
      if (!statistic || number === undefined || (!unit && `${key}_ms` in run)) continue;
      metrics[`${name}_ms.${statistic}`] = unit ? number : number * 1000;
    }
    // A run against an embedding endpoint has no output at all.
    const generates = "total_output_tokens" in run || "output_throughput" in run;
    const rate = generates ? "output_throughput" : "request_throughput";
    demand("the serving result", metrics, { completed: "completed", [rate]: rate });
    const why = typeof run.client_limit === "string" ? run.client_limit : "it could not keep up";
    const isSglang = "total_output_tokens_retokenized" in run || "median_e2e_latency_ms" in run;
    return {
      format: isSglang ? "sglang-jsonl" : "sa-bench-json",
      results: [{ point: loadPoint(run.max_concurrency, run.request_rate), metrics }],
      clientLimit: run.client_limited === true ? `the built-in client limited the run, as ${why}` : undefined,
    };
  },
};
