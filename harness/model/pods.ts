/** Where a job's Pods go and what they are given. Only Kubernetes reads it. */
export interface PodSettings {
  /** The kubeconfig's own if absent. */
  namespace?: string;
  /** Kueue's LocalQueue. With one, the workload is created suspended, for Kueue to release. */
  queue?: string;
  workloadPriorityClass?: string;
  podPriorityClass?: string;
  topology?: Topology;
  /** `any` selects no node. */
  gpuClass?: string;
  nodeSelector?: Record<string, string>;
  /** For every Pod, besides the usual ones of those with GPUs. */
  tolerations?: Toleration[];
  /** `device-plugin` if absent. */
  gpuResourceMode?: "device-plugin" | "mig" | "dra";
  migProfile?: string;
  /** Under DRA: the ResourceClaimTemplate that gives one Pod its GPUs. */
  gpuClaimTemplate?: string;
  /** Each Pod with GPUs claims an IMEX channel: from this template, or else from a ComputeDomain made for the job. */
  imex?: { claimTemplate?: string };
  /** Of the container `main`, as Kubernetes quantities. */
  cpuRequest?: string;
  cpuLimit?: string;
  memoryRequest?: string;
  memoryLimit?: string;
  /** Adds the capabilities that RDMA needs, and asks for the device if it is named. */
  rdma?: { resourceName?: string; count?: number };
  /** The size of `/dev/shm`. */
  sharedMemory?: string;
  /** Mounted at `/data`. */
  dataPvc?: string;
  /** What the source of a mount must be, by its path. */
  mountTypes?: Record<string, HostPathType>;
  /** Keeps a whole copy of each job's folder. */
  resultPvc?: string;
  /** How much of a job's folder can reach the runner, compressed. */
  resultMebibytes?: number;
  envSecret?: Record<string, { secret: string; key: string }>;
  /** Meet the Pod Security Standard of that name. */
  restricted?: boolean;
  ttlSecondsAfterFinished?: number;
  serviceAccount?: string;
  imagePullSecrets?: string[];
  /** Has Node.js and bash, for each Pod's supervisor. */
  nodeImage?: string;
  /** For the workload and its Pods. */
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** Mounted in every container that runs the job's own commands. */
  volumes?: PodVolume[];
  initContainers?: InitContainer[];
}

export const TOPOLOGIES = [
  "unconstrained",
  "same-host",
  "same-accelerator-domain",
  "same-network-domain",
  "same-site",
] as const;
export type Topology = (typeof TOPOLOGIES)[number];

export interface Toleration {
  key?: string;
  operator?: "Equal" | "Exists";
  value?: string;
  effect?: string;
  tolerationSeconds?: number;
}

export const HOST_PATH_TYPES = [
  "Directory",
  "DirectoryOrCreate",
  "File",
  "Socket",
  "CharDevice",
  "BlockDevice",
] as const;
export type HostPathType = (typeof HOST_PATH_TYPES)[number];

export interface PodVolume {
  /** A DNS label that does not start with `disagg`. */
  name: string;
  /** As Kubernetes spells it: `{emptyDir: {}}`, `{persistentVolumeClaim: {claimName}}`. */
  source: Record<string, unknown>;
  mounts: VolumeMount[];
}

export interface VolumeMount {
  mountPath: string;
  subPath?: string;
  readOnly?: boolean;
}

/** `name` is that of a volume. */
export type NamedMount = VolumeMount & { name: string };

export interface InitContainer {
  name: string;
  image: string;
  command: string[];
  volumeMounts: NamedMount[];
}

/**
 * One command that each of the plan's nodes runs as its Pod's own, in place of phases. It needs `sh`, `tar`, `gzip`
 * and `base64` in its image. It is given DISAGG_JOB_ID, DISAGG_NODE (its index), DISAGG_HOST_0 (the first Pod's
 * name in DNS) and DISAGG_OUTPUT, an empty folder. What the first Pod leaves there reaches the job's folder on the
 * runner, and each Pod's output becomes `pod-N.log` there.
 */
export interface PodProgram {
  image: string;
  /** Taken literally: `$(NAME)` is not expanded. */
  command: string[];
  workingDir?: string;
  /** Over the plan's `env`, in which only plain text and secrets are allowed. */
  env?: Record<string, string>;
  /** For POD_FILES: by file name (letters, digits, `.`, `_` and `-`), as base64. Under 1 MiB in all. */
  files?: Record<string, string>;
  /** Between SIGTERM and SIGKILL; 30 if absent. */
  graceSeconds?: number;
  /** Runs it as this custom resource, and not as a Job. */
  resource?: CustomResource;
}

/** `settings` is whatever the kind's module in `schedulers/kubernetes/` needs. */
export interface CustomResource {
  kind: string;
  settings: unknown;
}

export type PodSize = Pick<PodSettings, "cpuRequest" | "cpuLimit" | "memoryRequest" | "memoryLimit">;

/** The `settings` of a RayJob. Its workers have the job's own size. */
export interface RayCluster {
  head: PodSize;
  pip: string[];
  /** The URI of a zip. */
  workingDir?: string;
}
