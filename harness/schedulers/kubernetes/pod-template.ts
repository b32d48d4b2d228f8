import type { PodSettings, PodVolume, Topology, VolumeMount } from "../../model/pods.ts";
import { POD_FILES, POD_OUTPUT, POD_RESULTS, POD_RUN } from "../../support/pod-layout.ts";
import type { JobRequest } from "../scheduler.ts";
import { GPU_CLASS_LABEL, labelsOf, objectName, settingsOf } from "./metadata.ts";
import { literally, type Variable, variablesOf } from "./variables.ts";

export interface ContainerRequest {
  name: string;
  image: string;
  /** The image's own if absent. */
  command?: string[];
  workingDir?: string;
  env?: Variable[];
  /** `main` gets the GPUs, CPU, memory and RDMA. `steps` gets only the job's volumes and variables, and `own` neither. */
  role: "main" | "steps" | "own";
  mounts?: (VolumeMount & { name: string })[];
  /** Mount the result claim. */
  keepsResults?: boolean;
  /** Further fields, as Kubernetes spells them. */
  more?: Record<string, unknown>;
}

export interface PodRequest {
  containers: ContainerRequest[];
  gpus: number;
  /** Over the job's. */
  settings?: PodSettings;
  volumes?: { name: string }[];
  /** Further fields of the Pod's spec. */
  more?: Record<string, unknown>;
}

const TOPOLOGY_LEVELS: Record<Exclude<Topology, "unconstrained">, string> = {
  "same-host": "kubernetes.io/hostname",
  "same-accelerator-domain": "tau.azure.com/accelerator-domain",
  "same-network-domain": "tau.azure.com/network-domain",
  "same-site": "tau.azure.com/site",
};
const GPU_TOLERATIONS = [
  { key: "sku", operator: "Equal", value: "gpu", effect: "NoSchedule" },
  { key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule" },
];
const NOBODY = 65_532;
const RESTRICTED_POD = {
  runAsNonRoot: true,
  runAsUser: NOBODY,
  runAsGroup: NOBODY,
  fsGroup: NOBODY,
  fsGroupChangePolicy: "OnRootMismatch",
  seccompProfile: { type: "RuntimeDefault" },
};
const RESTRICTED_CONTAINER = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
const RDMA_CONTAINER = { capabilities: { add: ["IPC_LOCK", "SYS_RESOURCE", "DAC_OVERRIDE"] } };
/** A namespace with a quota refuses a container that asks for nothing. */
const MODEST = { requests: { cpu: "10m", memory: "32Mi" } };

export const DATA_VOLUME = "disagg-data";
export const OUTPUT_VOLUME = "disagg-output";

/** Fields that are undefined drop out as JSON. */
export function podTemplate(job: JobRequest, request: PodRequest): { metadata: object; spec: object } {
  const settings = { ...settingsOf(job), ...request.settings };
  const { gpus, containers } = request;
  const { restricted, gpuClass, dataPvc, resultPvc } = settings;
  const volumes = [...ownVolumes(job), ...jobVolumes(settings)];
  const hasResultVolume = resultPvc && resultPvc !== dataPvc && containers.some((each) => each.keepsResults);
  const selector = {
    ...settings.nodeSelector,
    ...(gpus > 0 && gpuClass && gpuClass !== "any" && { [GPU_CLASS_LABEL]: gpuClass }),
  };
  const avoided = job.avoidNodes.map((node) => ({ key: "metadata.name", operator: "NotIn", values: [node] }));
  return {
    metadata: { labels: labelsOf(job), annotations: { ...settings.annotations, ...topologyOf(settings) } },
    spec: {
      restartPolicy: "Never",
      enableServiceLinks: false,
      serviceAccountName: settings.serviceAccount,
      imagePullSecrets: settings.imagePullSecrets?.map((name) => ({ name })),
      priorityClassName: settings.podPriorityClass,
      ...(Object.keys(selector).length > 0 && { nodeSelector: selector }),
      ...(gpus > 0 && { tolerations: GPU_TOLERATIONS }),
      ...(avoided.length > 0 && {
        affinity: {
          nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields: avoided }] },
          },
        },
      }),
      ...(restricted && { securityContext: RESTRICTED_POD }),
      ...(gpus > 0 &&
        settings.gpuResourceMode === "dra" && {
          resourceClaims: [{ name: "gpu", resourceClaimTemplateName: settings.gpuClaimTemplate }],
        }),
      initContainers: settings.initContainers?.map((each) => ({
        ...each,
        command: each.command.map(literally),
        resources: MODEST,
        ...(restricted && { securityContext: RESTRICTED_CONTAINER }),
      })),
      containers: containers.map((each) => container(job, each, settings, gpus)),
      volumes: [
        ...volumes.map(({ name, source }) => ({ name, ...source })),
        ...(hasResultVolume ? [{ name: "disagg-results", persistentVolumeClaim: { claimName: resultPvc } }] : []),
        ...(request.volumes ?? []),
      ],
      ...request.more,
    },
  };
}

