import { posix } from "node:path";
import { type LaunchPlan, type Mount, type Step, stepsOf } from "../../model/plan.ts";
import type { VolumeMount } from "../../model/pods.ts";
import { bindText } from "../../model/text.ts";
import { InputError } from "../../support/errors.ts";
import { CARRIER_BYTES, POD_FILES, POD_OUTPUT, POD_RUN } from "../../support/pod-layout.ts";
import type { JobRequest } from "../scheduler.ts";
import { objectName, settingsOf } from "./metadata.ts";
import { type ContainerRequest, DATA_VOLUME, OUTPUT_VOLUME } from "./pod-template.ts";

export const SUPERVISOR = "disagg";
/** Not the slim one, which lacks curl. */
export const DEFAULT_NODE_IMAGE = "node:22-bookworm";
const DEFAULT_RESULT_MEBIBYTES = 18;

export function nodeImageOf(plan: LaunchPlan): string {
  return plan.pods?.nodeImage ?? DEFAULT_NODE_IMAGE;
}

export function carrierNames({ pods }: LaunchPlan): string[] {
  const length = Math.ceil(((pods?.resultMebibytes ?? DEFAULT_RESULT_MEBIBYTES) * 2 ** 20) / CARRIER_BYTES);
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

export function stepContainers(job: JobRequest): { containers: ContainerRequest[]; volumes: { name: string }[] } {
  const { plan } = job;
  const hostPaths: string[] = [];
  const containers = [...containerNames(plan)].map(([image, name]): ContainerRequest => {
    const mounts = stepsOf(plan).flatMap(({ container }) => (container?.image === image ? container.mounts : []));
    return {
      name,
      image,
      role: name === "main" ? "main" : "steps",
      command: ["bash", `${POD_FILES}/container.sh`, `${POD_RUN}/${name}`],
      mounts: mounts.map((mount) => volumeMount(mount, job, hostPaths)),
    };
  });
  return {
    containers,
    volumes: hostPaths.map((path, index) => ({ name: `disagg-host-${index}`, hostPath: { path } })),
  };
}

/** A source is on the data claim or in the job's folder if it lies there, and otherwise on the node. */
function volumeMount(mount: Mount, job: JobRequest, hostPaths: string[]): VolumeMount & { name: string } {
  const [source = "", target = ""] = [mount.source, mount.target].map((path) =>
    bindText(path, (ref) => {
      if (ref.ref === "output") return POD_OUTPUT;
      if (ref.ref === "jobId") return objectName(job);
      throw new InputError(`a Pod's mounts are fixed before it starts, so none can depend on its ${ref.ref}`);
    }),
  );
  const [mountPath = "", flags = ""] = target.split(":");
  const place = { mountPath, ...(/\bro\b/.test(flags) && { readOnly: true }) };
  const { dataPvc, restricted } = settingsOf(job);
  const roots = { [OUTPUT_VOLUME]: POD_OUTPUT, ...(dataPvc && { [DATA_VOLUME]: "/data" }) };
  for (const [name, root] of Object.entries(roots)) {
    const subPath = posix.relative(root, source);
    if (!subPath.startsWith("..")) return { name, ...place, ...(subPath && { subPath }) };
  }
  if (restricted) {
    throw new InputError(
      `${source} is a path on the node, which restricted security forbids: keep it under /data, on kubernetes.data_pvc`,
    );
  }
  if (!source.startsWith("/")) throw new InputError(`${source} cannot be mounted in a Pod: give an absolute path`);
  if (!hostPaths.includes(source)) hostPaths.push(source);
  return { name: `disagg-host-${hostPaths.indexOf(source)}`, ...place };
}
