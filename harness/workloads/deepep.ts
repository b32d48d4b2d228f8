import { posix } from "node:path";
import type { Report } from "../backends/contract.ts";
import { DEEPEP_FLAG_NAMES, DEEPEP_FLAGS, type DeepepFlags } from "../model/fabric.ts";
import type { Text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { flagWords } from "./flags.ts";

type Deepep = Workload<"deepep">;
type Size = { nodes: number; gpusPerNode: number };

const ENDLESS = ["pressure_test_mode", "pressure_test", "do_pressure_test"] as const;

/** The script and the flags that it accepts. */
export function deepepScript(bench: Deepep, size: Size, report: Report): Text[] {
  const { subtest_name: name, deep_ep_root: root } = bench;
  const flags = { ...DEEPEP_FLAGS[name] } as DeepepFlags;
  for (const key of DEEPEP_FLAG_NAMES.filter((each) => bench[each] !== undefined)) {
    if (key in flags) Object.assign(flags, { [key]: bench[key] });
    else if (bench[key]) report.warn(`benchmark.${key}`, `has no effect: ${name} does not take it`);
  }
  if ((bench.python_executable ?? "python") !== "python") {
    report.warn("benchmark.python_executable", "has no effect: torchrun starts the script with its own Python");
  }
  checkFlags(name, flags, size, report);

  const folder =
    name === "test_ep"
      ? (bench.elastic_tests_root ?? posix.join(root, "tests/elastic"))
      : (bench.legacy_tests_root ?? posix.join(root, "tests/legacy"));
  const dashed = Object.entries(flags).flatMap(([key, value]) =>
    value === "" ? [] : [[key.replaceAll("_", "-"), value]],
  );
  return [posix.join(folder, `${name}.py`), ...flagWords(Object.fromEntries(dashed)), ...(bench.extra_args ?? [])];
}

/** What the scripts find out only once they hold the GPUs. */
function checkFlags(name: Deepep["subtest_name"], flags: DeepepFlags, size: Size, report: Report): void {
  const { num_processes: processes, num_experts: experts } = flags;
  const ranks = processes * size.nodes;
  for (const key of ENDLESS.filter((each) => flags[each])) {
    report.error(`benchmark.${key}`, "a pressure test never ends, so it cannot pass: turn it off");
  }
  if (flags.skip_perf_test) report.error("benchmark.skip_perf_test", "nothing would be measured, so it cannot pass");
  if (name !== "test_ep" && experts % ranks > 0) {
    report.error("benchmark.num_experts", `${experts} experts do not divide evenly among ${ranks} ranks`);
  }
  if (flags.num_topk > experts) report.error("benchmark.num_topk", `is more than the ${experts} experts`);
  if (name === "test_internode" && size.nodes < 2) report.error("resources.nodes", `${name} needs 2 nodes or more`);
  // Forks for nodes of 4 GPUs lift this rule.
  if (name === "test_internode" && processes !== 8) {
    report.warn("benchmark.num_processes", `DeepEP's own ${name} fails unless there are 8 on each node`);
  }
  if (name === "test_intranode" && size.nodes > 1 && !flags.allow_mnnvl) {
    report.warn("resources.nodes", `${name} reaches other nodes only over NVLink: set allow_mnnvl`);
  }
  if (processes > size.gpusPerNode) {
    report.warn("benchmark.num_processes", `each of the ${processes} needs a GPU, and a node has ${size.gpusPerNode}`);
  }
}
