import type { Threshold } from "../model/case.ts";
import type { ProgramJob } from "../model/job.ts";
import type { Expectation, LaunchPlan } from "../model/plan.ts";

/** The program leaves `run.json` when it succeeds, and the rows that it logged under `history/`. */
export function planProgram(job: ProgramJob, thresholds: Threshold[]): LaunchPlan {
  const steps = thresholds.map(({ at }) => Number(at?.step)).filter(Number.isInteger);
  const expects: Expectation[] = [{ label: "the run", step: "main", files: ["run.json"], point: {} }];
  if (job.logsRows) {
    expects.push({ label: "metrics.history", step: "main", files: ["history/*"], point: {}, rows: { steps } });
  }
  return {
    allocation: [{ nodes: job.nodes, gpusPerNode: job.gpusPerNode, directives: {} }],
    timeLimitSeconds: job.slurm.timeLimitSeconds,
    env: job.env,
    files: [],
    phases: [],
    program: job.program,
    retryEnv: job.retryEnv,
    expects,
    workerGpus: { prefill: 0, decode: 0, agg: 0 },
    prerequisites: [],
    ...(job.unfilled?.length && { unfilled: job.unfilled }),
    notes: [],
  };
}
