import { ROLES, type Role } from "../../model/serving.ts";
import { SIMULATOR_DEFAULTS, type SimulatorSettings } from "../../model/workload.ts";
import {
  anything,
  choice,
  count,
  either,
  type Field,
  flag,
  freeMap,
  integer,
  line,
  lineMap,
  nothing,
  number,
  positive,
  prose,
  section,
  textMap,
  words,
} from "../fields.ts";

const engineType = choice(
  ["sglang", "trtllm", "vllm", "mocker", "simulator", "none"],
  "`mocker` is Dynamo's and `simulator` is built in; neither needs a GPU. `none` starts no server.",
  { default: "sglang", unsupportedValues: ["atom", "tilert", "tokenspeed"] },
);

const simulated = (name: keyof SimulatorSettings, description: string, more?: Field) =>
  number(`Simulator: ${description}`, { minimum: 0, default: SIMULATOR_DEFAULTS[name], ...more });

/** The engine-wide keys, by the engine that reads them. */
export const ENGINE_KEYS = {
  sglang: { gpu_type: line("SGLang: the GPU type.", { noEffect: "use resources.gpu_type" }) },
  trtllm: {
    served_model_name: line("TensorRT-LLM: the name that clients ask for. The model's folder name if absent."),
    publish_metrics: flag("TensorRT-LLM: pass `--publish-metrics` under Dynamo. On by default in schema 2."),
    publish_events_and_metrics: flag("TensorRT-LLM: publish KV events too. Follows `observability.enabled` if absent."),
    sequential_node_start: either(
      [integer(""), flag("")],
      "TensorRT-LLM: how many of a node's workers start at a time; 0 is all, and `true` is 1.",
      {
        default: 0,
      },
    ),
    numa_memory_bind: flag(
      "TensorRT-LLM: run under `numactl -m 0,1`. If absent: prefill and decode on GB200, GB300 and `vrnvl72`.",
      {
        unsupportedValues: ["local"],
      },
    ),
    numa_cpu_bind: flag("TensorRT-LLM: pin each rank to its GPU's CPUs.", {
      default: false,
      noEffect: "ranks are not pinned; use srun_options.cpu-bind",
    }),
  },
  vllm: {
    connector: either([prose(""), nothing], "vLLM: `nixl`, `lmcache`, `kvbm`, JSON, or `none`.", {
      default: "nixl",
    }),
    set_visible_devices: flag("vLLM: choose GPUs with `CUDA_VISIBLE_DEVICES`, not `--device-ids`.", { default: false }),
    allow_prefill_decode_colocation: flag("vLLM: put both roles on one node if they fit.", { default: false }),
    allow_prefill_decode_colocation_across_nodes: flag(
      "vLLM: with colocation, pack both roles onto the fewest nodes.",
      {
        default: false,
      },
    ),
    dp_launch_mode: choice(["per_node", "per_gpu"], "vLLM: how data-parallel ranks start.", { default: "per_node" }),
    vllm_serve_binary: line("vLLM: the program behind `vllm serve`.", { default: "vllm" }),
    failover: anything("vLLM: standby engines.", { unsupported: "failover to standby engines" }),
  },
  mocker: {
    engine_type: line("Mocker: the engine that it imitates.", { default: "vllm" }),
    speedup_ratio: number("Mocker: how many times faster than life it runs.", { minimum: 0, default: 100 }),
    decode_speedup_ratio: positive("Mocker: a further factor for decode.", { default: 1 }),
    num_gpu_blocks_override: count("Mocker: blocks in the KV cache.", { default: 16_384 }),
    max_num_seqs: count("Mocker: sequences in a step.", { default: 256 }),
    max_num_batched_tokens: count("Mocker: tokens in a step.", { default: 8192 }),
    block_size: count("Mocker: tokens in a block."),
    data_parallel_size: count("Mocker: data-parallel ranks.", { default: 1 }),
    num_workers: count("Mocker: engines in each process.", { default: 1 }),
    startup_time: number("Mocker: seconds of pretended loading.", { minimum: 0 }),
    kv_transfer_bandwidth: number("Mocker: the speed of the KV hand-off.", { minimum: 0 }),
    kv_cache_dtype: line("Mocker: the KV cache's data type."),
    enable_prefix_caching: flag("Mocker: imitate prefix caching.", { default: true }),
    enable_chunked_prefill: flag("Mocker: imitate chunked prefill.", { default: true }),
    preemption_mode: line("Mocker: which request is preempted."),
  },
  simulator: {
    prefill_ms: simulated("prefill_ms", "the fixed cost of a prefill."),
    prefill_ms_per_token: simulated("prefill_ms_per_token", "prefill time for each prompt token."),
    kv_transfer_ms_per_token: simulated("kv_transfer_ms_per_token", "hand-off time for each prompt token."),
    decode_ms: simulated("decode_ms", "the fixed cost of each output token."),
    decode_ms_per_request: simulated("decode_ms_per_request", "added to that for each running request."),
    max_running_requests: simulated("max_running_requests", "further requests wait.", { type: "integer", minimum: 1 }),
    stream_interval: simulated("stream_interval", "tokens in a streamed chunk.", { type: "integer", minimum: 1 }),
    kv_corruption: simulated("kv_corruption", "the share of hand-offs that are damaged.", { maximum: 1 }),
    error_rate: simulated("error_rate", "the share of requests that fail.", { maximum: 1 }),
    startup_ms: simulated("startup_ms", "how long a worker takes to become healthy."),
  },
  none: {},
};

