import type { Recipe } from "../../config/catalogue/recipe.ts";
import { asList } from "../../config/fields.ts";
import type { Evaluation, Workload, WorkloadOptions, Workloads, WorkloadType } from "../../model/workload.ts";
import { buildWorkload } from "../../workloads/options.ts";
import type { Reading } from "./reading.ts";

type Benchmark = NonNullable<Recipe["benchmark"]>;

/** Keys of the benchmark section that are not about the load. */
const NOT_OPTIONS: string[] = [
  "type",
  "placement",
  "colocate_with_frontend",
  "client_placement",
  "client_dedicated_node",
  "sweep",
  "stream_output",
  "export_node_metrics",
  "agentperf_client_dir",
  "agentperf_config",
] satisfies (keyof Benchmark)[];

export function readWorkloads(reading: Reading): Workloads {
  const { benchmark = {}, accuracy = [] } = reading.recipe;
  const typeKnown = !reading.findings.wasRefused("benchmark.type");
  return {
    benchmark: typeKnown
      ? readWorkload(reading, "benchmark", benchmark.type ?? "manual", benchmark)
      : { type: "manual" },
    accuracy: accuracy.map(
      (entry, index) => readWorkload(reading, `accuracy[${index}]`, entry.type, entry) as Evaluation,
    ),
  };
}

function readWorkload(reading: Reading, key: string, type: WorkloadType, written: Benchmark): Workload {
  const {
    concurrencies,
    prefix_ratios,
    categories,
    tasks,
    results,
    env,
    aiperf_args,
    lm_eval_args,
    container_image,
    ...plain
  } = written;
  const listed = <T>(value: T | T[] | undefined) => (value === undefined ? undefined : asList(value));
  const numbers = (value: typeof concurrencies) =>
    typeof value === "string"
      ? value
          .split(/[x, ]+/i)
          .filter(Boolean)
          .map(Number)
      : listed(value);
  const options: Partial<WorkloadOptions> = {
    ...plain,
    concurrencies: numbers(concurrencies),
    prefix_ratios: numbers(prefix_ratios),
    categories: listed(categories),
    tasks: listed(tasks),
    results: listed(results),
    env: env && reading.env(`${key}.env`, env),
    aiperf_args: reading.options(aiperf_args),
    lm_eval_args: reading.options(lm_eval_args),
    kvbench_args: reading.options(written.kvbench_args),
    etcd_image_url: reading.image(`${key}.etcd_image_url`, written.etcd_image_url),
    container_image: reading.image(`${key}.container_image`, container_image),
  };
  const own = Object.fromEntries(Object.entries(options).filter(([name]) => !NOT_OPTIONS.includes(name)));
  const { workload, errors, warnings } = buildWorkload(type, own, key);
  for (const problem of errors) reading.findings.error(problem.key ?? key, problem.message);
  for (const problem of warnings) reading.findings.warn(problem.key ?? key, problem.message);
  return workload;
}
