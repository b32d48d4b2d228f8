import { OLDER_TOPOLOGIES } from "../../config/catalogue/tau.ts";
import { mergePodSettings, podSettingsOf } from "../../config/pod-settings.ts";
import type { PodSettings, PodSize, Topology } from "../../model/pods.ts";
import type { Reading } from "./reading.ts";

const SMALL: PodSize = { cpuRequest: "2", cpuLimit: "4", memoryRequest: "8Gi", memoryLimit: "16Gi" };
const WITH_GPUS: PodSize = { cpuRequest: "8", cpuLimit: "16", memoryRequest: "64Gi", memoryLimit: "128Gi" };

/** The config's settings over the site's. The site's sizes and RDMA are for its servers, and do not apply. */
export function readPlacement(reading: Reading, site: PodSettings): PodSettings {
  const { config, findings, isRay, launcher, pods } = reading;
  const { policy = {}, compute = {}, runtime = {}, execution = {} } = config;
  if (policy.queue === "auto") findings.warn("policy.queue", "no queue is searched for: the site's is used");
  if (policy.mode === "elastic") findings.warn("policy.mode", "has no effect: the run is admitted whole");
  const own = podSettingsOf({
    kubernetes: {
      namespace: policy.namespace,
      queue: policy.queue === "auto" ? undefined : policy.queue,
      priority_tier: policy.priority_tier ?? policy.priority,
      workload_priority_class: policy.workload_priority_class,
      pod_priority_class: policy.pod_priority_class,
      gpu_class: policy.gpu_class?.replace(/-(nvlink|standalone)/, ""),
      node_selector: policy.node_selector,
      gpu_resource_mode: compute.gpu_resource_mode,
      mig_profile: compute.mig_profile,
      env_secret: runtime.env_secret,
      security: runtime.security,
      ttl_seconds_after_finished: config.run?.ttl_seconds_after_finished,
    },
  });
  const inherited = {
    ...site,
    ...(policy.clear_node_selector && { nodeSelector: undefined }),
    ...(policy.disable_default_priorities && { workloadPriorityClass: undefined, podPriorityClass: undefined }),
  };
  const rdma = runtime.rdma?.enabled ? (site.rdma ?? {}) : undefined;
  const sharesMemory = isRay || rdma || (launcher === "torchrun" && pods * (execution.processes_per_node ?? 1) > 1);
  return mergePodSettings(inherited, own, {
    ...sizeOf(reading, "worker"),
    topology: topologyOf(reading, site.topology),
    rdma,
    sharedMemory: site.sharedMemory ?? (sharesMemory ? "16Gi" : undefined),
    ...metadataOf({ ...experimentOf(reading), team: policy.team, lane: policy.lane }),
  });
}

export function sizeOf({ config, isRay, gpus }: Reading, role: "head" | "worker"): PodSize {
  const compute = config.compute ?? {};
  const written = (prefix: "" | "head_" | "worker_"): PodSize => ({
    cpuRequest: compute[`${prefix}cpu_request`],
    cpuLimit: compute[`${prefix}cpu_limit`],
    memoryRequest: compute[`${prefix}memory_request`],
    memoryLimit: compute[`${prefix}memory_limit`],
  });
  if (!isRay) return written("");
  return [written(""), written(`${role}_`)].reduce(
    (size, over) => ({
      cpuRequest: over.cpuRequest ?? size.cpuRequest,
      cpuLimit: over.cpuLimit ?? over.cpuRequest ?? size.cpuLimit,
      memoryRequest: over.memoryRequest ?? size.memoryRequest,
      memoryLimit: over.memoryLimit ?? over.memoryRequest ?? size.memoryLimit,
    }),
    role === "worker" && gpus > 0 ? WITH_GPUS : SMALL,
  );
}

export function experimentOf({ config }: Reading): Record<string, string> {
  const { project, name, title, group } = config.experiment ?? {};
  const all = Object.entries({ project, experiment: name ?? title ?? group, group });
  return Object.fromEntries(all.flatMap(([key, value]) => (value ? [[key, value]] : [])));
}

function topologyOf({ config, findings, pods }: Reading, usual: Topology | undefined): Topology | undefined {
  const written = config.policy?.topology;
  const topology = (OLDER_TOPOLOGIES[written as keyof typeof OLDER_TOPOLOGIES] ?? written ?? usual) as typeof usual;
  const isWide = topology === undefined || topology === "unconstrained" || topology === "same-site";
  if (!config.runtime?.rdma?.enabled || pods === 1 || !isWide) return topology;
  if (written) findings.warn("policy.topology", "RDMA narrows it to same-network-domain");
  return "same-network-domain";
}

/** A label's value has few characters to choose from, so an annotation has it as written. */
function metadataOf(values: Record<string, string | undefined>): PodSettings {
  const entries = Object.entries(values).flatMap(([key, value]) => (value ? [[`disagg-harness/${key}`, value]] : []));
  const asLabel = (value = "") =>
    value
      .replace(/[^\w.-]+/g, "-")
      .slice(0, 63)
      .replace(/^[-_.]+|[-_.]+$/g, "");
  return {
    labels: Object.fromEntries(entries.map(([key, value]) => [key, asLabel(value)])),
    annotations: Object.fromEntries(entries),
  };
}
