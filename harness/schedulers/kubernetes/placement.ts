import { nodeCount } from "../../model/plan.ts";
import type { PodSettings, Topology } from "../../model/pods.ts";
import type { JobRequest } from "../scheduler.ts";
import { GPU_CLASS_LABEL, JOB_LABEL, objectName } from "./metadata.ts";

const TOPOLOGY_LEVELS: Record<Exclude<Topology, "unconstrained">, string> = {
  "same-host": "kubernetes.io/hostname",
  "same-accelerator-domain": "tau.azure.com/accelerator-domain",
  "same-network-domain": "tau.azure.com/network-domain",
  "same-site": "tau.azure.com/site",
};
/** Nodes with one value of it are joined by NVLink. */
const CLIQUE_LABEL = "nvidia.com/gpu.clique";
const GPU_TOLERATIONS = [
  { key: "sku", operator: "Equal", value: "gpu", effect: "NoSchedule" },
  { key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule" },
];

/** The fields of a Pod's spec that choose its node. */
export function placementOf(job: JobRequest, settings: PodSettings, gpus: number): object {
  const { gpuClass, imex, topology } = settings;
  const nodeSelector = {
    ...settings.nodeSelector,
    ...(gpus > 0 && gpuClass && gpuClass !== "any" && { [GPU_CLASS_LABEL]: gpuClass }),
  };
  const tolerations = [...(gpus > 0 ? GPU_TOLERATIONS : []), ...(settings.tolerations ?? [])];
  // Split over two racks, a job would fall back on the network and seem to have regressed.
  const needsOneClique = imex && gpus > 0 && nodeCount(job.plan) > 1 && topology === undefined;
  const affinity = {
    ...(job.avoidNodes.length > 0 && { nodeAffinity: awayFrom(job.avoidNodes) }),
    ...(needsOneClique && { podAffinity: inOneClique(job) }),
  };
  const fields = Object.entries({ nodeSelector, tolerations, affinity });
  return Object.fromEntries(fields.filter(([, value]) => Object.keys(value).length > 0));
}

/** What Kueue reads on a Pod. */
export function topologyAnnotations({ topology }: PodSettings): Record<string, string> {
  if (topology === undefined) return {};
  return topology === "unconstrained"
    ? { "kueue.x-k8s.io/podset-unconstrained-topology": "true" }
    : { "kueue.x-k8s.io/podset-required-topology": TOPOLOGY_LEVELS[topology] };
}

function awayFrom(nodes: string[]): object {
  const matchFields = nodes.map((node) => ({ key: "metadata.name", operator: "NotIn", values: [node] }));
  return { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields }] } };
}

function inOneClique(job: JobRequest): object {
  const term = { labelSelector: { matchLabels: { [JOB_LABEL]: objectName(job) } }, topologyKey: CLIQUE_LABEL };
  return { requiredDuringSchedulingIgnoredDuringExecution: [term] };
}
