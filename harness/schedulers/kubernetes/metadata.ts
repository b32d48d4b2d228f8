import { createHash } from "node:crypto";
import type { JobHandle } from "../../model/job-report.ts";
import type { PodSettings } from "../../model/pods.ts";
import type { JobRequest } from "../scheduler.ts";
import type { Manifest } from "./objects.ts";

/** On every object and Pod of a job, with the objects' name as its value. */
export const JOB_LABEL = "disagg-harness/job";
export const GPU_CLASS_LABEL = "tau.azure.com/gpu-class";
/** Long enough for a harness that died on Friday to be resumed on Monday. */
const DEFAULT_TTL_SECONDS = 4 * 86_400;

/** The name of all of a job's objects: a DNS label within a RayJob's 47 characters. */
export function objectName({ name, dir }: JobHandle): string {
  const digest = createHash("sha256").update(`${name}\n${dir}`).digest("hex").slice(0, 10);
  const words = name.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return `${
    words
      .replace(/^[^a-z]+/, "")
      .slice(0, 36)
      .replace(/-$/, "") || "job"
  }-${digest}`;
}

export function settingsOf({ plan }: JobRequest): PodSettings {
  return plan.pods ?? {};
}

export function ttlSeconds(job: JobRequest): number {
  return settingsOf(job).ttlSecondsAfterFinished ?? DEFAULT_TTL_SECONDS;
}

export function labelsOf(job: JobRequest): Record<string, string> {
  const { labels, gpuClass } = settingsOf(job);
  return {
    ...labels,
    ...(gpuClass && { [GPU_CLASS_LABEL]: gpuClass }),
    "app.kubernetes.io/managed-by": "disagg-harness",
    [JOB_LABEL]: objectName(job),
  };
}

export function objectMetadata(job: JobRequest): Manifest["metadata"] {
  const { namespace } = settingsOf(job);
  return { name: objectName(job), ...(namespace && { namespace }), labels: labelsOf(job) };
}

/** With what Kueue reads. */
export function workloadMetadata(job: JobRequest): Manifest["metadata"] {
  const { queue, workloadPriorityClass, annotations } = settingsOf(job);
  return {
    ...objectMetadata(job),
    labels: {
      ...labelsOf(job),
      ...(queue && { "kueue.x-k8s.io/queue-name": queue }),
      ...(workloadPriorityClass && { "kueue.x-k8s.io/priority-class": workloadPriorityClass }),
    },
    annotations: { ...annotations, "disagg-harness/test": job.testId },
  };
}
