import { type ConfigMap, isConfigMap } from "../../model/config-value.ts";
import type { Env, SlurmOptions } from "../../model/job.ts";
import type { Profiling, Role, RoleSpec, Serving, TrtllmSource } from "../../model/serving.ts";
import type { Reading, Side } from "./reading.ts";

const SERVER_TIMEOUT_SECONDS = 7200;
const HEALTH_TIMEOUT_SECONDS = 1800;
const PROFILE_RANGES = { ctx: "10-30", gen: "200-250" };
const PROFILER_ENV = { TLLM_PROFILE_RECORD_GC: "1", TLLM_NVTX_DEBUG: "1", NSYS_MPI_STORE_TEAMS_PER_RANK: "1" };
const NO_CONTEXT_ENV = { TRTLLM_DISAGG_BENCHMARK_GEN_ONLY: "1" };

export function readServing(reading: Reading, gpusPerNode: number): Serving {
  const { config, mode, sides } = reading;
  const { environment = {}, hardware, slurm } = config;
  const compact = hardware?.compact_packing ?? false;
  const hasServer = mode !== "ctx_only";
  const timeout = slurm?.timeout ?? SERVER_TIMEOUT_SECONDS;
  const router = (own: ConfigMap | undefined) =>
    (own ?? config.router_config) && reading.secrets.options({ ...config.router_config, ...own });
  const nodes = nodeCounts(reading, gpusPerNode, compact);
  return {
    engine: {
      type: "trtllm",
      publishMetrics: false,
      statisticsDefaults: false,
      packAcrossNodes: compact,
      sequentialNodeStart: 0,
      numaMemoryBind: slurm?.numa_bind ?? false,
      install: readInstall(reading),
    },
    roles: Object.fromEntries(sides.map((side) => [roleOf(reading, side), readRole(reading, side, nodes[side])])),
    placement: {
      spreadWorkers: !compact,
      evenSpread: !compact,
      withoutPrefill: mode === "gen_only_no_context",
      heterogeneous: "off",
      infra: "head",
      frontend: hasServer ? "first_decode" : "head",
      client: "head",
      shareDedicatedNode: true,
    },
    frontend: {
      type: "trtllm-serve",
      args: hasServer ? { server_start_timeout: timeout, request_timeout: timeout } : {},
      env: {
        ...(hasServer && reading.env("environment.server_env_var", environment.server_env_var)),
        ...(mode === "gen_only_no_context" && NO_CONTEXT_ENV),
      },
      contextRouter: router(config.ctx_router_config),
      generationRouter: router(config.gen_router_config),
      serverConfigExtra: reading.secrets.options({
        backend: "pytorch",
        ...sharedKey(reading),
        ...config.server_config_extra,
      }),
    },
    dynamo: { requestPlane: "tcp" },
    discovery: { start: "on-demand" },
    health: {
      timeoutSeconds: environment.server_health_timeout ?? HEALTH_TIMEOUT_SECONDS,
      intervalSeconds: 10,
      fatalPatterns: [],
      skipCompletion: holdsRequests(reading),
    },
    profiling: readProfiling(reading),
    tracing: { detailed: false },
  };
}

function roleOf({ mode }: Reading, side: Side): Role {
  return mode === "ctx_only" ? "agg" : side === "ctx" ? "prefill" : "decode";
}

function nodeCounts(reading: Reading, gpusPerNode: number, compact: boolean): Record<Side, number> {
  const workers = (side: Side) => (reading.sides.includes(side) ? reading.servers(side) : 0);
  const whole = (side: Side) => workers(side) * Math.ceil(reading.ranks(side) / gpusPerNode);
  if (!compact) return { ctx: whole("ctx"), gen: whole("gen") };
  const gpus = (side: Side) => workers(side) * reading.ranks(side);
  const ctx = Math.ceil(gpus("ctx") / gpusPerNode);
  return { ctx, gen: Math.ceil((gpus("ctx") + gpus("gen")) / gpusPerNode) - ctx };
}

/** With no load to fill it, the queue would hold an evaluation's requests for ever. */
function holdsRequests({ mode, sendsLoad }: Reading): boolean {
  return mode === "gen_only" && sendsLoad;
}

function readRole(reading: Reading, side: Side, nodes: number): RoleSpec {
  const { config, mode } = reading;
  const { environment = {} } = config;
  const env: Env = {
    ...reading.env("environment.worker_env_var", environment.worker_env_var),
    ...reading.env(`environment.${side}_worker_env_var`, environment[`${side}_worker_env_var`]),
    ...(config.profiling?.nsys_on && PROFILER_ENV),
    ...(mode === "gen_only_no_context" && NO_CONTEXT_ENV),
    ...(side === "gen" && mode === "gen_only" && { TRTLLM_DISABLE_KV_CACHE_TRANSFER_OVERLAP: "1" }),
    ...(side === "gen" && holdsRequests(reading) && { TLLM_BENCHMARK_REQ_QUEUES_SIZE: String(queueSize(reading)) }),
  };
  return {
    nodes,
    workers: reading.servers(side),
    gpus: reading.ranks(side),
    env,
    args: engineOptions(reading, side),
    preamble: preambleOf(env),
    srunOptions: enrootExports(env),
  };
}

