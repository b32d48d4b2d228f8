import type { TSchema } from "typebox";
import { EVALUATION_TYPES, WORKLOAD_KEYS, type WorkloadOptions, type WorkloadType } from "../../model/workload.ts";
import {
  anything,
  choice,
  count,
  either,
  flag,
  freeMap,
  integer,
  line,
  lineMap,
  list,
  number,
  oneOrMore,
  positive,
  prose,
  section,
  textMap,
} from "../fields.ts";
import { FABRIC_OPTIONS } from "./fabric.ts";

const ratio = (description: string) => number(description, { minimum: 0, maximum: 1 });

const pattern = section(
  "",
  {
    metrics: lineMap("Metrics by group name, for those that a group cannot spell, such as `ttft_ms.p99`."),
    multiline: flag("Match against the whole file, not line by line.", { default: false }),
  },
  { required: { regex: line("A regular expression whose named groups are metrics or coordinates.") } },
);

const OPTIONS = {
  isl: count("Input tokens in each request."),
  osl: count("Output tokens in each request."),
  concurrencies: either(
    [
      list(count(""), "", { minItems: 1 }),
      count(""),
      prose("", { pattern: "^ *0*[1-9]\\d*( *[xX] *0*[1-9]\\d*)* *$" }),
    ],
    "The levels of load, each measured in turn.",
    { expected: 'a list of whole numbers from 1, or text such as "4x8x16"' },
  ),
  req_rate: either([positive(""), choice(["inf"], "")], "Requests a second."),
  random_range_ratio: ratio("Lengths are uniform between this share of `isl` or `osl` and all of it."),
  num_prompts_mult: count("Measured requests, as a multiple of the concurrency."),
  num_warmup_mult: integer("Warm-up requests, as a multiple of the concurrency."),
  warmup_req_rate: either([positive(""), choice(["inf"], "")], "Warm-up requests a second: 250 if absent."),
  dataset_name: choice(["random", "custom"], "`custom` takes prompts from `dataset_path`."),
  dataset_path: line("The prompts, or a local copy of the data that the tool would download."),
  tokenizer: line("A tokenizer in place of the model's own."),
  custom_tokenizer: line("A tokenizer's Python class."),
  tokenizer_mode: line("The client's `--tokenizer-mode`."),
  use_chat_template: flag("Wrap prompts in the chat template. On if absent."),
  reuse_http_connections: flag("Keep connections open between requests."),
  slow_down_sleep_time: positive("Seconds that SGLang's decode workers sleep in each step, to let requests pile up."),
  slow_down_wait_time: positive("Seconds until that ends."),
  client: choice(["auto", "builtin"], "`builtin` uses the built-in client or evaluator even where the real one is."),
  endpoint_type: choice(["chat", "completions"], "The API to call."),
  aiperf_package: line("A pip requirement, or a wheel's path, to install aiperf from."),
  aiperf_args: freeMap("More flags for aiperf, without the dashes."),
  aiperf_server_metrics: flag("Have aiperf sample the servers' `/metrics`."),
  trace_file: line("A trace in Mooncake's format."),
  mooncake_workload: choice(["conversation", "mooncake", "synthetic", "toolagent"], "Which public trace to replay."),
  ttft_threshold_ms: positive("The longest time to first token that counts towards goodput."),
  itl_threshold_ms: positive("The longest gap between tokens that counts towards goodput."),
  num_requests: count("Requests in each run."),
  concurrency: count("Requests in flight."),
  prefix_ratios: either(
    [list(ratio(""), "", { minItems: 1 }), ratio(""), prose("", { pattern: "^ *((0?\\.\\d+|0|1|1\\.0+)([ ,]+|$))+$" })],
    "The shares of each prompt that is a common prefix.",
    { expected: 'a list of numbers from 0 to 1, or text such as "0.1 0.5"' },
  ),
  num_examples: count("Questions to ask."),
  max_tokens: count("The longest answer."),
  repeat: count("How many times to ask each question.", { maximum: 1000 }),
  num_threads: count("Questions in flight."),
  num_shots: integer("Worked examples in each prompt."),
  temperature: number("The sampling temperature.", { minimum: 0 }),
  top_p: ratio("Sample from this share of the probability."),
  top_k: integer("Sample from this many tokens.", { minimum: -1 }),
  max_context_length: count("The longest prompt, in tokens."),
  categories: oneOrMore(line(""), "The categories to ask from."),
  aime_dataset: line("Which year's questions."),
  package: line("A pip requirement, or a local path, to install the evaluator from; or a checkout of sa-bench."),
  tasks: oneOrMore(line(""), "lm-eval's tasks."),
  include_path: line("A folder of more lm-eval tasks."),
  task_file: line("An lm-eval task's YAML file, in which the name of each variable of `env` stands for its value."),
  lm_eval_args: freeMap("More flags for lm_eval, without the dashes."),
  command: prose(
    "Bash, run as written. `$DISAGG_OUTPUT` names the folder for its results. For nixl-kvbench, `profile`.",
  ),
  results: oneOrMore(line(""), "Globs under the output folder. Only these files are read for results."),
  patterns: list(pattern, "How to find metrics in text of no known format."),
  tool: choice(["trtllm", "sa-bench", "aiperf"], "Which of TensorRT-LLM's three clients sends the load."),
  warmup_requests: integer("Short requests, sent first, that open the connections between workers."),
  step_times: flag("Also read the device's step time from the decode workers' logs. Needs `print_iter_log`."),
  container_image: line("The client's own image."),
  env: textMap("Variables for the client."),
  ...FABRIC_OPTIONS,
} satisfies Record<keyof WorkloadOptions, TSchema>;

