import type { PodSettings } from "../../model/pods.ts";
import type { JobRequest } from "../scheduler.ts";
import { objectName } from "./metadata.ts";

// A namespace with a quota refuses a Pod in which any container lacks a request or a limit.

const LITTLE = { cpu: "10m", memory: "32Mi" };

/** For a container that only passes text on. */
export const CARRIER_RESOURCES = { requests: LITTLE, limits: { cpu: "200m", memory: "128Mi" } };
export const INIT_RESOURCES = { requests: LITTLE, limits: { cpu: "1", memory: "1Gi" } };
/** For Ray's command line. */
export const SUBMITTER_RESOURCES = { requests: { cpu: "100m", memory: "256Mi" }, limits: { cpu: "1", memory: "1Gi" } };

/** It holds the packed folder in memory, several times over. */
export function supervisorResources(resultMebibytes: number): object {
  return {
    requests: { cpu: "100m", memory: "256Mi" },
    limits: { cpu: "2", memory: `${1024 + 6 * resultMebibytes}Mi` },
  };
}

/** A further image may run the load generator or a proxy, which a limit of our own choosing would slow. */
export function furtherImageResources({ cpuLimit, memoryLimit }: PodSettings): object {
  return { requests: LITTLE, limits: { cpu: cpuLimit, memory: memoryLimit } };
}

export function mainResources(job: JobRequest, settings: PodSettings, gpus: number): object {
  const { gpuResourceMode: mode, rdma } = settings;
  const gpuResource = mode === "mig" ? `nvidia.com/mig-${settings.migProfile}` : "nvidia.com/gpu";
  const devices = {
    ...(gpus > 0 && mode !== "dra" && { [gpuResource]: String(gpus) }),
    ...(rdma?.resourceName && { [rdma.resourceName]: String(rdma.count ?? 1) }),
  };
  return {
    requests: { cpu: settings.cpuRequest, memory: settings.memoryRequest, ...devices },
    limits: { cpu: settings.cpuLimit, memory: settings.memoryLimit, ...devices },
    claims: resourceClaims(job, settings, gpus)?.map(({ name }) => ({ name })),
  };
}

/** What a Pod asks for through DRA, if anything. */
export function resourceClaims(job: JobRequest, settings: PodSettings, gpus: number): { name: string }[] | undefined {
  const { gpuResourceMode, gpuClaimTemplate, imex } = settings;
  const claims = [
    ...(gpuResourceMode === "dra" ? [{ name: "gpu", resourceClaimTemplateName: gpuClaimTemplate }] : []),
    ...(imex ? [{ name: "imex-channel", resourceClaimTemplateName: imex.claimTemplate ?? objectName(job) }] : []),
  ];
  return gpus > 0 && claims.length > 0 ? claims : undefined;
}
