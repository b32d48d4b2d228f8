import type { NamedMount, PodSettings, PodVolume } from "../../model/pods.ts";
import { POD_FILES, POD_OUTPUT, POD_RESULTS, POD_RUN } from "../../support/pod-layout.ts";
import type { JobRequest } from "../scheduler.ts";
import { labelsOf, objectName, settingsOf } from "./metadata.ts";
import { placementOf, topologyAnnotations } from "./placement.ts";
import {
  CARRIER_RESOURCES,
  furtherImageResources,
  INIT_RESOURCES,
  mainResources,
  resourceClaims,
} from "./resources.ts";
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
  mounts?: NamedMount[];
  /** Mount the result claim. */
  keepsResults?: boolean;
  /** In place of its role's. */
  resources?: object;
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

export const DATA_FOLDER = "/data";
export const DATA_VOLUME = "disagg-data";
export const OUTPUT_VOLUME = "disagg-output";

/** Fields that are undefined drop out as JSON. */
export function podTemplate(job: JobRequest, request: PodRequest): { metadata: object; spec: object } {
  const settings = { ...settingsOf(job), ...request.settings };
  const { gpus, containers } = request;
  const { restricted, dataPvc, resultPvc } = settings;
  const volumes = [...ownVolumes(job), ...jobVolumes(settings)];
  const hasResultVolume = resultPvc && resultPvc !== dataPvc && containers.some((each) => each.keepsResults);
  return {
    metadata: { labels: labelsOf(job), annotations: { ...settings.annotations, ...topologyAnnotations(settings) } },
    spec: {
      restartPolicy: "Never",
      enableServiceLinks: false,
      serviceAccountName: settings.serviceAccount,
      imagePullSecrets: settings.imagePullSecrets?.map((name) => ({ name })),
      priorityClassName: settings.podPriorityClass,
      ...placementOf(job, settings, gpus),
      ...(restricted && { securityContext: RESTRICTED_POD }),
      resourceClaims: resourceClaims(job, settings, gpus),
      initContainers: settings.initContainers?.map((each) => ({
        ...each,
        command: each.command.map(literally),
        resources: INIT_RESOURCES,
        terminationMessagePolicy: "FallbackToLogsOnError",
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
  const resources = {
    main: mainResources(job, settings, gpus),
    steps: furtherImageResources(settings),
    own: CARRIER_RESOURCES,
  };
  return {
    name,
    image,
    command: command?.map(literally),
    workingDir,
    env: [...new Map(env.map((variable) => [variable.name, variable])).values()],
    resources: request.resources ?? resources[role],
    securityContext: restricted ? RESTRICTED_CONTAINER : rdma && role === "main" ? RDMA_CONTAINER : undefined,
    volumeMounts: [...new Map(mounts.map((mount) => [mount.mountPath, mount])).values()],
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
    ...(dataPvc ? [volume(DATA_VOLUME, DATA_FOLDER, { persistentVolumeClaim: { claimName: dataPvc } })] : []),
    ...volumes,
  ];
}

function volume(name: string, mountPath: string, source: PodVolume["source"]): PodVolume {
  return { name, source, mounts: [{ mountPath }] };
}
