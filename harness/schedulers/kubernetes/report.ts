import type { JobReport } from "../../model/job-report.ts";
import { admissionWaitOf, faultOf, isFailingToStart, waitOf } from "./faults.ts";
import { kindNamed } from "./kinds.ts";
import type { Address, Memory } from "./notes.ts";
import {
  type ClusterEvent,
  type ClusterObject,
  containersOf,
  failedContainerOf,
  isRelay,
  type Pod,
  timeOf,
} from "./objects.ts";
import type { WorkloadState } from "./workload.ts";

/** After one Pod's trouble, how long the others get to end by themselves and leave their logs. */
const WIND_DOWN_MS = 150_000;

/** One job's share of a poll. */
export interface Sighting {
  workload?: ClusterObject;
  pods: Pod[];
  events: ClusterEvent[];
  isCancelled: boolean;
  now: number;
}

export function remember(address: Address, known: Memory, { workload, pods, events, now }: Sighting): Memory {
  const kind = kindNamed(address.kind);
  const started = pods.filter(({ status }) => status?.phase !== undefined && status.phase !== "Pending");
  const hasStarted = (workload && kind.state(workload).hasStarted) ?? started.length >= address.nodes;
  const starts = started.flatMap(({ status }) => timeOf(status?.startTime) ?? []);
  const placed = pods
    .filter((pod) => !isRelay(pod))
    .sort((a, b) => (kind.place(a) ?? pods.length) - (kind.place(b) ?? pods.length));
  const failingSince = pods.some(isFailingToStart) ? (known.failingSince ?? now) : undefined;
  const fault = faultOf(known.fault, pods, events, now - (failingSince ?? now));
  // A custom resource may replace a failed Pod and go on.
  const isInTrouble = address.kind === "Job" && (fault || pods.some(({ status }) => status?.phase === "Failed"));
  return {
    createdAt: known.createdAt ?? timeOf(workload?.metadata.creationTimestamp),
    startedAt: known.startedAt ?? (hasStarted ? Math.min(now, ...starts) : undefined),
    nodes: [...new Set([...known.nodes, ...placed.flatMap(({ spec }) => spec.nodeName ?? [])])],
    fault,
    failingSince,
    troubleSince: known.troubleSince ?? (isInTrouble ? now : undefined),
  };
}

/** Undefined if the cluster does not know the job, and nothing says why. */
export function reportOf(address: Address, memory: Memory, sighting: Sighting): JobReport | undefined {
  const { workload, pods, events, isCancelled, now } = sighting;
  const { fault, startedAt, nodes, createdAt, troubleSince = now } = memory;
  const base = { jobId: address.name, nodes, startedAt };
  const finishes = pods.flatMap(containersOf).flatMap(({ state }) => timeOf(state?.terminated?.finishedAt) ?? []);
  const isOver = pods.length > 0 && pods.every(({ status }) => /^(Succeeded|Failed)$/.test(status?.phase ?? ""));
  const endedAt = isOver && finishes.length > 0 ? Math.max(...finishes) : now;
  const ended = (state: string, more?: Partial<JobReport>): JobReport => ({
    ...base,
    phase: "ended",
    state,
    endedAt,
    ...more,
  });
  const broken =
    fault && ended(fault.state, { detail: fault.reason, ...(fault.node && { failedNodes: [fault.node] }) });

  if (!workload || workload.metadata.deletionTimestamp) {
    if (isCancelled) return ended("CANCELLED");
    // Too early for its TTL, so somebody deleted it.
    const wasDeleted = createdAt !== undefined && now < createdAt + address.ttlSeconds * 1000;
    return broken ?? (wasDeleted ? ended("CANCELLED") : undefined);
  }
  const { phase, reason } = kindNamed(address.kind).state(workload);
  if (phase === "succeeded") return ended("COMPLETED", { exit: "0:0" });
  if (phase === "timed-out") return ended("TIMEOUT", { detail: reason });
  if (phase === "failed" || now - troubleSince > WIND_DOWN_MS || fault?.state === "CONTAINER_ERROR") {
    const failure = failureOf(address, pods, { phase, reason });
    return broken ?? ended(failure.state, failure);
  }
  if (phase === "suspended" && startedAt !== undefined) {
    return ended("PREEMPTED", { detail: `its queue suspended the ${address.kind} after it had started` });
  }
  if (startedAt !== undefined) return { ...base, phase: "running", state: "RUNNING" };
  const wait = phase === "suspended" ? admissionWaitOf(events) : waitOf(pods, events, address.nodes);
  return { ...base, phase: "queued", state: "PENDING", ...wait };
}

function failureOf(
  address: Address,
  pods: Pod[],
  { reason }: WorkloadState,
): Pick<JobReport, "state" | "exit" | "reason" | "detail"> {
  for (const pod of pods) {
    const culprit = failedContainerOf(pod);
    if (!culprit) continue;
    const exit = `${culprit.state?.terminated?.exitCode}:0`;
    return { state: "FAILED", exit, reason: `container ${culprit.name} of Pod ${pod.metadata.name}` };
  }
  const isExplained =
    address.kind !== "Job" ||
    pods.some(({ status, metadata }) => status?.phase === "Failed" && !metadata.deletionTimestamp);
  // A drain leaves no event, and its mark goes with the Pod, which may be gone between two polls.
  return isExplained ? { state: "FAILED", reason } : { state: "EVICTED", detail: "one of its Pods was deleted" };
}
