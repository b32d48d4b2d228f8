import { type LaunchPlan, type Step, stepsOf } from "../../model/plan.ts";
import { CARRIER_BYTES, POD_FILES, POD_RUN } from "../../support/pod-layout.ts";
import type { JobRequest } from "../scheduler.ts";
import { PodMounts } from "./mounts.ts";
import type { ContainerRequest, PodRequest } from "./pod-template.ts";

export const SUPERVISOR = "disagg";
/** Not the slim one, which lacks curl. */
export const DEFAULT_NODE_IMAGE = "node:22-bookworm";
const DEFAULT_RESULT_MEBIBYTES = 18;

export function nodeImageOf(plan: LaunchPlan): string {
  return plan.pods?.nodeImage ?? DEFAULT_NODE_IMAGE;
}

export function resultMebibytesOf({ pods }: LaunchPlan): number {
  return pods?.resultMebibytes ?? DEFAULT_RESULT_MEBIBYTES;
}

export function carrierNames(plan: LaunchPlan): string[] {
  const length = Math.ceil((resultMebibytesOf(plan) * 2 ** 20) / CARRIER_BYTES);
  return Array.from({ length }, (_, index) => `results-${index}`);
}

export function imageOf(step: Step, plan: LaunchPlan): string {
  return step.container?.image ?? nodeImageOf(plan);
}

/** A container for each image, by image. `main`, which holds the GPUs, is the workers', or else the benchmark's. */
export function containerNames(plan: LaunchPlan): Map<string, string> {
  const steps = stepsOf(plan).filter((step) => step.nodes.length > 0);
  const foremost = [...steps.filter((step) => step.gpus?.length), ...steps.filter((step) => step.role === "benchmark")];
  const images = new Set([...foremost, ...steps].map((step) => imageOf(step, plan)));
  return new Map([...images].map((image, index) => [image, index === 0 ? "main" : `image-${index}`]));
}

export function stepContainers(job: JobRequest): Omit<PodRequest, "gpus"> {
  const { plan } = job;
  const podMounts = new PodMounts(job);
  const containers = [...containerNames(plan)].map(([image, name]): ContainerRequest => {
    const mounts = stepsOf(plan).flatMap(({ container }) => (container?.image === image ? container.mounts : []));
    return {
      name,
      image,
      role: name === "main" ? "main" : "steps",
      command: ["bash", `${POD_FILES}/container.sh`, `${POD_RUN}/${name}`],
      mounts: mounts.map((mount) => podMounts.add(mount)),
    };
  });
  const checks = podMounts.checks(nodeImageOf(plan));
  return {
    containers,
    volumes: podMounts.hostVolumes(),
    ...(checks.length > 0 && { settings: { initContainers: checks } }),
  };
}
