import type { Static } from "typebox";
import type { PodSettings } from "../model/pods.ts";
import type { kubernetes } from "./catalogue/kubernetes.ts";
import type { Findings } from "./findings.ts";

type Written = Static<typeof kubernetes>;

/** What a site file or a config says under `kubernetes`, with no entry for what it leaves unsaid. */
export function podSettingsOf({ kubernetes: written = {} }: { kubernetes?: Written }): PodSettings {
  const { priority_tier: tier, gpu_resource_mode: mode, rdma, imex, security, env_secret: secrets } = written;
  const tierClass = tier && `taugrid-${tier}`;
  const hasImex = imex?.enabled ?? (imex?.claim_template ? true : undefined);
  const references = Object.entries(secrets ?? {}).map(([name, reference]) => {
    const [secret, key] = reference.split(":");
    return [name, { secret, key }];
  });
  const settings: PodSettings = {
    namespace: written.namespace,
    queue: written.queue,
    workloadPriorityClass: written.workload_priority_class ?? tierClass,
    podPriorityClass: written.pod_priority_class ?? tierClass,
    topology: written.topology,
    gpuClass: written.gpu_class,
    nodeSelector: written.node_selector,
    tolerations: written.tolerations?.map(({ toleration_seconds, ...rest }) => ({
      ...rest,
      tolerationSeconds: toleration_seconds,
    })),
    gpuResourceMode: mode === "nvidia" ? "device-plugin" : mode,
    migProfile: written.mig_profile,
    gpuClaimTemplate: written.gpu_claim_template,
    cpuRequest: written.cpu_request,
    cpuLimit: written.cpu_limit,
    memoryRequest: written.memory_request,
    memoryLimit: written.memory_limit,
    sharedMemory: written.shared_memory,
    dataPvc: written.data_pvc,
    mountTypes: written.mount_types,
    resultPvc: written.result_pvc,
    resultMebibytes: written.result_size_mib,
    envSecret: secrets && Object.fromEntries(references),
    restricted: security?.mode && security.mode === "restricted",
    ttlSecondsAfterFinished: written.ttl_seconds_after_finished,
    serviceAccount: written.service_account,
    imagePullSecrets: written.image_pull_secrets,
  };
  return {
    ...Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined)),
    ...(rdma?.enabled !== undefined && {
      rdma: rdma.enabled ? { resourceName: rdma.resource_name, count: rdma.count } : undefined,
    }),
    ...(hasImex !== undefined && { imex: hasImex ? { claimTemplate: imex?.claim_template } : undefined }),
  };
}

/** A config's own settings. Its `rdma` is completed from the site's, which alone may know the device's name. */
export function ownPodSettings(
  own: { kubernetes?: Written },
  site: { kubernetes?: Written },
  findings: Findings,
): PodSettings {
  if (!own.kubernetes?.rdma) return podSettingsOf(own);
  const rdma = { ...site.kubernetes?.rdma, ...own.kubernetes.rdma };
  const isIdle = own.kubernetes.rdma.enabled === undefined && !rdma.enabled;
  if (isIdle) findings.warn("kubernetes.rdma", "has no effect without `enabled: true`");
  return podSettingsOf({ kubernetes: { ...own.kubernetes, rdma: isIdle ? undefined : rdma } });
}

/** Later ones win: key by key, and within the maps too. */
export function mergePodSettings(...layers: PodSettings[]): PodSettings {
  const merged: PodSettings = Object.assign({}, ...layers);
  for (const key of ["nodeSelector", "envSecret", "mountTypes"] as const) {
    if (merged[key]) merged[key] = Object.assign({}, ...layers.map((layer) => layer[key]));
  }
  return merged;
}