function container(job: JobRequest, request: ContainerRequest, settings: PodSettings, gpus: number): object {
  const { name, image, command, workingDir, role } = request;
  const { restricted, rdma, dataPvc, resultPvc } = settings;
  const volumes = [...ownVolumes(job), ...(role === "own" ? [] : jobVolumes(settings))];
  // One claim as two volumes of a Pod never mounts.
  const results = { name: resultPvc === dataPvc ? DATA_VOLUME : "disagg-results", mountPath: POD_RESULTS };
  const mounts = [
    ...volumes.flatMap((volume) => volume.mounts.map((mount) => ({ name: volume.name, ...mount }))),
    ...(resultPvc && request.keepsResults ? [results] : []),
    ...(request.mounts ?? []),
  ];
  const env = [...(role === "own" ? [] : variablesOf(job, settings)), ...(request.env ?? [])];
  return {
    name,
    image,
    command: command?.map(literally),
    workingDir,
    env: [...new Map(env.map((variable) => [variable.name, variable])).values()],
    resources: role === "main" ? mainResources(settings, gpus) : MODEST,
    securityContext: restricted ? RESTRICTED_CONTAINER : rdma && role === "main" ? RDMA_CONTAINER : undefined,
    volumeMounts: [...new Map(mounts.map((mount) => [mount.mountPath, mount])).values()],
    ...request.more,
  };
}

function mainResources(settings: PodSettings, gpus: number): object {
  const { gpuResourceMode: mode, rdma } = settings;
  const gpuResource = mode === "mig" ? `nvidia.com/mig-${settings.migProfile}` : "nvidia.com/gpu";
  const devices = {
    ...(gpus > 0 && mode !== "dra" && { [gpuResource]: String(gpus) }),
    ...(rdma?.resourceName && { [rdma.resourceName]: String(rdma.count ?? 1) }),
  };
  return {
    requests: { cpu: settings.cpuRequest, memory: settings.memoryRequest, ...devices },
    limits: { cpu: settings.cpuLimit, memory: settings.memoryLimit, ...devices },
    ...(gpus > 0 && mode === "dra" && { claims: [{ name: "gpu" }] }),
  };
}

function ownVolumes(job: JobRequest): PodVolume[] {
  return [
    volume("disagg-files", POD_FILES, { configMap: { name: objectName(job), defaultMode: 0o555 } }),
    volume("disagg-run", POD_RUN, { emptyDir: {} }),
    volume(OUTPUT_VOLUME, POD_OUTPUT, { emptyDir: {} }),
  ];
}

function jobVolumes({ sharedMemory, dataPvc, volumes = [] }: PodSettings): PodVolume[] {
  return [
    ...(sharedMemory
      ? [volume("disagg-shm", "/dev/shm", { emptyDir: { medium: "Memory", sizeLimit: sharedMemory } })]
      : []),
    ...(dataPvc ? [volume(DATA_VOLUME, "/data", { persistentVolumeClaim: { claimName: dataPvc } })] : []),
    ...volumes,
  ];
}

function volume(name: string, mountPath: string, source: PodVolume["source"]): PodVolume {
  return { name, source, mounts: [{ mountPath }] };
}

function topologyOf({ topology }: PodSettings): Record<string, string> {
  if (topology === undefined) return {};
  return topology === "unconstrained"
    ? { "kueue.x-k8s.io/podset-unconstrained-topology": "true" }
    : { "kueue.x-k8s.io/podset-required-topology": TOPOLOGY_LEVELS[topology] };
}
