import type { Report } from "../backends/contract.ts";
import type { Text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { didYouMean } from "../support/nearest.ts";
import { type Flags, flagsFromConfig, flagWords } from "./flags.ts";

type Kvbench = Workload<"nixl-kvbench">;

/** These move data between two processes; the others, between one process and storage. */
const NETWORK_BACKENDS = ["UCX", "GPUNETIO", "Mooncake"];
const BACKENDS = [...NETWORK_BACKENDS, "GDS", "GDS_MT", "POSIX", "HF3FS", "OBJ"];
/** KVBench's only flags that take no value. Its other booleans take `true` or `false`. */
const BARE_FLAGS = ["check_consistency", "enable_pt", "recreate_xfer"];
const FROM_THE_MODEL = ["start_block_size", "max_block_size", "start_batch_size", "max_batch_size"];
const DEFAULT_BUFFER_BYTES = 8 * 2 ** 30;

export function kvbenchCommand(bench: Kvbench, etcdUrl: Text, report: Report): Text[] {
  const { backend, command = "profile", kvbench_args: args = {} } = bench;
  if (command !== "profile") report.error("benchmark.command", "nixl-kvbench has one command: profile");
  if (!isAmong(BACKENDS, backend)) {
    const message = `${backend} is none of the backends that KVBench is known to take: ${BACKENDS.join(", ")}.`;
    report.warn("benchmark.backend", message + didYouMean(backend, BACKENDS));
  }
  const flags: Flags = {
    backend,
    model: bench.model,
    model_config: bench.model_cfg,
    // KVBench's own default is `file`, which these backends reject.
    source: usesNetwork(bench) ? "memory" : undefined,
    filepath: bench.filepath,
    total_buffer_size: bench.total_buffer_size && bufferBytes(bench),
    device_list: bench.device_list,
    ...flagsFromConfig(Object.fromEntries(Object.entries(args).map(([name, value]) => [name, spelt(name, value)]))),
    etcd_endpoints: etcdUrl,
  };
  const missing = [...(flags.model ? [] : ["model"]), ...(flags.model_config ? [] : ["model_cfg"])];
  if (missing[0]) {
    const message = `without ${missing.join(" and ")}, KVBench measures nothing and the test will fail`;
    report.warn(`benchmark.${missing[0]}`, message);
  }
  checkArguments(bench, report);
  return [bench.python_executable, bench.kvbench_script, command, ...flagWords(flags)];
}

/** Each rank's node. */
export function rankNodes(bench: Kvbench, nodes: number, report: Report): number[] {
  if (!usesNetwork(bench)) {
    if (nodes > 1) report.warn("resources.nodes", `${bench.backend} runs one rank, so only the first node is used`);
    return [0];
  }
  const ranks = nodes === 1 ? [0, 0] : Array.from({ length: nodes }, (_, node) => node);
  const { mode, num_initiator_dev = 1, num_target_dev = 1 } = bench.kvbench_args ?? {};
  const awaited = mode === "MG" ? 2 : Number(num_initiator_dev) + Number(num_target_dev);
  if (awaited !== ranks.length) {
    const rule = "num_initiator_dev + num_target_dev, or 2 in mode MG";
    report.warn("resources.nodes", `${ranks.length} ranks are started, but nixlbench expects ${awaited}: ${rule}`);
  }
  return ranks;
}

export function bufferBytes({ total_buffer_size: size }: Kvbench): number {
  if (size === undefined) return DEFAULT_BUFFER_BYTES;
  const power = ["kb", "mb", "gb"].indexOf(size.slice(-2).toLowerCase()) + 1;
  return Number.parseInt(size, 10) * 1024 ** power;
}

function checkArguments(bench: Kvbench, report: Report): void {
  const args = bench.kvbench_args ?? {};
  const noEffect = (name: string, why: string): void => {
    if (name in args) report.warn(`benchmark.kvbench_args.${name}`, `has no effect: ${why}`);
  };
  for (const name of FROM_THE_MODEL) noEffect(name, "KVBench takes it from the model");
  noEffect("etcd_endpoints", "the job starts its own etcd");
  if (!usesNetwork(bench)) noEffect("op_type", "for a storage backend, KVBench takes it from source");
  for (const end of ["source", "destination"]) {
    if (!usesNetwork(bench) || args[end] !== "file") continue;
    report.error(`benchmark.kvbench_args.${end}`, `${bench.backend} moves no file: use memory or gpu`);
  }
}

function spelt(name: string, value: unknown): unknown {
  if (!BARE_FLAGS.includes(name)) return typeof value === "boolean" ? String(value) : value;
  return value !== null && !/^(0|false)$/i.test(String(value));
}

function usesNetwork({ backend }: Kvbench): boolean {
  return isAmong(NETWORK_BACKENDS, backend);
}

function isAmong(backends: string[], backend: string): boolean {
  return backends.some((each) => each.toLowerCase() === backend.toLowerCase());
}
