import type { Recipe } from "../../config/catalogue/recipe.ts";
import type { Findings } from "../../config/findings.ts";
import { expandHostlist } from "../../support/hostlist.ts";
import { didYouMean } from "../../support/nearest.ts";
import { splitWords } from "../../support/split-words.ts";
import { type CloudaiTest, declaredArgs, TEMPLATES, type Template } from "./schema.ts";

const WIDEST_RANGE = 1000;

/** The test in the harness's own words. Findings take CloudAI's keys too. */
export function asRecipe(test: CloudaiTest, template: Template, findings: Findings): Recipe {
  const { nodes = [], exclude_nodes: excluded = [], extra_env_vars: env = {} } = test;
  const mounts = (test.extra_container_mounts ?? []).map((mount) =>
    mount.includes(":") ? mount : `${mount}:${mount}`,
  );
  const topology = env.NCCL_TOPO_FILE?.startsWith("/") ? env.NCCL_TOPO_FILE : undefined;
  return {
    benchmark: benchmarkOf(test, template, findings),
    resources: { ...test.resources, nodes: nodeCount(test, findings) },
    slurm: { time_limit: test.time_limit && slurmTime(test.time_limit) },
    sbatch_directives: {
      ...(nodes.length > 0 && { nodelist: nodes.join(",") }),
      ...(excluded.length > 0 && { exclude: excluded.join(",") }),
    },
    srun_options: srunOptions(test.extra_srun_args ?? "", findings),
    environment: env,
    extra_mount: mounts,
    container_mounts: { "{log_dir}": "/cloudai_run_results", ...(topology && { [topology]: topology }) },
  };
}

function benchmarkOf(test: CloudaiTest, template: Template, findings: Findings): Recipe["benchmark"] {
  const declared = declaredArgs(template);
  const { model_config, ...args } = test.cmd_args ?? {};
  const entries = Object.entries(template === "NIXLKVBench" ? args : (test.cmd_args ?? {}));
  const others = entries.filter(([key]) => !declared.includes(key));
  const extra = Object.entries(test.extra_cmd_args ?? {}).map(([key, value]) => (value ? `${key}=${value}` : key));
  const benchmark = {
    type: TEMPLATES[template],
    ...Object.fromEntries(entries.filter(([key]) => declared.includes(key))),
    git_repos: test.git_repos,
    extra_args: extra.length > 0 ? extra : undefined,
    profiler: test.nsys && test.nsys.enable !== false ? nsysCommand(test.nsys) : undefined,
  };
  if (template === "DeepEP") {
    // Running the default subtest in its place would measure something else under the file's name.
    if (test.cmd_args?.mode !== undefined && test.cmd_args.subtest_name === undefined) {
      const message = "belongs to the workload that CloudAI now calls MoEBenchmark, which is not supported";
      findings.error("cmd_args.mode", `${message}. For one of DeepEP's own tests, give subtest_name`);
      return benchmark;
    }
    for (const [key] of others) {
      findings.warn(`cmd_args.${key}`, `has no effect: DeepEP has no such field.${didYouMean(key, declared)}`);
    }
    return benchmark;
  }
  if (model_config !== undefined && args.model_cfg !== undefined) {
    findings.error("cmd_args.model_config", "is the same flag as model_cfg: give only one");
  }
  const named = model_config === undefined ? {} : { model_cfg: String(model_config) };
  return { ...benchmark, ...named, kvbench_args: Object.fromEntries(others) } as Recipe["benchmark"];
}

function nsysCommand(nsys: NonNullable<CloudaiTest["nsys"]>): string[] {
  const { enable: _enable, nsys_binary = "nsys", task = "profile", extra_args = [], ...options } = nsys;
  const flags = Object.entries(options).map(([name, value]) => `--${name.replaceAll("_", "-")}=${value}`);
  return [nsys_binary, task, ...flags, ...extra_args.flatMap((words) => splitWords(words) ?? words)];
}

/** Named nodes come before a number. */
function nodeCount({ nodes = [], num_nodes }: CloudaiTest, findings: Findings): number | undefined {
  if (nodes.length === 0) return num_nodes;
  const names = nodes.join(",");
  const widths = [...names.matchAll(/(\d+)-(\d+)(?=[,\]])/g)].map(
    ([, first, last]) => Number(last) - Number(first) + 1,
  );
  if (names.includes(":")) {
    findings.error("nodes", "PARTITION:GROUP:COUNT needs CloudAI's system file: name the nodes, or give num_nodes");
  } else if (widths.some((width) => width < 1 || width > WIDEST_RANGE)) {
    findings.error("nodes", `expected rising ranges of at most ${WIDEST_RANGE} nodes, such as node-[01-04]`);
  } else return new Set(expandHostlist(names)).size;
  return num_nodes;
}

/** CloudAI reads two parts as hours and minutes, where Slurm reads minutes and seconds; and it knows weeks. */
function slurmTime(limit: string): string {
  const weeks = /^(\d+)w$/i.exec(limit)?.[1];
  if (weeks) return `${Number(weeks) * 7}d`;
  return /^\d+:\d+$/.test(limit) ? `${limit}:00` : limit;
}

function srunOptions(line: string, findings: Findings): Record<string, string> {
  const words = splitWords(line);
  if (!words) findings.error("extra_srun_args", "a quote is left open");
  const options: Record<string, string> = {};
  let awaitingValue: string | undefined;
  for (const word of words ?? []) {
    const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name) options[name] = value ?? "";
    else if (awaitingValue && !word.startsWith("-")) options[awaitingValue] = word;
    else {
      findings.error("extra_srun_args", `expected long options, such as --cpus-per-task=8; got ${word}`);
      break;
    }
    awaitingValue = value === undefined ? name : undefined;
  }
  return options;
}
