import type { Case } from "../model/case.ts";
import type { LaunchPlan } from "../model/plan.ts";
import type { Problem } from "../model/problem.ts";
import { allocate } from "./allocation.ts";
import { type Draft, need } from "./draft.ts";
import { collectFindings } from "./findings.ts";
import { checkSpelling, finishPhases } from "./finish.ts";
import { jobMounts } from "./mounts.ts";
import { nodeCheckPhase } from "./node-check.ts";
import { layOut } from "./placement.ts";
import { PortTable } from "./ports.ts";
import { preparationMounts } from "./preparation.ts";
import { planProgram } from "./program.ts";
import { planRanks, ranksLayout } from "./ranks.ts";
import { reserveServicePorts } from "./services.ts";
import { planServing } from "./serving.ts";
import { powerSamples } from "./telemetry.ts";

export { rehearse } from "./rehearse.ts";

export interface PlanContext {
  /** An image with Node.js, for the simulator and the built-in clients. */
  nodeImage?: string;
  supportsSegment: boolean;
}

/** The job that a case becomes. There is no plan if there are errors. */
export function planCase(
  testCase: Case,
  context: PlanContext,
): { plan?: LaunchPlan; errors: Problem[]; warnings: Problem[] } {
  const { job } = testCase;
  const report = collectFindings(testCase);
  const { errors, warnings } = report;
  if (job.kind === "program") {
    for (const { key, message } of job.unfilled ?? []) report.warn(key, message);
    return { plan: planProgram(job, testCase.thresholds), errors, warnings };
  }
  const layout = job.kind === "ranks" ? ranksLayout(job) : layOut(job, report);
  const request = allocate(job, layout?.components ?? [], context.supportsSegment, report);
  if (!layout) return { errors, warnings };
  const draft: Draft = {
    job,
    report,
    ports: new PortTable(report),
    components: layout.components,
    mounts: [...jobMounts(job, testCase.name, layout.head, report), ...preparationMounts(job)],
    nodeImage: context.nodeImage,
    files: [],
    prerequisites: [],
    notes: [],
  };
  for (const { key, message } of job.unfilled ?? []) report.warn(key, message);
  for (const file of job.files ?? []) need(draft, { kind: "file", ...file });
  checkSpelling(job, draft.mounts, report);
  reserveServicePorts(draft, layout);
  if (job.model?.source === "folder") need(draft, { kind: "folder", path: job.model.path, key: "model.path" });
  const course = job.kind === "ranks" ? planRanks({ ...draft, job }, layout) : planServing({ ...draft, job }, layout);
  if (!course || errors.length > 0) return { errors, warnings };

  const power = powerSamples(draft);
  const plan: LaunchPlan = {
    ...request,
    ...(job.networkInterface && { networkInterface: job.networkInterface }),
    ...course,
    phases: finishPhases([nodeCheckPhase(draft, course.phases), ...course.phases], job),
    ...(power && { powerSamples: power }),
    files: draft.files,
    prerequisites: draft.prerequisites,
    ...(job.unfilled?.length && { unfilled: job.unfilled }),
    notes: draft.notes,
  };
  return { plan, errors, warnings };
}

/** Whether the figures come from something other than a real engine. */
export function isSimulated({ job }: Case): boolean {
  return job.kind === "serving" && (job.engine.type === "simulator" || job.engine.type === "mocker");
}

export function isProfiled({ job }: Case): boolean {
  if (job.kind === "program") return job.isProfiled;
  if (job.kind === "ranks") return "profiler" in job.workloads.benchmark;
  return job.kind === "serving" && job.profiling !== undefined;
}
