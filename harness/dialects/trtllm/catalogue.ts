import type { Static } from "typebox";
import { TIME_LIMIT } from "../../config/catalogue/job.ts";
import { resilience, test, thresholds } from "../../config/catalogue/judgement.ts";
import {
  anything,
  choice,
  count,
  either,
  flag,
  freeMap,
  integer,
  line,
  list,
  mapOf,
  number,
  oneOrMore,
  positive,
  prose,
  section,
  textMap,
} from "../../config/fields.ts";

export const MODES = ["e2e", "gen_only", "gen_only_no_context", "ctx_only"] as const;

const text = (description: string) => line(description, { minLength: 0 });
const label = anything("A label, or a path of the old launcher. Not read.");
const variables = (description: string) =>
  either([prose(""), textMap("")], description, { expected: "NAME=VALUE pairs with spaces between them" });
const probability = (description: string) => positive(description, { exclusiveMaximum: 1 });
const range = (description: string) =>
  line(description, { pattern: "^\\d+-\\d+$", expected: "a range of iterations such as 10-30" });

const metrics = section("Figures of the config's own.", {
  log_file: line("The log that holds them."),
  extractor_pattern: prose("A verbose Python expression: a group for each name, and then the concurrency."),
  metric_names: list(line("", { pattern: "^[\\w-]+$", expected: "letters, digits, _ and -" }), "Their names."),
});

const dataset = section(
  "",
  {
    dataset_name: line("lm-eval's task."),
    name: line("The same as `dataset_name`."),
    threshold_type: choice(["hypothesis_test", "relative", "absolute"], "How the score is judged."),
    threshold: number("For `relative` and `absolute`: how far the score may fall.", { minimum: 0 }),
    filter_type: line("lm-eval's filter."),
    alpha: probability("The chance of failing a good run."),
    beta: probability("The chance of missing the smallest drop."),
    sigma: number("The standard deviation of one sample, out of 100.", { minimum: 0 }),
    num_samples: count("The sample count.", { noEffect: "the test uses the number of questions that were scored" }),
    higher_is_better: flag("Which way is good."),
  },
  { required: { expected_value: positive("The expected score.", { maximum: 100 }) } },
);
const expectations = section("The scores to expect.", {
  datasets: list(dataset, "One for each task."),
  metrics: anything("How to read the scores.", { noEffect: "scores are read from lm-eval's own JSON" }),
});

const TASK_KEYS = {
  model: choice(["local-completions", "local-chat-completions"], "The API that lm-eval calls."),
  model_args_extra: text("More of `--model_args`."),
  extra_kwargs: freeMap("More flags for lm_eval."),
};
/** The earliest configs spell out what `model_args_extra` later held. */
export const MODEL_ARGS = {
  num_concurrent: count("Requests at once."),
  max_retries: integer("Retries of a request."),
  tokenized_requests: flag("Send tokens, not text."),
  timeout: count("Seconds that a request may take."),
  max_gen_toks: count("The most tokens in an answer."),
  max_length: count("The model's context length."),
};
const LENGTHS = { input_length: count("Input tokens."), output_length: count("Output tokens.") };

