import { MOUNT_CHECK } from "./mounts.ts";
import type { Fault } from "./notes.ts";
import { type ClusterEvent, conditionOf, containersOf, type Pod } from "./objects.ts";

/** The first explains the later ones. */
const PRECEDENCE = ["OUT_OF_MEMORY", "PREEMPTED", "EVICTED", "NODE_FAIL", "TIMEOUT", "CONTAINER_ERROR"];
const NODE_TROUBLE =
  /^(DeletionByTaintManager|DeletionByPodGC|TaintManagerEviction|NodeLost|NodeShutdown|Shutdown|Terminated|NodeAffinity|UnexpectedAdmissionError|OutOf.*)$/;
const NEVER_STARTS = /^(InvalidImageName|ErrImageNeverPull|StartError|ContainerCannotRun)$/;
/** The kubelet tries these again. */
const START_FAILED = /^(ErrImagePull|ImagePullBackOff|CreateContainerError|CreateContainerConfigError)$/;
const WILL_NOT_PASS =
  /not found|manifest unknown|unauthorized|denied|forbidden|no match for platform|couldn't find key|runAsNonRoot/i;
const WRONG_HOST_PATH = /hostPath type check failed.*/;
const MOUNT_ADVICE = "If it is of another type, or is to be made, say so in kubernetes.mount_types";
/** A registry, a runtime or the kubelet's cache of Secrets may only be busy. */
const START_PATIENCE_MS = 600_000;

export function isFailingToStart(pod: Pod): boolean {
  return containersOf(pod).some(({ state }) => START_FAILED.test(state?.waiting?.reason ?? ""));
}

/** What the cluster did to a job, if anything: the best of what was known and what its Pods and events show now. */
export function faultOf(
  known: Fault | undefined,
  pods: Pod[],
  events: ClusterEvent[],
  failingMs: number,
): Fault | undefined {
  const faults = [
    ...(known ? [known] : []),
    ...pods.flatMap((pod) => podFaults(pod, failingMs)),
    ...events.flatMap(eventFault),
  ];
  return faults.sort((a, b) => PRECEDENCE.indexOf(a.state) - PRECEDENCE.indexOf(b.state))[0];
}

function podFaults(pod: Pod, failingMs: number): Fault[] {
  const faults: Fault[] = [];
  const add = (state: string | undefined, ...words: (string | undefined)[]): void => {
    if (state)
      faults.push({
        state,
        reason: [`Pod ${pod.metadata.name}`, ...words].filter(Boolean).join(": "),
        node: pod.spec.nodeName,
      });
  };
  const disruption = conditionOf(pod, "DisruptionTarget");
  add(stateFor(pod.status?.reason), pod.status?.reason, pod.status?.message);
  if (disruption && pod.status?.reason !== "DeadlineExceeded") {
    add(stateFor(disruption.reason) ?? "EVICTED", disruption.reason, disruption.message);
  }

  for (const { name, state, lastState } of containersOf(pod)) {
    const { reason = "", message = "" } = state?.waiting ?? state?.terminated ?? {};
    if ([reason, lastState?.terminated?.reason].includes("OOMKilled"))
      add("OUT_OF_MEMORY", `container ${name} was OOMKilled`);
    const isHopeless = START_FAILED.test(reason) && (WILL_NOT_PASS.test(message) || failingMs > START_PATIENCE_MS);
    if (isHopeless || NEVER_STARTS.test(reason)) add("CONTAINER_ERROR", `container ${name}`, reason, message);
    if (name === MOUNT_CHECK && state?.terminated?.exitCode === 1) add("CONTAINER_ERROR", message.trim());
  }
  return faults;
}

function eventFault({ involvedObject, reason, message = "" }: ClusterEvent): Fault[] {
  const wrongPath = reason === "FailedMount" && WRONG_HOST_PATH.exec(message)?.[0];
  // The kubelet would try for ever, with the GPUs held.
  if (wrongPath)
    return [{ state: "CONTAINER_ERROR", reason: `Pod ${involvedObject.name}: ${wrongPath}. ${MOUNT_ADVICE}` }];
  // The taint manager reports under one reason both that it will delete a Pod and that it will not.
  const state = involvedObject.kind === "Pod" && !message.startsWith("Cancelling") ? stateFor(reason) : undefined;
  return state ? [{ state, reason: `Pod ${involvedObject.name}: ${reason}: ${message}` }] : [];
}

function stateFor(reason = ""): string | undefined {
  if (NODE_TROUBLE.test(reason)) return "NODE_FAIL";
  if (/^(Preempted|Preempting|PreemptionByScheduler)$/.test(reason)) return "PREEMPTED";
  if (reason === "DeadlineExceeded") return "TIMEOUT";
  return /^Evict/.test(reason) ? "EVICTED" : undefined;
}

/** Why a job's Pods do not all run yet. */
export function waitOf(pods: Pod[], events: ClusterEvent[], wanted: number): { reason?: string; blocked?: boolean } {
  const latest = (reason: RegExp): ClusterEvent | undefined => latestOf(events, reason);
  const refusal = pods.length < wanted ? latest(/^FailedCreate$/)?.message : undefined;
  if (refusal) {
    // Others' Pods use a quota up only for now, and a new namespace gets its service account within moments.
    const isPassing = /exceeded quota|status unknown for quota|serviceaccount "default" not found/.test(refusal);
    return {
      reason: `FailedCreate: ${refusal}`,
      blocked: /is forbidden|is invalid|denied/.test(refusal) && !isPassing,
    };
  }
  for (const pod of pods.filter(({ status }) => status?.phase === "Pending")) {
    const unscheduled = pod.status?.conditions?.find(
      ({ type, status }) => type === "PodScheduled" && status === "False",
    );
    const waiting = containersOf(pod).find(({ state }) => state?.waiting)?.state?.waiting;
    const cause =
      unscheduled ??
      (waiting?.message ? waiting : (latest(/^Failed(Mount|AttachVolume|CreatePodSandBox)$/) ?? waiting));
    if (cause) return { reason: [cause.reason, cause.message].filter(Boolean).join(": ") };
  }
  return {};
}

/** Kueue says why on its own Workload: a quota, or a resource that the queue does not cover. */
export function admissionWaitOf(events: ClusterEvent[]): { reason: string } {
  const why = latestOf(events, /^Pending$/)?.message;
  return { reason: `waiting for its queue to admit it${why ? `: ${why}` : ""}` };
}

function latestOf(events: ClusterEvent[], reason: RegExp): ClusterEvent | undefined {
  return events
    .filter((event) => reason.test(event.reason ?? ""))
    .sort((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""))
    .at(-1);
}
