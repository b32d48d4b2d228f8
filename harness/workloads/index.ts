import type { Workloads } from "../model/workload.ts";
import type { WorkloadContext, WorkloadPlan } from "./context.ts";

export type { WorkloadContext, WorkloadPlan } from "./context.ts";
export { buildWorkload } from "./options.ts";

/** The benchmark's steps and then each evaluation's, for one phase of the `benchmark` stage. */
export function planWorkloads(_workloads: Workloads, _context: WorkloadContext): WorkloadPlan {
  return { steps: [], expects: [], prerequisites: [], notes: [], errors: [], warnings: [] };
}

/** The same workloads, cut to a few seconds of the built-in client and evaluator. */
export function scaleDown(workloads: Workloads): Workloads {
  return workloads;
}
