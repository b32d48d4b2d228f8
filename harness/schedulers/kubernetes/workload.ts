import type { JobRequest } from "../scheduler.ts";
import type { ClusterObject, Manifest, Pod } from "./objects.ts";

/** A kind of object that runs a job's Pods. */
export interface WorkloadKind {
  /** As kubectl takes it: `jobs.batch`. */
  resource: string;
  /**
   * The workload, last, after a Service of the same name if it needs one. Use `workloadMetadata` and `podTemplate`,
   * by whose labels it and its Pods are found. The ConfigMap and the Secret are added for it.
   */
  render(job: JobRequest): Manifest[];
  /** What its program needs in the ConfigMap, by file name. */
  files?(job: JobRequest): Record<string, string>;
  state(workload: ClusterObject): WorkloadState;
  /** The number in `pod-N.log`. The output folder is sought in the logs of Pod 0. Those without one are numbered on. */
  place(pod: Pod): number | undefined;
}

export interface WorkloadState {
  /** `active` covers Pods that are yet to be created or scheduled. */
  phase: "suspended" | "active" | "succeeded" | "failed" | "timed-out";
  reason?: string;
  /** Whether the work has begun, for a kind that knows. Otherwise: when every node's Pod has started. */
  hasStarted?: boolean;
}