const engineWide = {
  type: engineType,
  ...ENGINE_KEYS.sglang,
  ...ENGINE_KEYS.trtllm,
  ...ENGINE_KEYS.vllm,
  ...ENGINE_KEYS.mocker,
  ...ENGINE_KEYS.simulator,
};

const engineSettings = section("", engineWide);
export const engine = either([engineType, engineSettings], "The engine's name, or a map of `type` and its settings.", {
  default: "sglang",
});

const kvEvents = (description: string) => either([flag(""), freeMap("")], description);

const role = (description: string) =>
  section(description, {
    nodes: either([integer(""), choice(["colocate"], "")], "Nodes for the role. Decode may `colocate` on prefill's."),
    workers: integer("How many workers."),
    gpus: count("GPUs for each worker. If absent, the role's GPUs are shared out evenly."),
    args: freeMap("The engine's options: flags without the dashes, or the keys of TensorRT-LLM's file."),
    extra_args: words("More words for the worker's command line."),
    env: textMap("Variables for the role's workers."),
    kv_events: kvEvents("Publish KV events. A map changes the publisher's settings."),
    container: line("The role's own image, in place of `model.container`."),
    srun_options: lineMap("More `srun` options for the role's workers."),
    critical: flag("End the job if one of these workers exits.", { default: true }),
    restart: anything("Restart a worker that exits.", { default: "never", unsupported: "restarting workers" }),
    engine: anything("The role's own engine.", { unsupported: "an engine for each role; use the top-level engine" }),
    sidecar: flag("Run the engine's own server beside Dynamo.", { unsupported: "Dynamo sidecars" }),
  });

export const roles = section("The workers: `prefill` and `decode`, or `agg` alone.", {
  prefill: role("Workers that read prompts."),
  decode: role("Workers that write answers."),
  agg: role("Workers that do both."),
});

/** Schema 1 spells `agg` in full. */
const modeOf = (name: Role) => (name === "agg" ? "aggregated" : name);

function byMode<T>(make: (name: Role) => T) {
  return Object.fromEntries(ROLES.map((name) => [modeOf(name), make(name)])) as Record<ReturnType<typeof modeOf>, T>;
}

const engineConfig = (name: string) =>
  section(
    `Each role's options for ${name}.`,
    byMode((each) => freeMap(`Options of ${each} workers.`, { schema2: `roles.${each}.args` })),
    { schema2: "`args` under each role" },
  );
const roleEnvironment = (name: Role) => textMap(`Variables of ${name} workers.`, { schema2: `roles.${name}.env` });
const roleWords = (name: Role) => words(`More words for ${name} workers.`, { schema2: `roles.${name}.extra_args` });

const underBackend = Object.fromEntries(
  Object.entries(engineWide).map(([key, field]) => [key, { ...field, schema2: `engine.${key}` }]),
) as unknown as typeof engineWide;

export const backend = section(
  "The engine and its workers' options.",
  {
    ...underBackend,
    set_cuda_visible_devices: flag("vLLM: set `CUDA_VISIBLE_DEVICES`.", { schema2: "engine.set_visible_devices" }),
    sglang_config: engineConfig("SGLang"),
    trtllm_config: engineConfig("TensorRT-LLM"),
    vllm_config: engineConfig("vLLM"),
    mocker_config: engineConfig("the mocker"),
    simulator_config: engineConfig("the simulator"),
    prefill_environment: roleEnvironment("prefill"),
    decode_environment: roleEnvironment("decode"),
    aggregated_environment: roleEnvironment("agg"),
    prefill_extra_args: roleWords("prefill"),
    decode_extra_args: roleWords("decode"),
    aggregated_extra_args: roleWords("agg"),
    kv_events_config: either(
      [
        flag(""),
        section(
          "",
          byMode((name) => ({ ...kvEvents(`For ${name} workers.`), schema2: `roles.${name}.kv_events` })),
        ),
      ],
      "Publish KV events. `true` means prefill and decode.",
      { schema2: "`kv_events` under each role" },
    ),
    mooncake_kv_store: section(
      "Start a Mooncake master, for SGLang or vLLM.",
      {
        container: line("The master's image. Aliases do not apply."),
        env: textMap("Variables for every worker."),
        master_extra_args: words("More words for the master's command line."),
        store_config: freeMap("vLLM's store file."),
      },
      { schema2: "a service of type `mooncake-master`" },
    ),
  },
  { schema2: "`engine` and `roles`" },
);
