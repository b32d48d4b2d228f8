import { reportFailures } from "../common/failures.ts";
import { clientLimit } from "./limits.ts";
import type { Options } from "./options.ts";
import type { Success } from "./request.ts";
import type { Tally } from "./share.ts";
import { summarize, summarizeHistograms } from "./statistics.ts";

type ResultFile = Record<string, string | number | boolean>;

/** sa-bench's result file, without its per-request arrays. A latency with no sample is left out. */
export function resultOf(options: Options, tallies: Tally[]): ResultFile {
  const outcomes = tallies.flatMap((tally) => tally.outcomes);
  const successes = outcomes.filter((outcome): outcome is Success => !("error" in outcome));
  const duration = Math.max(...tallies.map((tally) => tally.durationMs)) / 1000;
  const inputTokens = successes.reduce((sum, each) => sum + each.inputTokens, 0);
  const outputTokens = successes.reduce((sum, each) => sum + each.outputTokens, 0);
  const latencies = {
    ttft: summarize(successes.map((each) => each.ttftMs)),
    tpot: summarize(
      successes
        .filter((each) => each.outputTokens > 1)
        .map((each) => (each.e2eMs - each.ttftMs) / (each.outputTokens - 1)),
    ),
    itl: summarizeHistograms(tallies.map((tally) => tally.gaps)),
    e2el: summarize(successes.map((each) => each.e2eMs)),
  };
  const limit = clientLimit({ streams: Math.min(options.concurrency, options.requests), tallies, ...latencies });
  return {
    client: "disagg",
    date: new Date().toISOString().replace(/[-:]/g, "").replace("T", "-").slice(0, 15),
    backend: "openai",
    model_id: options.model,
    num_prompts: options.requests,
    request_rate: Number.isFinite(options.rate) ? options.rate : "inf",
    max_concurrency: options.concurrency,
    reuse_http_connections: options.reuseConnections,
    duration,
    completed: successes.length,
    failed: outcomes.length - successes.length,
    total_input_tokens: inputTokens,
    total_output_tokens: outputTokens,
    request_throughput: successes.length / duration,
    output_throughput: outputTokens / duration,
    total_token_throughput: (inputTokens + outputTokens) / duration,
    ...Object.fromEntries(
      Object.entries(latencies).flatMap(([name, summary]) =>
        Object.entries(summary ?? {}).map(([statistic, value]) => [`${statistic}_${name}_ms`, value]),
      ),
    ),
    output_tokens_estimated: successes.some((each) => each.estimated),
    client_threads: tallies.length,
    client_lag_p99_ms: Math.max(...tallies.map((tally) => tally.lag.p99Ms)),
    client_lag_mean_ms: Math.max(...tallies.map((tally) => tally.lag.meanMs)),
    client_utilization: Math.max(...tallies.map((tally) => tally.lag.utilization)),
    client_limited: limit !== undefined,
    ...(limit && { client_limit: limit }),
  };
}

export function printResult(result: ResultFile, tallies: Tally[]): void {
  const figure = (key: string): string => (typeof result[key] === "number" ? result[key].toFixed(2) : "none");
  console.log(
    `${result.completed} of ${result.num_prompts} requests completed in ${figure("duration")} s: ` +
      `${figure("output_throughput")} output tokens/s, ` +
      `median TTFT ${figure("median_ttft_ms")} ms, median TPOT ${figure("median_tpot_ms")} ms`,
  );
  reportFailures(tallies.flatMap((tally) => tally.outcomes.flatMap((each) => ("error" in each ? each.error : []))));
  if (result.output_tokens_estimated) console.log("Warning: the server sent no usage, so a chunk counts as one token");
  if (result.client_limited) console.log(`Warning: the client limited this run, as ${result.client_limit}`);
}
