import { once } from "node:events";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { checkIntegrity } from "../gates/integrity.ts";
import { type Case, DEFAULT_RETRY_ON } from "../model/case.ts";
import type { JobReport } from "../model/job-report.ts";
import type { LaunchPlan } from "../model/plan.ts";
import type { Attempt, Cause, Check, Outcome } from "../model/verdict.ts";
import type { Cluster } from "../schedulers/scheduler.ts";
import { readJobRecord } from "../schedulers/script/folder.ts";
import type { JobState } from "../store/run-state.ts";
import type { Clock } from "../support/clock.ts";
import { messageOf } from "../support/errors.ts";
import { redact } from "../support/redact.ts";
import type { Rules } from "../triage/index.ts";
import { diagnose, suspectNodes } from "./diagnose.ts";
import type { Reading, ReadRequest } from "./read-job.ts";

export interface Inspection {
  testCase: Case;
  plan: LaunchPlan;
  cluster: Cluster;
  rules: Rules;
  clock: Clock;
  /** How long a shared file system may take to show a job's files. */
  resultTimeoutSeconds: number;
  secrets: string[];
}

const twoAtATime = pLimit(2);

/** What an ended job came to. Never throws: a job that cannot be read has failed. */
export async function inspect(job: JobState, ended: JobReport, inspection: Inspection): Promise<Outcome> {
  const { testCase, secrets } = inspection;
  const reading = await readWhenVisible(job, ended, inspection);
  const attempt = attemptOf(job, ended, reading, inspection);
  const results = reading.found.flatMap((each) => each.results);
  const hasCompleted = ended.state === "COMPLETED";
  // A broken job's missing results follow from its failure, and are no news.
  const found = hasCompleted ? reading.found : reading.found.map((each) => ({ ...each, faults: [] }));
  const checks = found
    .flatMap((each) => checkIntegrity(each, testCase.maxErrorRate))
    .map((check) => ({ ...check, message: redact(check.message, secrets) }));
  if (hasCompleted && results.length > 0 && checks.every((check) => check.ok)) {
    return { status: "measured", attempt, results, checks };
  }

  const cause = hidden(hasCompleted ? incomplete(checks, reading) : diagnose(job, ended, reading), secrets);
  const status = statusOf(cause, testCase);
  const suspects = status === "infra" ? suspectNodes(cause, attempt.nodes, ended, reading) : [];
  return {
    status,
    attempt: { ...attempt, cause, ...(suspects.length > 0 && { suspectNodes: suspects }) },
    results,
    checks,
  };
}

async function readWhenVisible({ dir }: JobState, ended: JobReport, inspection: Inspection): Promise<Reading> {
  const { plan, rules, cluster, clock, resultTimeoutSeconds } = inspection;
  const hasFailed = ended.state !== "COMPLETED";
  // Only a script that exited by itself is sure to have written its record.
  const wroteRecord = !hasFailed || (ended.state === "FAILED" && ended.exit?.endsWith(":0"));
  const deadline = clock.now() + (cluster.remote && wroteRecord ? resultTimeoutSeconds * 1000 : 0);
  while (clock.now() < deadline && !(await isAllVisible(dir))) await clock.sleep(0.5);
  for (let pause = 1; ; pause *= 2) {
    const reading = await readInThread({ dir, plan, rules, hasFailed });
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

/** Results and logs reach gigabytes, and polling must not wait for them. */
function readInThread(request: ReadRequest): Promise<Reading> {
  return twoAtATime(async () => {
    try {
      const worker = new Worker(new URL("../../dist/run/read-job-thread.js", import.meta.url), {
        workerData: request,
        execArgv: [],
      });
      const [reading] = await once(worker, "message");
      return reading;
    } catch (error) {
      const faults = [`the job's folder could not be read: ${messageOf(error)}`];
      const found = request.plan.expects.map((expectation) => ({ expectation, results: [], faults }));
      return { record: await readJobRecord(request.dir), found, identity: {} };
    }
  });
}

function attemptOf(job: JobState, ended: JobReport, { record, identity }: Reading, inspection: Inspection): Attempt {
  const { plan, cluster } = inspection;
  const nodes = [record.nodes, job.started?.nodes ?? [], ended.nodes].find((list) => list.length > 0) ?? [];
  const startedAt = ended.startedAt ?? job.started?.startedAt ?? record.startedAt;
  const endedAt = ended.endedAt ?? record.endedAt;
  const gpus = cluster.remote ? plan.allocation.reduce((sum, each) => sum + each.nodes * each.gpusPerNode, 0) : 0;
  const hours = startedAt === undefined || endedAt === undefined ? 0 : Math.max(0, endedAt - startedAt) / 3_600_000;
  const iso = (time: number | undefined): string | undefined =>
    time === undefined ? time : new Date(time).toISOString();
  return {
    jobId: ended.jobId || null,
    state: ended.state,
    ...(ended.exit && { exit: ended.exit }),
    dir: job.dir,
    nodes,
    submittedAt: new Date(job.since).toISOString(),
    startedAt: iso(startedAt),
    endedAt: iso(endedAt),
    gpuHours: gpus * hours,
    identity: { ...job.identity, ...identity },
  };
}

function incomplete(checks: Check[], { logCause }: Reading): Cause {
  const messages = checks.filter((check) => !check.ok).map((check) => check.message);
  const message = messages.join("\n") || "the job measured nothing";
  const isExplained = logCause !== undefined && logCause.class !== "none";
  return { class: "incomplete", message, ...(isExplained && { evidence: logCause.evidence, hint: logCause.hint }) };
}

function statusOf(cause: Cause, { resilience }: Case): Outcome["status"] {
  if (cause.class === "interrupted" || cause.class === "cancelled") return "cancelled";
  if (cause.class === "submission") return "invalid";
  const clusterFaults: string[] = [...DEFAULT_RETRY_ON, ...resilience.retryOn, "queue_timeout"];
  return clusterFaults.includes(cause.class) ? "infra" : "failed";
}

function hidden(cause: Cause, secrets: string[]): Cause {
  const evidence = cause.evidence && { ...cause.evidence, text: redact(cause.evidence.text, secrets) };
  return { ...cause, message: redact(cause.message, secrets), ...(evidence && { evidence }) };
}
