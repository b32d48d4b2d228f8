/** The options of the benchmarks that measure the fabric and need no server. They keep CloudAI's names. */
export interface FabricOptions extends KvbenchOptions, DeepepOptions {
  /** The job's image, where the config names no `model.container`. */
  docker_image_url: string;
  python_executable: string;
  git_repos: GitRepo[];
}

export interface GitRepo {
  url: string;
  commit: string;
  mount_as?: string;
  init_submodules?: boolean;
}

interface KvbenchOptions {
  kvbench_script: string;
  etcd_path: string;
  etcd_image_url: string;
  /** Seconds. */
  wait_etcd_for: number;
  /** KVBench's file of the model's architecture. */
  model: string;
  model_cfg: string;
  backend: string;
  filepath: string;
  /** Bytes, or a number with `kb`, `mb` or `gb`. */
  total_buffer_size: string;
  device_list: string;
  kvbench_args: Record<string, unknown>;
}

const SIZES = { num_processes: 8, num_tokens: 4096, hidden: 7168, num_topk: 8, num_experts: 256 };

/** Each of DeepEP's scripts with the flags that it accepts, and their defaults. */
export const DEEPEP_FLAGS = {
  test_internode: {
    ...SIZES,
    num_topk_groups: undefined as number | undefined,
    pressure_test_mode: 0,
    test_ll_compatibility: false,
  },
  test_intranode: { ...SIZES, allow_mnnvl: false },
  test_low_latency: {
    ...SIZES,
    // The script's own: these kernels serve decoding, which has few tokens.
    num_tokens: 128,
    num_experts: 288,
    allow_mnnvl: false,
    disable_nvlink: false,
    use_logfmt: false,
    pressure_test: false,
    shrink_test: false,
  },
  test_ep: {
    ...SIZES,
    num_sms: 0,
    num_qps: 0,
    num_allocated_qps: 0,
    num_gpu_timeout_secs: 100,
    num_cpu_timeout_secs: 100,
    sl_idx: 0,
    do_cpu_sync: 1,
    allow_hybrid_mode: 1,
    allow_multiple_reduction: 1,
    prefer_overlap_with_compute: 0,
    deterministic: false,
    seed: 0,
    skip_check: false,
    skip_perf_test: false,
    do_pressure_test: false,
    reuse_elastic_buffer: false,
    test_first_only: false,
    unbalanced_ratio: 1,
    precise_unbalanced_ratio: false,
    masked_ratio: 0,
    dump_profile_traces: "",
    ignore_local_traffic: false,
  },
};

type Scripts = typeof DEEPEP_FLAGS;
export type DeepepFlags = Scripts["test_internode"] &
  Scripts["test_intranode"] &
  Scripts["test_low_latency"] &
  Scripts["test_ep"];

export const DEEPEP_FLAG_NAMES = [
  ...new Set(Object.values(DEEPEP_FLAGS).flatMap(Object.keys)),
] as (keyof DeepepFlags)[];

interface DeepepOptions extends DeepepFlags {
  subtest_name: keyof Scripts;
  deep_ep_root: string;
  legacy_tests_root: string;
  elastic_tests_root: string;
  /** Words after the script's flags. */
  extra_args: string[];
  /** Words before `torchrun`. */
  profiler: string[];
}

const SHARED = ["container_image", "env", "docker_image_url", "git_repos"] as const;

export const FABRIC_KEYS = {
  "nixl-kvbench": {
    required: [],
    optional: [
      ...SHARED,
      "command",
      "etcd_image_url",
      "model",
      "model_cfg",
      "filepath",
      "total_buffer_size",
      "device_list",
      "kvbench_args",
    ],
    defaults: {
      backend: "UCX",
      kvbench_script: "/workspace/nixl/benchmark/kvbench/main.py",
      python_executable: "python",
      etcd_path: "etcd",
      wait_etcd_for: 60,
    },
  },
  deepep: {
    required: [],
    optional: [
      ...SHARED,
      ...DEEPEP_FLAG_NAMES,
      "python_executable",
      "legacy_tests_root",
      "elastic_tests_root",
      "extra_args",
      "profiler",
    ],
    defaults: { subtest_name: "test_internode", deep_ep_root: "/workspace/DeepEP" },
  },
} as const;

export function isFabricType(type: string | undefined): type is keyof typeof FABRIC_KEYS {
  return type !== undefined && Object.hasOwn(FABRIC_KEYS, type);
}
