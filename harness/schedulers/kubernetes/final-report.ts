import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { JobHandle, JobReport } from "../../model/job-report.ts";
import { writeFileAtomically } from "../../support/atomic-file.ts";
import { JOB_LOG, readJobRecord, STATE_FOLDER } from "../script/folder.ts";
import { readNote, writeNote } from "./notes.ts";
import type { PodOutput } from "./output.ts";

/** How long a good job's node may take to hand over its logs. */
const FETCH_PATIENCE_MS = 300_000;
/** A failed job's logs are all that explains it, but its other Pods may still hold GPUs. */
const FAILED_FETCH_PATIENCE_MS = 60_000;

/** The job's last report, once its files are here. A good job whose files cannot all be had is not a good job. */
export async function finalReport(job: JobHandle, output: PodOutput, ended: JobReport): Promise<JobReport | undefined> {
  const shortfall = await output.fetch();
  if (shortfall?.kind === "unreadable" && ["COMPLETED", "FAILED"].includes(ended.state)) {
    const since = readNote(job, "fetching") ?? Date.now();
    writeNote(job, "fetching", since);
    const patience = ended.state === "COMPLETED" ? FETCH_PATIENCE_MS : FAILED_FETCH_PATIENCE_MS;
    if (Date.now() - since < patience) return undefined;
  }
  if (ended.state === "FAILED") recordFailure(job, output.failedProgramLog(), ended);
  if (!shortfall) {
    const { failure } = await readJobRecord(job.dir);
    return ended.state === "FAILED" && failure?.kind === "time_limit" ? { ...ended, state: "TIMEOUT" } : ended;
  }
  const reason = `its files did not reach the runner: ${shortfall.why}`;
  appendFileSync(join(job.dir, JOB_LOG), `[disagg] ${reason}\n`);
  if (ended.state !== "COMPLETED") return ended;
  return shortfall.kind === "unsendable"
    ? { ...ended, state: "FAILED", reason }
    : { ...ended, state: "LOST", detail: reason };
}

/** As a job script would have, so that triage reads that log first and quotes its last words. */
function recordFailure({ dir }: JobHandle, log: string | undefined, { exit, reason }: JobReport): void {
  if (!log) return;
  const message = exit
    ? `${reason} exited with status ${Number.parseInt(exit, 10)}`
    : `the job failed${reason ? ` (${reason})` : ""}`;
  writeFileAtomically(join(dir, STATE_FOLDER, "failure"), `exit\t${log}\t${message}\n`);
}
