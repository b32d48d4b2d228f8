import type { LaunchPlan } from "../../model/plan.ts";
import { InputError } from "../../support/errors.ts";
import { batchJob } from "./job.ts";
import { rayJob } from "./ray-job.ts";
import type { WorkloadKind } from "./workload.ts";

const KINDS: Record<string, WorkloadKind> = { Job: batchJob, RayJob: rayJob };

export function kindNameOf(plan: LaunchPlan): string {
  return plan.program?.resource?.kind ?? "Job";
}

export function kindNamed(name: string): WorkloadKind {
  const kind = KINDS[name];
  if (!kind) throw new InputError(`a ${name} cannot be run: the kinds are ${Object.keys(KINDS).join(", ")}`);
  return kind;
}
