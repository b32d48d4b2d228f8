import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { JobReport } from "../model/job-report.ts";
import type { Outcome } from "../model/verdict.ts";
import { readJobRecord } from "../schedulers/script/folder.ts";
import type { JobState } from "../store/run-state.ts";
import type { Clock } from "../support/clock.ts";
import { messageOf } from "../support/errors.ts";
import type { Rules } from "../triage/index.ts";
import { type JobContext, outcomeOf } from "./outcome.ts";
import type { Reading, ReadRequest } from "./read-job.ts";
import { readInThread } from "./reading-threads.ts";

export interface Inspection extends JobContext {
  rules: Rules;
  clock: Clock;
  /** How long a shared file system may take to show a job's files. */
  resultTimeoutSeconds: number;
}

/** Never throws: a job that cannot be read has failed. */
export async function inspect(job: JobState, ended: JobReport, inspection: Inspection): Promise<Outcome> {
  return outcomeOf(job, ended, await readWhenVisible(job, ended, inspection), inspection);
}

async function readWhenVisible({ dir }: JobState, ended: JobReport, inspection: Inspection): Promise<Reading> {
  const { plan, rules, cluster, clock, resultTimeoutSeconds } = inspection;
  const hasFailed = ended.state !== "COMPLETED";
  // Only a script that exited by itself is sure to have written its record.
  const wroteRecord = !hasFailed || (ended.state === "FAILED" && ended.exit?.endsWith(":0"));
  const deadline = clock.now() + (cluster.remote && !cluster.isolated && wroteRecord ? resultTimeoutSeconds * 1000 : 0);
  while (clock.now() < deadline && !(await isAllVisible(dir))) await clock.sleep(0.5);
  for (let pause = 1; ; pause *= 2) {
    const reading = await read({ dir, plan, rules, hasFailed });
    const left = (deadline - clock.now()) / 1000;
    if (hasFailed || left <= 0 || reading.found.every((each) => each.faults.length === 0)) return reading;
    await clock.sleep(Math.min(pause, left));
  }
}

async function isAllVisible(dir: string): Promise<boolean> {
  const { exitCode, listing } = await readJobRecord(dir);
  const isVisible = ([name, size]: [string, number]): boolean => {
    try {
      const stats = lstatSync(join(dir, name));
      return !stats.isFile() || stats.size >= size;
    } catch {
      return false;
    }
  };
  return exitCode !== undefined && Object.entries(listing).every(isVisible);
}

async function read(request: ReadRequest): Promise<Reading> {
  try {
    return await readInThread(request);
  } catch (error) {
    const faults = [`the job's folder could not be read: ${messageOf(error)}`];
    const found = request.plan.expects.map((expectation) => ({ expectation, results: [], faults }));
    return { record: await readJobRecord(request.dir), found, identity: {} };
  }
}