const WORKLOAD_TYPES = Object.keys(WORKLOAD_KEYS) as WorkloadType[];

/** The options that any of `types` reads, each saying which do, and with what default. */
function optionsOf(types: readonly WorkloadType[]): typeof OPTIONS {
  const entries = Object.entries(OPTIONS).flatMap(([key, field]) => {
    const readers = types.flatMap((type) => {
      const { required, optional, defaults } = WORKLOAD_KEYS[type];
      const fallback = (defaults as Record<string, unknown>)[key];
      if (fallback !== undefined) return [`${type} (${fallback})`];
      if ((required as readonly string[]).includes(key)) return [`${type} (required)`];
      return (optional as readonly string[]).includes(key) ? [type] : [];
    });
    const note =
      readers.length >= types.length - 1 && !readers.join().includes("(") ? "" : ` For ${readers.join(", ")}.`;
    const { description } = field as { description?: string };
    return readers.length > 0 ? [[key, { ...field, description: `${description}${note}` }]] : [];
  });
  return Object.fromEntries(entries);
}

const agentperf = anything("A setting of agentperf.", { unsupported: "agentperf; use a custom benchmark" });

export const benchmark = section("The load. A key that its type does not read gives a warning.", {
  type: choice(WORKLOAD_TYPES, "`manual` sends no load: it suits `disagg serve`, and is refused as a test.", {
    default: "manual",
    unsupportedValues: ["agentperf"],
  }),
  ...optionsOf(WORKLOAD_TYPES),
  placement: section("Where the client runs.", {
    node: choice(["head", "last_decode", "dedicated"], "`dedicated` adds a node.", { default: "head" }),
  }),
  colocate_with_frontend: flag("All that is `dedicated` shares one node.", { default: true }),
  sweep: anything("Like the top-level `sweep`, but a parameter named after a benchmark key sets it. Zips by default."),
  stream_output: flag("Copy the client's output to the job's log.", { default: false, noEffect: "use `disagg logs`" }),
  export_node_metrics: flag("Export batch statistics from logs.", { default: false, noEffect: "none are exported" }),
  agentperf_client_dir: agentperf,
  agentperf_config: agentperf,
  client_placement: choice(["head", "last_decode"], "Where the client runs.", { schema2: "benchmark.placement.node" }),
  client_dedicated_node: flag("Give the client a node of its own.", {
    schema2: "`benchmark.placement.node: dedicated`",
  }),
});

export const accuracy = list(
  section("", optionsOf(EVALUATION_TYPES), { required: { type: choice(EVALUATION_TYPES, "The evaluation.") } }),
  "Evaluations that run after the benchmark, on the same servers.",
);
