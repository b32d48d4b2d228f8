import type { TSchema, TUnsafe } from "typebox";
import { DEEPEP_FLAGS, type DeepepFlags, type FabricOptions } from "../../model/fabric.ts";
import {
  choice,
  count,
  type Field,
  flag,
  freeMap,
  integer,
  line,
  list,
  number,
  oneOrMore,
  positive,
  section,
  words,
} from "../fields.ts";

/** A list is a sweep, and is gone by the time that the value is read. */
const swept = (description: string) =>
  oneOrMore(line(""), `${description} A list is a sweep.`) as unknown as TUnsafe<string>;
const onOrOff = (description: string) => integer(`${description}: 1 or 0.`, { maximum: 1 });
const NEVER_ENDS = "Refused, since it never ends.";

const DEEPEP = {
  num_processes: count("Processes on each node, one for each GPU."),
  num_tokens: count("Tokens on each rank."),
  hidden: count("The hidden dimension."),
  num_topk: count("Experts for each token."),
  num_experts: count("Experts over all ranks."),
  num_topk_groups: count("Nodes that a token may be sent to."),
  pressure_test_mode: integer(`Above 0, repeat with new seeds. ${NEVER_ENDS}`, { maximum: 2 }),
  test_ll_compatibility: flag("Also check that the buffer serves the low-latency kernels."),
  allow_mnnvl: flag("Use NVLink between nodes."),
  disable_nvlink: flag("Use RDMA even within a node."),
  use_logfmt: flag("Combine in LogFMT."),
  pressure_test: flag(`Repeat with new seeds. ${NEVER_ENDS}`),
  shrink_test: flag("Simulate ranks that fail."),
  num_sms: integer("SMs to use; 0 lets DeepEP choose."),
  num_qps: integer("Queue pairs to use; 0 lets DeepEP choose."),
  num_allocated_qps: integer("Queue pairs to allocate; 0 lets DeepEP choose."),
  num_gpu_timeout_secs: count("How long a GPU waits."),
  num_cpu_timeout_secs: count("How long the CPU waits."),
  sl_idx: integer("The RDMA service level."),
  do_cpu_sync: onOrOff("Synchronise with the CPU"),
  allow_hybrid_mode: onOrOff("Allow hybrid mode"),
  allow_multiple_reduction: onOrOff("Allow several reductions"),
  prefer_overlap_with_compute: onOrOff("Prefer overlap with computation"),
  deterministic: flag("Use the deterministic algorithm."),
  seed: integer("The random seed."),
  skip_check: flag("Skip the correctness checks."),
  skip_perf_test: flag("Skip the measurement. Refused, since nothing would be measured."),
  do_pressure_test: flag(`Repeat with new seeds. ${NEVER_ENDS}`),
  reuse_elastic_buffer: flag("Keep one buffer for all cases."),
  test_first_only: flag("Run only the first case."),
  unbalanced_ratio: positive("How uneven the experts' load is."),
  precise_unbalanced_ratio: flag("Meet that ratio exactly."),
  masked_ratio: number("The share of expert choices that is masked.", { minimum: 0, maximum: 1 }),
  dump_profile_traces: line("A folder for the profiler's traces.", { minLength: 0 }),
  ignore_local_traffic: flag("Leave a rank's traffic to itself out of the bandwidth."),
} satisfies Record<keyof DeepepFlags, TSchema>;

/** Each flag, saying which scripts take it and with what default. */
function withScripts(fields: typeof DEEPEP): typeof DEEPEP {
  const entries = Object.entries(fields).map(([name, field]) => {
    const takers = Object.entries(DEEPEP_FLAGS).flatMap(([script, flags]: [string, Record<string, unknown>]) => {
      return name in flags ? `\`${script}\`${typeof flags[name] === "number" ? ` (${flags[name]})` : ""}` : [];
    });
    return [name, { ...field, description: `${(field as Field).description} Given to ${takers.join(", ")}.` }];
  });
  return Object.fromEntries(entries);
}

const gitRepo = section(
  "",
  {
    mount_as: line("Its path in the container. `/git/<name>__<commit>` if absent."),
    init_submodules: flag("Clone its submodules too.", { default: false }),
  },
  { required: { url: line("What to clone: a URL, or an absolute path."), commit: line("A commit, tag or branch.") } },
);

export const FABRIC_OPTIONS = {
  docker_image_url: line("CloudAI's name for `model.container`."),
  python_executable: line("The Python that runs KVBench. DeepEP is always started by `torchrun`."),
  git_repos: list(gitRepo, "Repositories that the job clones and mounts."),
  kvbench_script: line("KVBench's `main.py`."),
  etcd_path: line("The etcd program."),
  etcd_image_url: line("An image for etcd, in place of the job's."),
  wait_etcd_for: count("Seconds that etcd may take to become healthy."),
  model: line("KVBench's file of the model's architecture."),
  model_cfg: swept("KVBench's `--model_config` file."),
  backend: swept("NIXL's backend, such as `UCX`, `POSIX` or `GDS`."),
  filepath: line("The folder of a storage backend. Unless a mount holds it, a fresh one is mounted there."),
  total_buffer_size: line("The buffer's size, and that of each file in `device_list`.", {
    pattern: "^\\d+([kKmMgG]?[bB])?$",
    expected: "bytes, or a whole number with kb, mb or gb",
  }),
  device_list: line("Devices, parted by commas. For each `id:F:/path`, a sparse file is mounted there."),
  kvbench_args: freeMap("More flags for KVBench, without the dashes, such as `source` or `num_iter`."),
  subtest_name: choice(Object.keys(DEEPEP_FLAGS) as (keyof typeof DEEPEP_FLAGS)[], "Which of DeepEP's scripts to run."),
  deep_ep_root: line("DeepEP's checkout."),
  legacy_tests_root: line("The folder of the V1 scripts. `tests/legacy` in the checkout if absent."),
  elastic_tests_root: line("The folder of `test_ep.py`. `tests/elastic` in the checkout if absent."),
  ...withScripts(DEEPEP),
  extra_args: words("More words for DeepEP's script, as they are."),
  profiler: words("Words before `torchrun`, such as `[nsys, profile]`. The run is then not judged against history."),
} satisfies Record<keyof FabricOptions, TSchema>;
