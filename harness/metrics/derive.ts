import type { Result } from "./result.ts";
import { metricInfo } from "./table.ts";

export interface WorkerGpus {
  prefill: number;
  decode: number;
  agg: number;
}

/** Adds what follows from a result's own figures, as InferenceX defines it. A figure that the result states is kept. */
export function withDerived(result: Result, gpus: WorkerGpus): Result {
  const { total_throughput: total, output_throughput: output, completed } = result.metrics;
  const input = total === undefined || output === undefined ? undefined : total - output;
  const allGpus = gpus.prefill + gpus.decode + gpus.agg;
  const derived: Record<string, number | undefined> = {
    total_throughput_per_gpu: ratio(total, allGpus),
    output_throughput_per_gpu: ratio(output, gpus.decode + gpus.agg || allGpus),
    input_throughput_per_gpu: ratio(input, gpus.prefill + gpus.agg || allGpus),
    tokens_per_user: ratio(1000, result.metrics["tpot_ms.p50"]),
    error_rate: errorRate(result.metrics),
    mean_input_length: ratio(result.metrics.input_tokens, completed),
    mean_output_length: ratio(result.metrics.output_tokens, completed),
  };
  for (const [name, value] of Object.entries(result.metrics)) {
    const perUser = name.replace(/^tpot_ms\./, "tokens_per_user.");
    if (perUser !== name && metricInfo(perUser)) derived[perUser] = ratio(1000, value);
  }
  const metrics = { ...result.metrics };
  for (const [name, value] of Object.entries(derived)) if (value !== undefined) metrics[name] ??= value;
  return { ...result, metrics };
}

/** Clients write 0 for what they did not measure, so a zero on either side gives nothing. */
function ratio(amount: number | undefined, over: number | undefined): number | undefined {
  if (amount === undefined || over === undefined || over <= 0) return undefined;
  const value = amount / over;
  return value > 0 && Number.isFinite(value) ? value : undefined;
}

function errorRate({ requested, completed, failed }: Result["metrics"]): number | undefined {
  if (failed === undefined && (requested === undefined || completed === undefined)) return undefined;
  // When every request fails, aiperf states the failures alone.
  const succeeded = completed ?? Math.max(0, (requested ?? 0) - (failed ?? 0));
  const sent = Math.max(requested ?? 0, succeeded + (failed ?? 0));
  return sent > 0 && Number.isFinite(sent) ? (sent - succeeded) / sent : undefined;
}