/** The early, later and successor layouts at once. */
export const CONFIG = section("A config of TensorRT-LLM's disaggregated benchmark.", {
  thresholds,
  resilience,
  test,
  metadata: section("What the config is for.", {
    model_name: line("The model's label."),
    precision: line("The precision's label."),
    model_dir_name: text("The model's folder under MODEL_DIR."),
    dataset_file: text("The prompts' file under DATASET_DIR."),
    supported_gpus: oneOrMore(line(""), "The GPU types that it runs on."),
    gpu_type: line("The GPU type that it runs on now."),
    filled: flag("Take nothing from variables but what is still a placeholder. A stored config has it."),
    metrics,
    accuracy: expectations,
    benchmark_type: label,
    config_index: label,
    script_file: label,
    description: label,
  }),
  slurm: section("The job.", {
    partition: text("The partition."),
    account: text("The account."),
    job_time: line("The time limit.", TIME_LIMIT),
    extra_args: text("More options for sbatch."),
    set_segment: flag("Ask for `--segment`."),
    numa_bind: flag("Bind the workers' memory to NUMA nodes 0 and 1."),
    numa_local: flag("Bind each rank to its GPU's NUMA node.", { unsupported: "binding each rank; use numa_bind" }),
    timeout: count("Seconds that the disaggregated server waits for workers and for requests."),
    job_name: label,
    script_file: label,
  }),
  benchmark: section("The load.", {
    mode: choice(MODES, "What is measured."),
    rules: choice(["launcher", "perf_sanity"], "Whose way of counting requests holds."),
    enable_benchmark: flag("Send the load."),
    only_run_accuracy: flag("Send no load."),
    use_aiperf: flag("Use aiperf."),
    use_nv_sa_benchmark: flag("Use sa-bench."),
    sa_bench_dir: line("A checkout of sa-bench."),
    benchmark_client: text("Another client."),
    multi_round: count("Requests, as a multiple of the concurrency."),
    benchmark_ratio: number("The least share of a length.", { minimum: 0, maximum: 1 }),
    streaming: flag("Stream the answers."),
    concurrency_list: either(
      [list(count(""), "", { minItems: 1 }), count(""), prose("", { pattern: "^\\s*([1-9]\\d*([\\s,]+|$))+$" })],
      "The concurrencies, for each gen server.",
      { expected: "whole numbers from 1, with spaces between them" },
    ),
    ...LENGTHS,
    dataset_file: text("The prompts."),
    env_var: variables("For the client."),
    metrics,
  }),
  sequence: section("The early place of the lengths.", LENGTHS),
  hardware: section("The topology.", {
    gpus_per_node: count("GPUs on each node."),
    num_ctx_servers: integer("Prefill workers."),
    num_gen_servers: integer("Decode workers."),
    compact_packing: flag("Let workers share nodes."),
  }),
  environment: section("What the job runs in.", {
    container_image: text("The image."),
    container_mount: text("Mounts, with commas between them."),
    model_path: text("The model's folder."),
    dataset_file: text("The early place of the prompts."),
    trtllm_wheel_path: text("A wheel to install."),
    trtllm_repo: text("A checkout to install."),
    build_wheel: flag("Build the checkout first."),
    cuda_architectures: text("What to build for."),
    server_health_timeout: count("Seconds that the servers may take to start."),
    worker_env_var: variables("For every worker."),
    ctx_worker_env_var: variables("For prefill workers."),
    gen_worker_env_var: variables("For decode workers."),
    server_env_var: variables("For the disaggregated server."),
    client_env_var: variables("For the clients."),
    work_dir: label,
    log_dir: label,
  }),
  profiling: section("Nsight Systems.", {
    nsys_on: flag("Profile every rank."),
    ctx_profile_range: range("The prefill iterations to capture."),
    gen_profile_range: range("The decode iterations to capture."),
  }),
  accuracy: section("lm-eval.", {
    enable_accuracy_test: flag("Run it after the load."),
    env_var: variables("For lm_eval."),
    tasks: either([mapOf(section("", TASK_KEYS), ""), line("")], "The tasks, or their names with commas between."),
    ...TASK_KEYS,
    ...MODEL_ARGS,
  }),
  worker_config: section("The engine's options, handed on whole.", {
    ctx: freeMap("For prefill workers."),
    gen: freeMap("For decode workers."),
    eplb_num_slots: integer("The early place of the gen workers' `moe_config.load_balancer.num_slots`."),
  }),
  router_config: freeMap("The router of both roles."),
  ctx_router_config: freeMap("The prefill router, over `router_config`."),
  gen_router_config: freeMap("The decode router, over `router_config`."),
  server_config_extra: freeMap("More keys for the disaggregated server's file."),
  internal_request_auth_key: line("The key that the servers share."),
  server_configs: anything("Aggregated servers.", {
    unsupported: "the aggregated perf-sanity format; write a recipe with the agg role",
  }),
});

export type Config = Static<typeof CONFIG>;
