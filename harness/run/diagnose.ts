import { basename } from "node:path";
import type { JobReport } from "../model/job-report.ts";
import type { LaunchPlan } from "../model/plan.ts";
import type { Cause } from "../model/verdict.ts";
import type { JobState } from "../store/run-state.ts";
import { hintFor } from "../triage/index.ts";
import type { Reading } from "./read-job.ts";
import { INTERRUPTED } from "./submitter.ts";

/** States that say the cause themselves. */
const STATES: Record<string, [causeClass: string, message: string]> = {
  NODE_FAIL: ["node_failure", "a node failed"],
  BOOT_FAIL: ["node_failure", "a node did not boot"],
  PREEMPTED: ["preempted", "the job was preempted"],
  EVICTED: ["preempted", "the job was evicted"],
  CONTAINER_ERROR: ["container", "a container could not start"],
  TIMEOUT: ["time_limit", "the job reached its time limit"],
  OUT_OF_MEMORY: ["host_oom", "the job ran out of host memory"],
  DEADLINE: ["queue_timeout", "the job could not run before its deadline"],
  LOST: ["lost", "the scheduler no longer knows the job, and it did not finish"],
};
/** What the job script can tell by itself, where the logs add nothing. */
const OWN_CLASSES = ["startup_timeout", "stall", "port_in_use", "result_size"];
/** How the job script ends when it finds its folder revoked. */
const REVOKED_EXIT = "75:0";
const OUTSIDE_FORCES = ["preempted", "node_failure", "time_limit"];

const HINTS: Record<string, string> = {
  queue_timeout: "Raise the queue_timeout setting, or ask for fewer nodes or another partition.",
  startup_timeout: "See how far the servers' logs got. health_check and resilience.startup_timeout set the limits.",
  stall: "See where the logs stop. If the job is only quiet, raise resilience.stall_timeout.",
  result_size: "Raise kubernetes.result_size_mib, or have the benchmark write less.",
  submission: "Change the job's size, time limit or partition to what the site allows.",
};

/** Why a job did not complete, from the scheduler's state, the script's own record and the logs. */
export function diagnose(job: JobState, ended: JobReport, reading: Reading, plan: LaunchPlan): Cause {
  const cause =
    ourOwnDoing(job, ended, reading) ??
    earlyWarning(ended, reading, plan) ??
    fromState(ended, reading) ??
    fromLogs(ended, reading);
  const hint = cause.hint ?? HINTS[cause.class] ?? hintFor(cause.class);
  return hint ? { ...cause, hint } : cause;
}

/** The nodes to keep a retry away from. */
export function suspectNodes(cause: Cause, nodes: string[], ended: JobReport, { record }: Reading): string[] {
  if (["preempted", "lost", "queue_timeout", "client_limited"].includes(cause.class)) return [];
  const down = [...record.silentNodes, ...(ended.failedNodes ?? [])];
  const evidence = `${basename(cause.evidence?.file ?? "")} ${cause.evidence?.text ?? ""}`.split(/[^A-Za-z0-9.-]+/);
  const named = nodes.filter((node) => (cause.class === "node_failure" ? down : evidence).includes(node));
  return named.length > 0 ? named : nodes;
}

function ourOwnDoing({ cancel }: JobState, { state, exit }: JobReport, { record }: Reading): Cause | undefined {
  if (exit === REVOKED_EXIT && record.jobId === undefined) {
    return { class: "not_submitted", message: "the job arrived after its submission had been given up" };
  }
  // A job may end by itself just before our cancel reaches it.
  const wasCancelled = state === "CANCELLED" || state === "LOST" || record.failure?.kind === "signal";
  if (!cancel || !wasCancelled) return undefined;
  const detail = cancel.detail ?? "no reason given";
  switch (cancel.reason) {
    case "interrupted":
      return INTERRUPTED;
    case "blocked":
      return { class: "submission", message: `the job could never start, so it was cancelled: ${detail}` };
    case "queue_timeout":
      return {
        class: "queue_timeout",
        message: `the job waited too long in the queue, so it was cancelled: ${detail}`,
      };
    case "overdue":
      return { class: "time_limit", message: `the job was still ${detail} an hour past its time limit` };
  }
}

/** A config may ask Slurm to signal its script before the time limit. A cancel would have left the state CANCELLED. */
function earlyWarning({ state }: JobReport, { record, logCause }: Reading, plan: LaunchPlan): Cause | undefined {
  const signal = String(plan.allocation[0]?.directives.signal);
  if (state !== "FAILED" || record.failure?.kind !== "signal" || !/^R?BR?:/.test(signal)) return undefined;
  if (logCause && OUTSIDE_FORCES.includes(logCause.class)) return undefined;
  return { class: "time_limit", message: `the job neared its time limit, and --signal=${signal} stopped it` };
}

function fromState({ state, detail }: JobReport, { record, logCause }: Reading): Cause | undefined {
  const [causeClass, message] = STATES[state] ?? [];
  if (causeClass && message) {
    return {
      class: causeClass,
      message: detail ? `${message}: ${detail}` : message,
      ...(logCause?.class === causeClass && { evidence: logCause.evidence }),
    };
  }
  if (record.silentNodes.length > 0) {
    const message = `${record.silentNodes.join(", ")} stopped answering, and ${record.failure?.message ?? "the job failed"}`;
    return { class: "node_failure", message };
  }
  if (state !== "CANCELLED" && record.failure?.kind !== "signal") return undefined;
  if (logCause && OUTSIDE_FORCES.includes(logCause.class)) return logCause;
  return { class: "cancelled", message: "the job was cancelled, and not by this run" };
}

function fromLogs({ exit, reason }: JobReport, { record, logCause }: Reading): Cause {
  const { failure } = record;
  const unexplained =
    exit === "0:53"
      ? "Slurm could not start the job (0:53): most often its folder is not visible from the compute nodes"
      : `the job failed${exit ? ` with exit code and signal ${exit}` : ""}${reason ? ` (${reason})` : ""}`;
  const message = failure?.message ?? unexplained;
  if (logCause && logCause.class !== "none" && logCause.class !== "unknown") {
    // A fatal line is the evidence itself, and need not be quoted twice.
    return failure?.kind === "fatal_log" ? logCause : { ...logCause, message: `${message}: ${logCause.message}` };
  }
  const causeClass = failure && OWN_CLASSES.includes(failure.kind) ? failure.kind : "unknown";
  return { class: causeClass, message, ...(logCause?.evidence && { evidence: logCause.evidence }) };
}
