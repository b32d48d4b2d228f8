import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import type { JobHandle, JobReport } from "../../model/job-report.ts";
import { refsIn } from "../../model/text.ts";
import { messageOf } from "../../support/errors.ts";
import { inheritedEnvironment, jobEnvironment } from "../environment.ts";
import type { Cluster, JobRequest, Scheduler, Submission } from "../scheduler.ts";
import { hasEndMarker, JOB_LOG, readJobRecord, revokeFolder, SCRIPT_NAME, writeJobFolder } from "../script/folder.ts";
import { ownReport } from "../script/own-report.ts";
import { renderScript } from "../script/render.ts";
import { leasePorts } from "./ports.ts";
import { isRunningScript, killProcessesOf, signal } from "./processes.ts";
import { localTarget } from "./target.ts";

/** Runs each job's script as a process that outlives the harness, as a Slurm job would. Its id is its pid. */
export class LocalScheduler implements Scheduler {
  readonly #env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = inheritedEnvironment(env);
  }

  async describe(): Promise<Cluster> {
    return { name: "local", supportsSegment: true, startsContainers: false, remote: false };
  }

  async submit(job: JobRequest): Promise<Submission> {
    const lease = await leasePorts(refsIn(job.plan).filter((ref) => ref.ref === "port"));
    let log: number | undefined;
    try {
      const script = await writeJobFolder(job, renderScript(job, localTarget(job, lease.ports)));
      log = openSync(join(job.dir, JOB_LOG), "a");
      const env = jobEnvironment(this.#env, job);
      const child = spawn("bash", [script], { env, detached: true, stdio: ["ignore", log, log] });
      child.unref();
      child.once("close", lease.release);
      return await once(child, "spawn").then(
        (): Submission => ({ outcome: "accepted", jobId: String(child.pid) }),
        (error): Submission => ({ outcome: "refused", message: `bash could not be started: ${messageOf(error)}` }),
      );
    } catch (error) {
      lease.release();
      throw error;
    } finally {
      if (log !== undefined) closeSync(log);
    }
  }

  async poll(jobs: JobHandle[]): Promise<Map<string, JobReport>> {
    const reports = new Map<string, JobReport>();
    for (const job of jobs) {
      const report = await this.#report(job);
      if (report) reports.set(job.name, report);
    }
    return reports;
  }

  async cancel(jobs: JobHandle[]): Promise<void> {
    this.cancelSync(jobs);
  }

  cancelSync(jobs: JobHandle[]): void {
    for (const job of jobs) if (isAlive(job)) signal(Number(job.jobId), "SIGTERM");
  }

  seemsEnded(job: JobHandle): boolean {
    return hasEndMarker(job.dir);
  }

  revoke(job: JobHandle): Promise<boolean> {
    return revokeFolder(job.dir);
  }

  async #report(job: JobHandle): Promise<JobReport | undefined> {
    const jobId = job.jobId ?? (await readJobRecord(job.dir)).jobId;
    if (jobId === undefined) return undefined;
    // Asked first: a script that is gone has written all that it ever will.
    const alive = isAlive({ ...job, jobId });
    const { startedAt, failure } = await readJobRecord(job.dir);
    const own = await ownReport(job.dir);
    if (own) return failure?.kind === "signal" ? { ...own, state: "CANCELLED" } : own;
    if (alive) return { jobId, phase: "running", state: "RUNNING", nodes: [], startedAt };
    killProcessesOf(job.dir);
    return { jobId, phase: "ended", state: "FAILED", reason: "its script ended abruptly", nodes: [], startedAt };
  }
}

function isAlive({ jobId, dir }: JobHandle): boolean {
  return jobId !== undefined && isRunningScript(Number(jobId), join(dir, SCRIPT_NAME));
}
