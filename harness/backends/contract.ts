import type { Env, ServingJob } from "../model/job.ts";
import type { GeneratedFile, Step } from "../model/plan.ts";
import type { Role, RoleSpec } from "../model/serving.ts";
import type { PortRef, Text } from "../model/text.ts";

/** The GPUs that a worker holds on one node. */
export interface Slot {
  node: number;
  gpus: number[];
}

export interface Worker {
  role: Role;
  /** Within its role. */
  index: number;
  spec: RoleSpec;
  /** The leader's comes first. */
  slots: [Slot, ...Slot[]];
}

/** Collects problems. Keys are spelt as in schema 2. */
export interface Report {
  error(key: string, message: string): void;
  warn(key: string, message: string): void;
}

export type PortKind =
  | "etcd"
  | "etcd_peer"
  | "nats"
  | "public"
  | "frontend"
  | "router_metrics"
  | "system"
  | "http"
  | "bootstrap"
  | "nccl"
  | "rendezvous"
  | "mpi_master"
  | "kv_events"
  | "nixl"
  | "dp_rpc"
  | "vllm"
  | "kvbm"
  | "mooncake"
  | "mooncake_metadata"
  | "mooncake_metrics"
  | "exporter";

export interface PortRequest {
  /** The process or worker that listens. */
  owner: string;
  /** Where it listens; the first is where peers find it. */
  nodes: number[];
  span?: number;
  /** The number that the config asks for, and the key that does. It is granted if it is free. */
  wish?: { port: number; key: string } | undefined;
}

export interface Ports {
  /** A port that nothing else on those nodes has. The same kind and owner give the same port again. */
  take(kind: PortKind, request: PortRequest): PortRef;
}

/** What backends and frontends know of the job around them. */
export interface ServingContext {
  job: ServingJob;
  ports: Ports;
  report: Report;
  /** What a worker loads: a folder, or a hub ID. */
  model: Text;
  servedName: string;
  /** Runs the simulator. */
  simulator: Text[];
}

/** One step of a worker. */
export interface WorkerProcess {
  worker: Worker;
  /** Its position in the worker; 0 leads. */
  rank: number;
  /** More than one for an MPI launch. */
  slots: [Slot, ...Slot[]];
  argv: Text[];
  /** Beneath the config's variables. */
  defaultEnv?: Env;
  /** Over the config's variables. */
  env?: Step["env"];
  prelude?: Text[];
  /** A task for each GPU. */
  mpi?: Pick<Step, "tasks" | "taskNodes" | "srun">;
  /** It picks its GPUs by other means than `CUDA_VISIBLE_DEVICES`. */
  choosesGpus?: boolean;
  /** How many entries it adds to a frontend's list of workers. */
  registrations: number;
  /** Its own server, for a frontend other than Dynamo. */
  api?: WorkerApi;
}

export interface WorkerApi {
  scheme: "http" | "grpc";
  port: PortRef;
  /** Where a prefill worker hands its KV cache over. */
  bootstrap?: PortRef | undefined;
  /** Data-parallel ranks behind this port. */
  localRanks?: number;
}

export interface Backend {
  /** The name that clients must ask for, where it is not `fallback`. */
  servedName(job: ServingJob, fallback: string): string;
  launch(worker: Worker, context: ServingContext): WorkerProcess[];
  files?(workers: Worker[], context: ServingContext): GeneratedFile[];
}
