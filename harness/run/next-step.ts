import type { Resilience } from "../model/case.ts";
import type { Cause, Outcome, Status, Verdict } from "../model/verdict.ts";
import type { JobState, TestState } from "../store/run-state.ts";

const MOST_VANISHED_SUBMISSIONS = 5;
/** A test that ended for one of these has no true verdict yet, and a resumed run takes it up again. */
const UNFINISHED = [
  "interrupted",
  "prerequisite_unfinished",
  "scheduler",
  "scheduler_outage",
  "storage",
  "harness",
  "history_unreadable",
];

export type NextStep =
  | { kind: "submit"; delaySeconds: number; avoidNodes: string[]; why?: string }
  | { kind: "judge" }
  | { kind: "conclude"; status: Status; cause: Cause };

export function isUnfinished(cause: Cause | undefined, hasAttempt: boolean): boolean {
  return cause !== undefined && (UNFINISHED.includes(cause.class) || (cause.class === "disk_full" && !hasAttempt));
}

/** An error of our own. It costs one test its verdict, and not the night. */
export function harnessFault(error: unknown): Cause {
  return { class: "harness", message: `disagg-harness failed: ${error instanceof Error ? error.stack : error}` };
}

/** The verdict that a resumed run keeps. */
export function keptVerdict({ verdict, config }: TestState): Verdict | undefined {
  // A config that loaded was refused for what it lacked then, such as a secret or a mount, and may now have.
  if (config && verdict?.cause?.class === "config") return undefined;
  return verdict && !isUnfinished(verdict.cause, verdict.attempts.length > 0) ? verdict : undefined;
}

export function isMeasured(job: JobState): boolean {
  return job.outcome?.status === "measured";
}

export function outcomesOf(jobs: JobState[]): Outcome[] {
  return jobs.flatMap((job) => job.outcome ?? []);
}

/** What a test does next, given its settled jobs. It rests on the journal alone, so a resumed run decides the same. */
export function nextStep(jobs: JobState[], resilience: Resilience): NextStep {
  const last = jobs.at(-1);
  if (!last) return { kind: "submit", delaySeconds: 0, avoidNodes: [] };
  // Jobs after a measured one are confirmations, and what they come to is for the judge to weigh.
  if (last.outcome?.status === "measured" || jobs.some(isMeasured)) return { kind: "judge" };
  const cause = last.withdrawn ??
    last.outcome?.attempt.cause ?? { class: "unknown", message: "the job left no record" };
  const again = (avoidNodes: string[]): NextStep => ({ kind: "submit", delaySeconds: 0, avoidNodes });

  if (cause.class === "interrupted") return again(last.avoidNodes);
  if (cause.class === "not_submitted") {
    const vanished = jobs.filter((job) => job.withdrawn?.class === "not_submitted").length;
    return vanished < MOST_VANISHED_SUBMISSIONS ? again(last.avoidNodes) : { kind: "conclude", status: "infra", cause };
  }
  if (cause.class === "submission" || cause.class === "config") {
    // A small cluster may have no room without the nodes that we asked it to avoid.
    return last.avoidNodes.length > 0 ? again([]) : { kind: "conclude", status: "invalid", cause };
  }
  if (!last.outcome) return { kind: "conclude", status: "infra", cause };

  const isRetried = (fault: Cause | undefined): boolean => resilience.retryOn.some((name) => name === fault?.class);
  const faults = outcomesOf(jobs).filter(({ attempt }) => isRetried(attempt.cause));
  if (!isRetried(cause) || faults.length > resilience.maxRetries) {
    return { kind: "conclude", status: last.outcome.status, cause };
  }
  return {
    kind: "submit",
    delaySeconds: Math.min(resilience.backoffInitialSeconds * 2 ** (faults.length - 1), resilience.backoffMaxSeconds),
    avoidNodes: [...new Set(faults.flatMap(({ attempt }) => attempt.suspectNodes ?? []))],
    why: `retry ${faults.length} of ${resilience.maxRetries} after ${cause.class}`,
  };
}
