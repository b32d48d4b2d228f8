import type { PodProgram } from "./pods.ts";
import type { Serving } from "./serving.ts";
import type { Text } from "./text.ts";
import type { Workloads } from "./workload.ts";

/** What a case runs. Aliases, `$VARIABLES` in paths, defaults and the site's settings are already applied. */
export type Job = ServingJob | RanksJob | ProgramJob;

/** Servers, and workloads that are aimed at them. */
export interface ServingJob extends JobBase, Serving {
  kind: "serving";
}

/** Workloads on whole nodes, with no server. */
export interface RanksJob extends JobBase {
  kind: "ranks";
  nodes: number;
  /** Mounted at `/model` if given. */
  model?: Model;
}

/** A program that Pods run as their own command, such as a training script. */
export interface ProgramJob extends JobBase {
  kind: "program";
  nodes: number;
  program: PodProgram;
  model?: undefined;
  /** What else defines its measurement. */
  settings: object;
  /** It leaves rows of metrics, step by step. */
  logsRows: boolean;
  isProfiled: boolean;
  retryEnv: Record<string, string>;
}

export type Env = Record<string, Text>;
/** Options of `sbatch` or `srun`, without the dashes. An empty value is a bare flag. */
export type SlurmOptions = Record<string, string>;

export interface JobBase {
  /** In lower case. */
  gpuType?: string;
  gpusPerNode: number;
  slurm: SlurmRequest;
  networkInterface?: string;
  /** The site's srtctl checkout: its `configs` folder, setup scripts and sa-bench. */
  srtctlRoot?: string;
  /** That checkout is older than its `runtime_scripts` folder. */
  srtctlIsOld?: boolean;
  /** The image of every step that names no other. Steps run in no container without it. */
  image?: string;
  /** The site's, then the config's. The planner adds the model and srtctl's folders. */
  mounts: MountRequest[];
  /** For every step. `{node}` and `{node_id}` are filled in for workers. */
  env: Env;
  /** The site's bash, run first in every step that has a shell. */
  shellPreamble?: string;
  /** A name under srtctl's `configs` or `configs/patches`, or an absolute path on the host. */
  setupScript?: string;
  workloads: Workloads;
  services: Service[];
  telemetry: Telemetry;
  identity: Identity;
  /** Files of the host that its steps read. */
  files?: { key: string; path: string }[];
  /** Values that are still placeholders. The job can be planned and rehearsed, but not submitted. */
  unfilled?: { key: string; message: string }[];
}

export interface SlurmRequest {
  account?: string;
  partition?: string;
  /** 0 is no limit. */
  timeLimitSeconds: number;
  /** The site's defaults with the config's over them. */
  directives: SlurmOptions;
  srunOptions: SlurmOptions;
  useGpusPerNode: boolean;
  useSegment: boolean;
  useExclusive: boolean;
}

/** `{job_id}`, `{run_name}`, `{log_dir}`, `{model_path}` and `{head_node_ip}` are filled in by the planner. */
export interface MountRequest {
  source: string;
  /** May end in flags, as in `/data:ro`. */
  target: string;
}

export interface Model {
  /** `path` is a folder on the host, or a hub repository (`org/name`, without `hf:`). */
  source: "folder" | "hub";
  path: string;
  /** A node-local folder that the model is copied into before the workers start. */
  stageDir?: string;
}

/** A long-running process of the config's own. */
export interface Service {
  name: string;
  /** Where it stands in the config, such as `services[0]`. */
  key: string;
  /** The command and its arguments. `{node}`, `{head_ip}` and the like are filled in, here and in `env`. */
  argv: string[];
  env: Env;
  /** The job's image if absent. */
  image?: string;
  preamble?: string;
  start: "infra" | "before_workers" | "after_frontend";
  placement: "head" | "infra" | "prefill" | "decode" | "agg" | "workers" | "compute" | "all";
  per: "node" | "worker";
  critical: boolean;
  /** Give it the addresses of etcd and NATS. */
  inheritDiscoveryEnv: boolean;
  /** Give it the address of the Mooncake master. */
  mooncakeStore?: boolean;
  readiness?: Readiness;
  /** Sampled during the benchmark. */
  metrics?: { port: number; path: string };
  /** With `cpus-per-task` and `cpu-bind`. */
  srunOptions: SlurmOptions;
}

export type Readiness = { timeoutSeconds: number; intervalSeconds?: number } & (
  | { kind: "tcp"; port: number }
  | { kind: "http"; port: number; path: string; status?: number }
  | { kind: "log"; pattern: string }
);

export interface Telemetry {
  /** Each runs on every worker node and is sampled. GPU power comes from the DCGM exporter. */
  exporters: Exporter[];
  /** Sample the `/metrics` of workers and frontends too. */
  sampleServers: boolean;
  intervalSeconds: number;
  /** An exporter that does not start, or exits, fails the job. */
  required: boolean;
  startupTimeoutSeconds: number;
  requestTimeoutSeconds: number;
  /** Under the output folder. */
  folder: string;
}

export const NO_TELEMETRY: Telemetry = {
  exporters: [],
  sampleServers: false,
  intervalSeconds: 1,
  required: false,
  startupTimeoutSeconds: 30,
  requestTimeoutSeconds: 2,
  folder: "telemetry",
};

export interface Exporter {
  kind: "dcgm" | "node" | "process";
  /** Without one, the node's own program is run if it has one. */
  image?: string;
  port: number;
  /** A command line that replaces the usual one; `{port}` is filled in. */
  command?: string;
  /** Added to the command. */
  args?: string[];
  env?: Env;
}

/** What the config says should run. */
export interface Identity {
  modelRepo?: string;
  modelRevision?: string;
  /** Only recorded. */
  image?: string;
  /** Versions, by `dynamo`, `sglang`, `vllm`, `tensorrt_llm` or any Python distribution's name. */
  frameworks: Record<string, string>;
  /** False under `--image`: record, and do not compare. */
  enforce: boolean;
}

/** A `.sqsh` file's path, as against a name in a registry. */
export function isImageFile(image: string): boolean {
  return /^\.?\//.test(image);
}
