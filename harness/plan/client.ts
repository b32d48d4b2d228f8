import type { Phase } from "../model/plan.ts";
import { planWorkloads, type WorkloadContext, type WorkloadPlan } from "../workloads/index.ts";
import { type Draft, inJobImage, jobSrunOptions, need } from "./draft.ts";
import { storedModel } from "./mounts.ts";

type Target = Omit<WorkloadContext, "container" | "mounts" | "srun" | "tokenizer" | "srtctlRoot" | "nodeImage">;

/** The benchmark and the evaluations, aimed at `target`. */
export function planClient(draft: Draft, target: Target): { phase: Phase; expects: WorkloadPlan["expects"] } {
  const { job, report, nodeImage } = draft;
  const planned = planWorkloads(job.workloads, {
    ...target,
    ...inJobImage(draft),
    mounts: draft.mounts,
    srun: jobSrunOptions(draft),
    tokenizer: job.model ? storedModel(job.model) : "",
    ...(job.srtctlRoot && { srtctlRoot: job.srtctlRoot }),
    ...(nodeImage && { nodeImage }),
  });
  for (const { key = "benchmark", message } of planned.errors) report.error(key, message);
  for (const { key = "benchmark", message } of planned.warnings) report.warn(key, message);
  for (const prerequisite of planned.prerequisites) need(draft, prerequisite);
  draft.notes.push(...planned.notes);
  return { phase: { name: "benchmark", stage: "benchmark", steps: planned.steps }, expects: planned.expects };
}
