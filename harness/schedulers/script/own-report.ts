import type { JobReport } from "../../model/job-report.ts";
import { readJobRecord } from "./folder.ts";

/** How a job ended, by its own account. Undefined unless its script ran to the end. */
export async function ownReport(dir: string): Promise<JobReport | undefined> {
  const { jobId, exitCode, failure, nodes, startedAt, endedAt } = await readJobRecord(dir);
  if (exitCode === undefined || jobId === undefined) return undefined;
  const broken = failure?.kind === "time_limit" ? "TIMEOUT" : "FAILED";
  const state = exitCode === 0 ? "COMPLETED" : broken;
  return { jobId, phase: "ended", state, exit: `${exitCode}:0`, nodes, startedAt, endedAt };
}
