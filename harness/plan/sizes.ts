import type { Report } from "../backends/contract.ts";
import type { ServingJob } from "../model/job.ts";
import { type Engine, ROLES, type Role, type RoleSpec } from "../model/serving.ts";

const MAX_GPUS = 65_536;

export interface RoleSize {
  role: Role;
  spec: RoleSpec;
  /** What the role adds to the request. Its workers may still run on another role's nodes. */
  nodes: number;
  workers: number;
  gpus: number;
}

/** The engine whose rules decide placement. */
export function placedEngine({ engine }: ServingJob): Engine {
  return (engine.type === "simulator" && engine.standsInFor) || engine;
}

/** Prefill and decode, or agg alone, with every count filled in. Undefined after an error. */
export function roleSizes(job: ServingJob, report: Report): RoleSize[] | undefined {
  const counted = ROLES.filter((role) => job.roles[role]?.nodes || job.roles[role]?.workers);
  if (counted.length === 0) {
    report.error("roles", "no workers: give nodes and workers for prefill and decode, or for agg");
    return undefined;
  }
  if (counted.includes("agg") && counted.length > 1) {
    report.error("roles.agg.workers", "aggregated workers cannot run beside prefill and decode: keep one layout");
    return undefined;
  }
  const pair: Role[] = job.placement.withoutPrefill ? ["decode"] : ["prefill", "decode"];
  const roles: Role[] = counted.includes("agg") ? ["agg"] : pair;
  const sizes = roles.map((role) => sizeOf(role, job));
  const faults = sizes.flatMap((size) => faultOf(size, job) ?? []);
  for (const { key, message } of faults) report.error(key, message);
  return faults.length === 0 ? sizes : undefined;
}

function sizeOf(role: Role, job: ServingJob): RoleSize {
  const spec = job.roles[role] ?? { env: {}, args: {} };
  const { nodes = 0, workers = 0 } = spec;
  const shared = role === "decode" && spec.nodes === 0 ? sizeOf("prefill", job).gpus : job.gpusPerNode;
  const gpus = spec.gpus ?? (nodes && workers ? Math.floor((nodes * job.gpusPerNode) / workers) : shared);
  return { role, spec, nodes, workers, gpus };
}

/** The GPUs that a worker takes on each of its nodes, if it is to be spread evenly and can be. */
export function evenShare(gpus: number, { placement, gpusPerNode }: ServingJob): number | undefined {
  const share = gpus / Math.ceil(gpus / gpusPerNode);
  return placement.evenSpread && Number.isInteger(share) ? share : undefined;
}

function faultOf(size: RoleSize, job: ServingJob): { key: string; message: string } | undefined {
  const { role, spec, nodes, workers, gpus } = size;
  const { gpusPerNode } = job;
  const sizeKey = `roles.${role}.${spec.gpus === undefined ? "workers" : "gpus"}`;
  if (workers < 1) {
    const otherwise = role === "agg" ? "" : ". For one kind of worker alone, use the agg role";
    return { key: `roles.${role}.workers`, message: `expected 1 or more ${role} workers${otherwise}` };
  }
  if (gpus < 1) {
    const cause = spec.gpus === undefined ? `${workers} workers on ${nodes * gpusPerNode} GPUs get none each` : "got 0";
    return { key: sizeKey, message: `a worker needs at least one GPU: ${cause}` };
  }
  if (Math.max(nodes * gpusPerNode, workers * gpus) > MAX_GPUS) {
    return { key: `roles.${role}.nodes`, message: `${role} asks for more than the limit of ${MAX_GPUS} GPUs` };
  }
  if (evenShare(gpus, job)) return undefined;
  const rest = gpus > gpusPerNode ? gpus % gpusPerNode : 0;
  // TensorRT-LLM can end on part of a node, but takes a rank's device as its number modulo the GPUs that it sees.
  if (rest > 0 && !(placedEngine(job).type === "trtllm" && (gpus - rest) % rest === 0)) {
    const whole = `${gpus - rest} or ${gpus - rest + gpusPerNode}`;
    return {
      key: sizeKey,
      message: `a ${role} worker of ${gpus} GPUs does not fill nodes of ${gpusPerNode}: give it ${whole}`,
    };
  }
  return undefined;
}
