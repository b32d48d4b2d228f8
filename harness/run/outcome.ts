import { CLIENT_LIMITED, checkIntegrity, clientLimitedCause } from "../gates/integrity.ts";
import { type Case, DEFAULT_RETRY_ON } from "../model/case.ts";
import type { JobReport } from "../model/job-report.ts";
import { gpuCount, type LaunchPlan } from "../model/plan.ts";
import type { Attempt, Cause, Check, Outcome } from "../model/verdict.ts";
import type { Cluster } from "../schedulers/scheduler.ts";
import type { JobState } from "../store/run-state.ts";
import { redact } from "../support/redact.ts";
import { diagnose, suspectNodes } from "./diagnose.ts";
import { excerptFor } from "./excerpt.ts";
import type { Reading } from "./read-job.ts";

export interface JobContext {
  testCase: Case;
  plan: LaunchPlan;
  cluster: Cluster;
  secrets: string[];
}

/** What an ended job came to, from the scheduler's word and what its folder holds. */
export function outcomeOf(job: JobState, ended: JobReport, reading: Reading, context: JobContext): Outcome {
  const { testCase, secrets } = context;
  const attempt = attemptOf(job, ended, reading, context);
  const results = reading.found.flatMap((each) => each.results);
  const hasCompleted = ended.state === "COMPLETED";
  // A broken job's missing results follow from its failure, and are no news.
  const found = hasCompleted ? reading.found : reading.found.map((each) => ({ ...each, faults: [] }));
  const checks = found
    .flatMap((each) => checkIntegrity(each, testCase.maxErrorRate))
    .map((check) => ({ ...check, message: redact(check.message, secrets) }));
  const limited = clientLimitedCause(reading.found, checks);
  if (hasCompleted && !limited && results.length > 0 && checks.every((check) => check.ok)) {
    return { status: "measured", attempt, results, checks };
  }

  const cause = hidden(
    hasCompleted ? (limited ?? incomplete(checks, reading)) : diagnose(job, ended, reading, context.plan),
    secrets,
  );
  const status = statusOf(cause, testCase);
  const suspects = status === "infra" ? suspectNodes(cause, attempt.nodes, ended, reading) : [];
  const excerpt = excerptFor(cause, reading.excerpt, secrets);
  return {
    status,
    attempt: { ...attempt, cause, ...(excerpt && { excerpt }), ...(suspects.length > 0 && { suspectNodes: suspects }) },
    results,
    checks,
  };
}

function attemptOf(job: JobState, ended: JobReport, { record, identity }: Reading, context: JobContext): Attempt {
  const { plan, cluster } = context;
  const nodes = [record.nodes, job.started?.nodes ?? [], ended.nodes].find((list) => list.length > 0) ?? [];
  const startedAt = ended.startedAt ?? job.started?.startedAt ?? record.startedAt;
  const endedAt = ended.endedAt ?? record.endedAt;
  const gpus = cluster.remote ? gpuCount(plan) : 0;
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
    benchmarkAt: iso(record.benchmarkAt),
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
  const clusterFaults: string[] = [...DEFAULT_RETRY_ON, ...resilience.retryOn, "queue_timeout", CLIENT_LIMITED];
  return clusterFaults.includes(cause.class) ? "infra" : "failed";
}

function hidden(cause: Cause, secrets: string[]): Cause {
  const evidence = cause.evidence && { ...cause.evidence, text: redact(cause.evidence.text, secrets) };
  return { ...cause, message: redact(cause.message, secrets), ...(evidence && { evidence }) };
}
