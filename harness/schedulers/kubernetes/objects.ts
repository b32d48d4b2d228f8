// The parts of Kubernetes' objects that are read here.

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; [field: string]: unknown };
  [field: string]: unknown;
}

interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface ClusterObject<Spec = Record<string, unknown>, Status = Record<string, unknown>> {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    creationTimestamp: string;
    deletionTimestamp?: string;
  };
  spec: Spec;
  status?: Status & { conditions?: Condition[] };
}

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  terminated?: { exitCode: number; reason?: string; message?: string; finishedAt?: string };
}

export interface ContainerStatus {
  name: string;
  state?: ContainerState;
  lastState?: ContainerState;
}

export type Pod = ClusterObject<
  { nodeName?: string; containers: { name: string }[] },
  {
    phase?: string;
    reason?: string;
    message?: string;
    startTime?: string;
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  }
>;

export interface ClusterEvent {
  involvedObject: { kind: string; name: string };
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
}

export function conditionOf({ status }: ClusterObject<unknown, unknown>, type: string): Condition | undefined {
  return status?.conditions?.find((each) => each.type === type && each.status === "True");
}

export function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** A container that only repeats Pod 0's output, in a Pod of its own. */
export const RELAY = "submitter";

export function isRelay({ spec }: Pod): boolean {
  return spec.containers[0]?.name === RELAY;
}

/** A Pod that is being deleted was stopped, and did not fail. A relay only echoes a failure. */
export function failedContainerOf(pod: Pod): ContainerStatus | undefined {
  if (pod.metadata.deletionTimestamp || isRelay(pod)) return undefined;
  return containersOf(pod).find(({ state }) => state?.terminated?.exitCode);
}

export function timeOf(stamp: string | undefined): number | undefined {
  return stamp ? Date.parse(stamp) : undefined;
}
