import { isAbsolute } from "node:path";
import type { Workload } from "../../model/workload.ts";
import { readPatterns } from "./patterns.ts";
import type { Reading } from "./reading.ts";

type Bench = Workload<"trtllm-client">;

export function readLoad(reading: Reading): Workload {
  if (!reading.sendsLoad) return { type: "manual" };
  const { config, mode, isPerfSanity } = reading;
  const { benchmark = {}, environment } = config;
  const tool = benchmark.use_aiperf ? "aiperf" : benchmark.use_nv_sa_benchmark ? "sa-bench" : "trtllm";
  const factor = tool === "aiperf" || isPerfSanity ? 1 : reading.servers("gen");
  const checkout = tool === "sa-bench" ? benchmark.sa_bench_dir : undefined;
  if (checkout) reading.folders.push(checkout);
  return {
    type: "trtllm-client",
    tool,
    ...reading.lengths,
    concurrencies: reading.concurrencies.map((each) => each * factor),
    num_prompts_mult: isPerfSanity && mode === "gen_only" ? 1 : (benchmark.multi_round ?? 1),
    random_range_ratio: benchmark.benchmark_ratio ?? 0,
    warmup_requests: mode === "e2e" ? 2 * connectionEnds(reading, "ctx") * connectionEnds(reading, "gen") : 0,
    step_times: logsStepTimes(reading),
    dataset_path: readDataset(reading, tool),
    package: checkout,
    env: {
      ...reading.env("environment.client_env_var", environment?.client_env_var),
      ...reading.env("benchmark.env_var", benchmark.env_var),
    },
    ...readPatterns(reading),
  };
}

/** The metrics that are judged against history. The wait for the KV cache decides a gen-only run's throughput. */
export function headlinesOf({ mode }: Reading, load: Workload): string[] {
  if (load.type !== "trtllm-client") return [];
  if (load.step_times) return ["step_time_ms.mean", "step_time_ms.p50"];
  if (mode === "ctx_only") return ["total_throughput", "ttft_ms.p50"];
  return ["output_throughput", "ttft_ms.p50", "tpot_ms.p50", "e2e_ms.p50"];
}

function connectionEnds(reading: Reading, side: "ctx" | "gen"): number {
  return reading.servers(side) * reading.dataParallelRanks(side);
}

function logsStepTimes(reading: Reading): boolean {
  if (!reading.mode.startsWith("gen_only")) return false;
  if (reading.engineOption("gen", "print_iter_log") === true) return true;
  reading.findings.warn("worker_config.gen.print_iter_log", `is not true, so ${reading.mode} measures no step time`);
  return false;
}

/** Without one, the prompts are random. */
function readDataset(reading: Reading, tool: Bench["tool"]): string | undefined {
  const { benchmark, environment, metadata } = reading.config;
  if (tool === "sa-bench" || reading.mode === "ctx_only") return undefined;
  const key = benchmark?.dataset_file || !environment?.dataset_file ? "benchmark" : "environment";
  const path = reading.config[key]?.dataset_file || metadata?.dataset_file;
  if (!path) return undefined;
  if (reading.isPerfSanity && path === "<dataset_file>" && !metadata?.dataset_file) {
    reading.findings.warn(`${key}.dataset_file`, "names no file, so the prompts are random");
    return undefined;
  }
  const remedy = metadata?.dataset_file || !path.startsWith("<") ? "set DATASET_DIR" : "give the prompts' path";
  return reading.file(
    `${key}.dataset_file`,
    isAbsolute(path) || path[0] === "<" ? path : `<dataset_dir>/${path}`,
    remedy,
  );
}
