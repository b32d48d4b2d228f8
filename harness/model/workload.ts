import { FABRIC_KEYS, type FabricOptions } from "./fabric.ts";
import type { Text } from "./text.ts";

export { SIMULATOR_DEFAULTS, type SimulatorSettings } from "../support/simulator-settings.ts";

/** Every option of a `benchmark` or an `accuracy` entry, spelt as in the config. Paths are as the client sees them. */
export interface WorkloadOptions extends FabricOptions {
  isl: number;
  osl: number;
  concurrencies: number[];
  /** Requests a second. */
  req_rate: number | "inf";
  random_range_ratio: number;
  num_prompts_mult: number;
  num_warmup_mult: number;
  warmup_req_rate: number | "inf";
  dataset_name: "random" | "custom";
  /** sa-bench's prompts, or a local copy of the data that the tool would download. */
  dataset_path: string;
  custom_tokenizer: string;
  tokenizer_mode: string;
  /** In place of the model's own. */
  tokenizer: string;
  use_chat_template: boolean;
  reuse_http_connections: boolean;
  slow_down_sleep_time: number;
  slow_down_wait_time: number;
  /** `builtin` forces our own client or evaluator. */
  client: "auto" | "builtin";
  endpoint_type: "chat" | "completions";
  /** A pip requirement, or a wheel's path. */
  aiperf_package: string;
  aiperf_args: Record<string, unknown>;
  aiperf_server_metrics: boolean;
  trace_file: string;
  mooncake_workload: "conversation" | "mooncake" | "synthetic" | "toolagent";
  ttft_threshold_ms: number;
  itl_threshold_ms: number;
  num_requests: number;
  concurrency: number;
  prefix_ratios: number[];
  num_examples: number;
  max_tokens: number;
  repeat: number;
  num_threads: number;
  num_shots: number;
  temperature: number;
  top_p: number;
  top_k: number;
  max_context_length: number;
  categories: string[];
  aime_dataset: string;
  /** A pip requirement, or a local path, for NeMo Skills or lm-eval. */
  package: string;
  tasks: string[];
  include_path: string;
  /** Further lm_eval flags, without the dashes. */
  lm_eval_args: Record<string, unknown>;
  command: string;
  /** Globs under the output folder. */
  results: string[];
  patterns: { regex: string; metrics?: Record<string, string>; multiline?: boolean }[];
  tool: "trtllm" | "sa-bench" | "aiperf";
  warmup_requests: number;
  step_times: boolean;
  /** An lm-eval task whose text names the variables of `env`. */
  task_file: string;
  /** With its alias resolved. */
  container_image: string;
  /** A secret's value is a reference. */
  env: Record<string, Text>;
}

type Key = keyof WorkloadOptions;

interface WorkloadKeys {
  required: readonly Key[];
  optional: readonly Key[];
  defaults: Partial<WorkloadOptions>;
}

const COMMON = ["container_image", "env"] as const;
const AIPERF = [...COMMON, "tokenizer", "aiperf_package", "aiperf_args", "aiperf_server_metrics"] as const;
const SAMPLING = [...COMMON, "temperature", "top_p", "top_k"] as const;
const GOODPUT = { ttft_threshold_ms: 2000, itl_threshold_ms: 25 };

