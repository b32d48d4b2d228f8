import type { Workload, Workloads } from "../model/workload.ts";
import { planAime } from "./aime.ts";
import { planAiperf, planMooncakeRouter, planRouter, planTraceReplay } from "./aiperf.ts";
import type { WorkloadContext, WorkloadPlan } from "./context.ts";
import { planCustom } from "./custom.ts";
import { Draft, inOutput } from "./draft.ts";
import { planGsm8k } from "./gsm8k.ts";
import { planLmEval } from "./lm-eval.ts";
import { TOOLS_FOLDER } from "./python.ts";
import { planRehearsal } from "./rehearsal.ts";
import { planSaBench } from "./sa-bench.ts";
import { planSglangBench, planSglangEvaluation } from "./sglang.ts";
import { planTrtllmClient } from "./trtllm-client.ts";

export type { WorkloadContext, WorkloadPlan } from "./context.ts";
export { buildWorkload } from "./options.ts";
export { scaleDown } from "./rehearsal.ts";

const PLANNERS: { [T in Workload["type"]]: (workload: Workload<T>, draft: Draft) => void } = {
  "sa-bench": planSaBench,
  aiperf: planAiperf,
  "sglang-bench": planSglangBench,
  "trace-replay": planTraceReplay,
  "mooncake-router": planMooncakeRouter,
  router: planRouter,
  "trtllm-client": planTrtllmClient,
  custom: planCustom,
  "nixl-kvbench": refuseBesideServers,
  deepep: refuseBesideServers,
  manual: () => {},
  gsm8k: planGsm8k,
  mmlu: planSglangEvaluation,
  gpqa: planSglangEvaluation,
  longbenchv2: planSglangEvaluation,
  aime: planAime,
  "lm-eval": planLmEval,
};

/** The benchmark's steps and then each evaluation's, for one phase of the `benchmark` stage. */
export function planWorkloads({ benchmark, accuracy }: Workloads, context: WorkloadContext): WorkloadPlan {
  const plan: WorkloadPlan = { steps: [], expects: [], prerequisites: [], notes: [], errors: [], warnings: [] };
  const draftOf = (workload: Workload, key: string): Draft => new Draft(plan, context, workload, key);

  const load = draftOf(benchmark, "benchmark");
  add(benchmark, load);
  addProfiling(plan, load);
  const searches = plan.expects.filter((expectation) => expectation.search);
  for (const [index, evaluation] of accuracy.entries()) {
    const draft = draftOf(evaluation, `accuracy.${index}`);
    add(evaluation, draft);
    // An evaluation's score must not pass for a result of the command before it.
    for (const { files } of searches) files.push(`!${draft.log}`, `!${draft.folder}/**`);
  }

  const installs = plan.steps.some((step) => step.prelude?.some((line) => String(line).includes(TOOLS_FOLDER)));
  if (installs) load.chore("remove_tools", ["rm", "-rf", inOutput(TOOLS_FOLDER)], false);
  return plan;
}

function refuseBesideServers({ type }: Workload, draft: Draft): void {
  draft.error("type", `${type} takes its nodes for itself, and starts no server: remove the engine and its roles`);
}

function add(workload: Workload, draft: Draft): void {
  const { type } = workload;
  if (!draft.context.endpoint && type !== "custom" && type !== "manual") {
    draft.error("type", `${type} needs a server, and this job starts none: use custom, or name an engine`);
  } else if (workload.rehearsal) planRehearsal(workload, draft);
  else (PLANNERS[type] as (workload: Workload, draft: Draft) => void)(workload, draft);
}

/** Around the benchmark's clients. A trace replay's warm-up comes before, being a different load. */
function addProfiling({ steps }: WorkloadPlan, draft: Draft): void {
  const first = steps.findIndex((step) => step.role === "benchmark" && step.name !== `${draft.name}_warmup`);
  if (first < 0) return;
  const profiled = steps.splice(first);
  const triggers = [...draft.context.profiling.entries()];
  for (const [index, { startUrl, body }] of triggers) draft.post(`start_profile_${index}`, startUrl, body, true);
  steps.push(...profiled);
  // A profiler that reached its last step has stopped by itself, and answers with an error.
  for (const [index, { stopUrl }] of triggers) draft.post(`stop_profile_${index}`, stopUrl, "{}", false);
}
