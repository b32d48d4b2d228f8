import type { Report, Worker } from "../backends/contract.ts";
import type { ServingJob } from "../model/job.ts";
import { GpuCursor, range } from "./packing.ts";
import { evenShare, placedEngine, type RoleSize, roleSizes } from "./sizes.ts";

/** Which node does what. Nodes are indices into the allocation. */
export interface Layout {
  /** The node count of each component of the job. */
  components: number[];
  /** All that are not dedicated, whether or not a worker uses them. */
  workerNodes: number[];
  head: number;
  infra: number;
  /** Of a single frontend. */
  frontend: number;
  client: number;
  workers: Worker[];
}

export function layOut(job: ServingJob, report: Report): Layout | undefined {
  const sizes = roleSizes(job, report);
  if (!sizes) return undefined;
  const { placement } = job;
  const dedicated = (["infra", "frontend", "client"] as const).filter((part) => placement[part] === "dedicated");
  // The client takes the last node, and those that share its node go with it.
  const atEnd = placement.client === "dedicated" ? (placement.shareDedicatedNode ? dedicated : ["client"]) : [];
  const inFront = dedicated.filter((part) => !atEnd.includes(part));
  const firstNode = placement.shareDedicatedNode ? Math.min(inFront.length, 1) : inFront.length;

  const groups = isHeterogeneous(job, sizes, report) ? sizes.map((size) => [size]) : [sizes];
  const workers: Worker[] = [];
  const ends: number[] = [];
  for (const group of groups) {
    const placed = placeWorkers(group, ends.at(-1) ?? firstNode, job, report);
    workers.push(...placed.workers);
    ends.push(placed.end);
  }
  const end = ends.at(-1) ?? firstNode;

  const nodeOf = (part: (typeof dedicated)[number]): number | undefined => {
    if (atEnd.includes(part)) return end;
    return inFront.includes(part) ? Math.min(inFront.indexOf(part), firstNode - 1) : undefined;
  };
  const head = nodeOf("frontend") ?? firstNode;
  const decodeLeaders = workers.filter(({ role }) => role === "decode").map(({ slots }) => slots[0].node);
  const onDecode = (key: string, node: number | undefined): number => {
    if (node === undefined) report.error(key, "there is no decode worker to be placed with: use head or dedicated");
    return node ?? head;
  };
  return {
    components: ends.map((each, index) => each - (ends[index - 1] ?? 0) + (atEnd.length > 0 ? 1 : 0)),
    workerNodes: range(firstNode, end - firstNode),
    head,
    infra: nodeOf("infra") ?? head,
    frontend: placement.frontend === "first_decode" ? onDecode("frontend.placement.node", decodeLeaders[0]) : head,
    client:
      placement.client === "last_decode"
        ? onDecode("benchmark.placement.node", decodeLeaders.at(-1))
        : (nodeOf("client") ?? head),
    workers,
  };
}

function isHeterogeneous(job: ServingJob, sizes: RoleSize[], report: Report): boolean {
  const { heterogeneous, frontend, client } = job.placement;
  if (heterogeneous === "off") return false;
  const obstacle =
    (sizes.some(({ role, nodes }) => role === "agg" || nodes === 0) && "needs prefill and decode nodes of their own") ||
    (placedEngine(job).type !== "sglang" && placedEngine(job).type !== "simulator" && "needs the sglang engine") ||
    ([frontend, client].includes("dedicated") && "cannot have a dedicated frontend or client node");
  if (obstacle && heterogeneous === "required") report.error("resources.het_jobs", `a heterogeneous job ${obstacle}`);
  return !obstacle;
}

/** The roles' node counts are added up: they are not boundaries. */
function placeWorkers(
  sizes: RoleSize[],
  firstNode: number,
  job: ServingJob,
  report: Report,
): { workers: Worker[]; end: number } {
  const requested = Math.max(
    sizes.reduce((sum, { nodes }) => sum + nodes, 0),
    1,
  );
  const colocated = isColocated(job, sizes);
  const cursor = new GpuCursor(firstNode, job.gpusPerNode);
  const workers = sizes.flatMap(({ role, spec, workers: count, gpus }) => {
    if (role === "decode" && !colocated && cursor.end < firstNode + requested) cursor.leavePartUsedNode();
    return range(0, count).map((index): Worker => {
      const share = evenShare(gpus, job);
      const slots = share ? cursor.takeEvenly(gpus, share) : cursor.take(gpus);
      if (job.placement.spreadWorkers) cursor.leavePartUsedNode();
      return { role, index, spec, slots };
    });
  });

  const used = cursor.end - firstNode;
  const key = `roles.${sizes.at(-1)?.role}.nodes`;
  if (used > Math.max(requested, colocated ? Math.ceil(totalGpus(sizes) / job.gpusPerNode) : 0)) {
    const wanted = sizes.map((size) => `${size.workers} x ${size.gpus} GPUs for ${size.role}`).join(" and ");
    report.error(key, `${wanted} take ${used} nodes of ${job.gpusPerNode} GPUs, but the config asks for ${requested}`);
    // Planning goes on, to find the config's other faults.
    return { workers, end: cursor.end };
  }
  if (used < requested && !colocated)
    report.warn(key, `the workers use only ${used} of the ${requested} nodes asked for`);
  return { workers, end: firstNode + (colocated ? used : requested) };
}

function isColocated(job: ServingJob, sizes: RoleSize[]): boolean {
  const engine = placedEngine(job);
  if (engine.type !== "vllm" || !engine.colocate || sizes.length < 2) return false;
  return engine.colocateAcrossNodes || totalGpus(sizes) <= job.gpusPerNode;
}

function totalGpus(sizes: RoleSize[]): number {
  return sizes.reduce((sum, { workers, gpus }) => sum + workers * gpus, 0);
}

/** The nodes that these workers use, in order. */
export function nodesOfWorkers(workers: Worker[]): number[] {
  return [...new Set(workers.flatMap(({ slots }) => slots.map(({ node }) => node)))].sort((a, b) => a - b);
}

/** A step cannot span components, so its nodes are split into one list for each. */
export function byComponent(nodes: number[], components: number[]): number[][] {
  return components
    .map((_, index) => nodes.filter((node) => componentOf(node, components) === index))
    .filter((group) => group.length > 0);
}

export function componentOf(node: number, components: number[]): number {
  let end = 0;
  return components.findIndex((count) => {
    end += count;
    return node < end;
  });
}
