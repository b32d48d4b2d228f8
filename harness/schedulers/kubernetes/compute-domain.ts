import { nodeCount } from "../../model/plan.ts";
import type { JobRequest } from "../scheduler.ts";
import { objectMetadata, objectName, settingsOf } from "./metadata.ts";
import type { Manifest } from "./objects.ts";

export const COMPUTE_DOMAINS = "computedomains.resource.nvidia.com";

export function hasComputeDomain(job: JobRequest): boolean {
  const { imex } = settingsOf(job);
  return imex !== undefined && !imex.claimTemplate && job.plan.allocation.some(({ gpusPerNode }) => gpusPerNode > 0);
}

/** NVIDIA's DRA driver answers it with a ResourceClaimTemplate, from which each Pod claims its IMEX channel. */
export function computeDomain(job: JobRequest): Manifest {
  const spec = { numNodes: nodeCount(job.plan), channel: { resourceClaimTemplate: { name: objectName(job) } } };
  return { apiVersion: "resource.nvidia.com/v1beta1", kind: "ComputeDomain", metadata: objectMetadata(job), spec };
}