/** Enroot reads its variables before the container starts, so srun must carry them. */
function enrootExports(env: Env): SlurmOptions {
  const pairs = Object.entries(env).flatMap(([name, value]) =>
    name.startsWith("ENROOT_") && typeof value === "string" && !value.includes(",") ? `${name}=${value}` : [],
  );
  return pairs.length > 0 ? { export: ["ALL", ...pairs].join(",") } : {};
}

/** A worker starts once it has this many requests, so it must be sent that many and have room for them. */
function queueSize(reading: Reading): number {
  const [first = 1] = reading.concurrencies;
  const isTotal = reading.isPerfSanity || reading.config.benchmark?.use_aiperf;
  const share = isTotal ? Math.floor(first / reading.servers("gen")) : first;
  const room = (reading.engineCount("gen", "max_batch_size") ?? Infinity) * reading.dataParallelRanks("gen");
  return Math.max(1, Math.min(share, room));
}

/** An image sets these variables itself, so they can only be changed from inside it. */
function preambleOf(env: Env): string {
  const transports = env.TRTLLM_WORKER_UCX_TLS ? 'export UCX_TLS="$TRTLLM_WORKER_UCX_TLS"' : "unset UCX_TLS";
  const paths = ["PATH", "PYTHONPATH"].filter((name) => env[`TRTLLM_${name}_PREPEND`]);
  return [
    ...(env.UCX_TLS ? [] : [transports]),
    ...paths.map((name) => `export ${name}="$TRTLLM_${name}_PREPEND\${${name}:+:$${name}}"`),
  ].join("; ");
}

function engineOptions(reading: Reading, side: Side): ConfigMap {
  const { worker_config } = reading.config;
  const options: ConfigMap = { ...(reading.mode !== "ctx_only" && sharedKey(reading)), ...worker_config?.[side] };
  if (reading.mode === "ctx_only") delete options.cache_transceiver_config;
  const slots = side === "gen" && worker_config?.eplb_num_slots;
  if (slots && reading.engineOption(side, "moe_config", "load_balancer") === undefined) {
    const moe = isConfigMap(options.moe_config) ? options.moe_config : {};
    options.moe_config = { ...moe, load_balancer: { num_slots: slots, layer_updates_per_iter: 1 } };
  }
  const balancer = reading.engineOption(side, "moe_config", "load_balancer");
  if (typeof balancer === "string") reading.file(`worker_config.${side}.moe_config.load_balancer`, balancer);
  const connector = reading.engineOption(side, "kv_connector_config", "connector");
  if (connector === "mooncake-store" && !reading.engineOption(side, "kv_connector_config", "mooncake_store", "pool")) {
    const message = "a Mooncake pool of the job's own is not supported: name a running one in mooncake_store.pool";
    reading.findings.error(`worker_config.${side}.kv_connector_config`, message);
  }
  return reading.secrets.options(options);
}

function sharedKey({ config: { internal_request_auth_key } }: Reading): ConfigMap {
  return internal_request_auth_key ? { internal_request_auth_key } : {};
}

function readInstall(reading: Reading): TrtllmSource | undefined {
  const { trtllm_wheel_path, trtllm_repo, build_wheel, cuda_architectures } = reading.config.environment ?? {};
  if (trtllm_wheel_path) {
    const path = reading.file("environment.trtllm_wheel_path", trtllm_wheel_path, "set TRTLLM_WHEEL_PATH");
    return { kind: "wheel", path };
  }
  if (!trtllm_repo) return undefined;
  if (reading.isFilled("environment.trtllm_repo", trtllm_repo)) reading.folders.push(trtllm_repo);
  return { kind: "source", path: trtllm_repo, build: build_wheel ?? false, cudaArchitectures: cuda_architectures };
}

function readProfiling(reading: Reading): Profiling | undefined {
  const { profiling } = reading.config;
  if (!profiling?.nsys_on) return undefined;
  const steps = reading.sides.map((side) => {
    const [start, stop] = (profiling[`${side}_profile_range`] ?? PROFILE_RANGES[side]).split("-").map(Number);
    return [roleOf(reading, side), { start, stop }];
  });
  return { type: "nsys", steps: Object.fromEntries(steps), benchmarkDurationSeconds: 0, extraNsysArgs: [] };
}