/** The options that each type reads. Any other has no effect on it. */
export const WORKLOAD_KEYS = {
  "sa-bench": {
    required: ["concurrencies"],
    optional: [
      ...COMMON,
      "isl",
      "osl",
      "dataset_path",
      "tokenizer",
      "custom_tokenizer",
      "tokenizer_mode",
      "use_chat_template",
      "slow_down_sleep_time",
      "slow_down_wait_time",
      "warmup_req_rate",
    ],
    defaults: {
      req_rate: "inf",
      random_range_ratio: 0.8,
      num_prompts_mult: 10,
      num_warmup_mult: 2,
      dataset_name: "random",
      reuse_http_connections: false,
      client: "auto",
    },
  },
  aiperf: {
    required: ["isl", "osl", "concurrencies"],
    optional: [...AIPERF, "ttft_threshold_ms", "itl_threshold_ms"],
    defaults: { req_rate: "inf", num_prompts_mult: 10, num_warmup_mult: 2, endpoint_type: "chat" },
  },
  "sglang-bench": {
    required: ["isl", "osl", "concurrencies"],
    optional: [...COMMON, "tokenizer", "dataset_path"],
    defaults: { req_rate: "inf", num_requests: 128, random_range_ratio: 1 },
  },
  "trace-replay": { required: ["trace_file", "concurrencies"], optional: AIPERF, defaults: GOODPUT },
  "mooncake-router": {
    required: [],
    optional: [...AIPERF, "trace_file"],
    defaults: { ...GOODPUT, mooncake_workload: "conversation" },
  },
  router: {
    required: [],
    optional: AIPERF,
    defaults: { isl: 14000, osl: 200, num_requests: 200, concurrency: 20, prefix_ratios: [0.1, 0.3, 0.5, 0.7, 0.9] },
  },
  "trtllm-client": {
    required: ["isl", "osl", "concurrencies"],
    optional: [...COMMON, "tokenizer", "dataset_path", "package", "aiperf_package", "results", "patterns"],
    defaults: { tool: "trtllm", num_prompts_mult: 10, random_range_ratio: 0.8, warmup_requests: 0, step_times: false },
  },
  custom: { required: ["command"], optional: [...COMMON, "results", "patterns"], defaults: {} },
  ...FABRIC_KEYS,
  manual: { required: [], optional: [], defaults: {} },
  gsm8k: {
    required: [],
    optional: [...SAMPLING, "dataset_path", "max_tokens"],
    defaults: { num_examples: 1319, num_shots: 5, num_threads: 512, repeat: 1, client: "auto" },
  },
  mmlu: {
    required: [],
    optional: [...SAMPLING, "dataset_path"],
    defaults: { num_examples: 200, max_tokens: 2048, repeat: 8, num_threads: 512 },
  },
  gpqa: {
    required: [],
    optional: [...SAMPLING, "dataset_path"],
    defaults: { num_examples: 198, max_tokens: 32768, repeat: 8, num_threads: 128 },
  },
  longbenchv2: {
    required: [],
    optional: [...SAMPLING, "dataset_path", "num_examples", "categories"],
    defaults: { max_context_length: 128000, max_tokens: 16384, num_threads: 16 },
  },
  aime: {
    required: [],
    optional: [...SAMPLING, "dataset_path", "num_examples", "package"],
    defaults: { aime_dataset: "aime25", max_tokens: 24576, num_threads: 30, repeat: 1 },
  },
  "lm-eval": {
    required: [],
    optional: [
      ...SAMPLING,
      "tokenizer",
      "include_path",
      "task_file",
      "num_examples",
      "num_shots",
      "max_tokens",
      "max_context_length",
      "package",
      "lm_eval_args",
    ],
    defaults: { tasks: ["gsm8k"], num_threads: 64, endpoint_type: "chat" },
  },
} as const satisfies Record<string, WorkloadKeys>;

export type WorkloadType = keyof typeof WORKLOAD_KEYS;

/** The types that an `accuracy` entry may have. */
export const EVALUATION_TYPES = ["gsm8k", "mmlu", "gpqa", "longbenchv2", "aime", "lm-eval"] as const;

type KeysOf<T extends WorkloadType> = (typeof WORKLOAD_KEYS)[T];

/** A workload of that type, with its defaults applied. In a `rehearsal`, a short built-in one stands in for it. */
export type Workload<T extends WorkloadType = WorkloadType> = T extends WorkloadType
  ? { type: T; rehearsal?: true } & Pick<
      WorkloadOptions,
      KeysOf<T>["required"][number] | (keyof KeysOf<T>["defaults"] & Key)
    > &
      Partial<Pick<WorkloadOptions, KeysOf<T>["optional"][number]>>
  : never;

export type Evaluation = Workload<(typeof EVALUATION_TYPES)[number]>;

export interface Workloads {
  benchmark: Workload;
  /** Run after the benchmark, on the same servers. */
  accuracy: Evaluation[];
}
