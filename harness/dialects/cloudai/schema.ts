import type { Static, TSchema } from "typebox";
import { FABRIC_OPTIONS } from "../../config/catalogue/fabric.ts";
import { JOB_KEYS } from "../../config/catalogue/job.ts";
import { resilience, test, thresholds } from "../../config/catalogue/judgement.ts";
import {
  anything,
  choice,
  count,
  type Field,
  flag,
  line,
  list,
  oneOrMore,
  prose,
  section,
  textMap,
  typed,
  words,
} from "../../config/fields.ts";
import { FABRIC_KEYS } from "../../model/fabric.ts";

/** CloudAI's workloads that are built, with the benchmark type of each. */
export const TEMPLATES = { NIXLKVBench: "nixl-kvbench", DeepEP: "deepep" } as const;
export type Template = keyof typeof TEMPLATES;

/** Options of ours that CloudAI spells another way, or keeps outside `cmd_args`. */
const NOT_IN_CMD_ARGS = ["container_image", "env", "git_repos", "kvbench_args", "extra_args", "profiler"];

const unused = (why: string, names: string[]) =>
  Object.fromEntries(names.map((name) => [name, anything("", { noEffect: why })]));
const RUNS_ALL = "every combination of a sweep runs";

const nsys = section("", {
  enable: flag(""),
  nsys_binary: line(""),
  task: line(""),
  sample: line(""),
  output: line(""),
  trace: line(""),
  force_overwrite: flag(""),
  capture_range: line(""),
  capture_range_end: line(""),
  cuda_graph_trace: line(""),
  gpu_metrics_devices: line(""),
  extra_args: words(""),
});

/** The keys that `cmd_args` declares for this workload. It may hold others. */
export function declaredArgs(template: Template): string[] {
  const { optional, defaults } = FABRIC_KEYS[TEMPLATES[template]];
  return [...optional, ...Object.keys(defaults)].filter((name) => !NOT_IN_CMD_ARGS.includes(name));
}

/** One test, with what a scenario's entry adds to it, and the harness's own keys. */
function testSchema(template: Template) {
  const fields: Record<string, TSchema> = { ...FABRIC_OPTIONS, command: choice(["profile"], "") };
  const properties = Object.fromEntries(declaredArgs(template).map((name) => [name, fields[name]]));
  return section("A CloudAI test.", {
    name: line(""),
    description: prose(""),
    test_template_name: line(""),
    cmd_args: typed<Record<string, unknown>>({
      type: "object",
      properties: properties as Field["properties"],
      additionalProperties: {},
    }),
    extra_env_vars: textMap(""),
    extra_cmd_args: textMap(""),
    extra_container_mounts: list(line(""), ""),
    git_repos: FABRIC_OPTIONS.git_repos,
    nsys,
    dse_excluded_args: oneOrMore(line(""), ""),
    num_nodes: count(""),
    nodes: list(line(""), ""),
    exclude_nodes: list(line(""), ""),
    time_limit: line(""),
    extra_srun_args: line("", { minLength: 0 }),
    agent: anything("", { noEffect: RUNS_ALL, default: "grid_search" }),
    ...unused(RUNS_ALL, ["agent_steps", "agent_metrics", "agent_reward_function", "agent_config", "env_params"]),
    ...unused("nothing is graded or predicted; use thresholds", [
      "weight",
      "sol",
      "ideal_perf",
      "predictor",
      "training_report",
    ]),
    resources: section("", {
      gpu_type: JOB_KEYS.resources.properties.gpu_type,
      gpus_per_node: JOB_KEYS.resources.properties.gpus_per_node,
    }),
    thresholds,
    resilience,
    test,
  });
}

export const TEST_SCHEMAS = { NIXLKVBench: testSchema("NIXLKVBench"), DeepEP: testSchema("DeepEP") };
export type CloudaiTest = Static<ReturnType<typeof testSchema>>;

const dependency = section(
  "",
  {},
  { required: { type: choice(["start_post_comp", "start_post_init", "end_post_comp"], ""), id: line("") } },
);

/** What a scenario's entry says about itself. Its other keys are the test's. */
export const ENTRY = section(
  "",
  { test_name: line(""), iterations: count("", { maximum: 1000 }), dependencies: list(dependency, "") },
  { required: { id: line("") } },
);

/** What a scenario says about itself. Its other keys apply to every entry. */
export const SCENARIO = section(
  "A CloudAI scenario.",
  {
    name: line(""),
    tests_dir: oneOrMore(line(""), ""),
    job_status_check: flag("", { default: true, noEffect: "a test never starts after one that it needs has broken" }),
    ...unused("hooks are not run; name a test in test.needs", ["pre_test", "post_test"]),
    ...unused("the harness writes its own reports", ["reports", "sol_path"]),
  },
  { required: { Tests: list(ENTRY, "", { minItems: 1 }) } },
);
