import type { ConfigMap } from "./config-value.ts";
import type { Env, Model, SlurmOptions } from "./job.ts";

/** In launch order. */
export const ROLES = ["prefill", "decode", "agg"] as const;
export type Role = (typeof ROLES)[number];

/** The servers of a job. The planner checks how these parts fit together; the loader checks each alone. */
export interface Serving {
  /** Only the simulator can do without. */
  model?: Model;
  engine: Engine;
  /** Every role that the config says anything about, even if it gives it no nodes. */
  roles: Partial<Record<Role, RoleSpec>>;
  placement: PlacementRules;
  frontend: Frontend;
  dynamo: Dynamo;
  discovery: Discovery;
  mooncake?: Mooncake;
  health: Health;
  profiling?: Profiling;
  tracing: Tracing;
}

export interface RoleSpec {
  /** As written: the planner derives what is absent. Decode has 0 nodes when it shares prefill's. */
  nodes?: number;
  workers?: number;
  gpus?: number;
  env: Env;
  /** The engine's options, spelt as in the config. */
  args: ConfigMap;
  /** Further words for the command line. */
  extraArgs?: string[];
  /** Publish KV events; a map overrides the publisher's settings. */
  kvEvents?: true | ConfigMap;
  image?: string;
  srunOptions?: SlurmOptions;
  /** Bash that each of its processes runs first. */
  preamble?: string;
  /** False lets the job go on when one of these workers exits. */
  critical?: boolean;
}

export type Engine = SglangEngine | TrtllmEngine | VllmEngine | MockerEngine | SimulatorEngine;

export interface SglangEngine {
  type: "sglang";
  /** Turn off the core and stack dumps that delay a crashed worker's exit. */
  skipCrashDumps: boolean;
}

export interface TrtllmEngine {
  type: "trtllm";
  servedModelName?: string;
  /** Follows `tracing.detailed` if absent. */
  publishEventsAndMetrics?: boolean;
  /** `--publish-metrics` under Dynamo, unless `publishEventsAndMetrics`. */
  publishMetrics: boolean;
  /** Where the config is silent, turn iteration statistics off, and request metrics on under trtllm-serve. */
  statisticsDefaults: boolean;
  /** Give every worker `MASTER_ADDR` and `MASTER_PORT`, and not only those that take part of a further node. */
  packAcrossNodes: boolean;
  /** Workers led by one node start this many at a time; 0 starts all at once. */
  sequentialNodeStart: number;
  /** If absent: for prefill and decode on GB200, GB300 and `vrnvl72`. */
  numaMemoryBind?: boolean;
  /** `numaMemoryBind: true` holds for aggregated workers too. */
  bindsAggregated?: boolean;
  /** Absent: use the image's. */
  install?: TrtllmSource;
}

/** Paths are absolute, and mounted where they are. */
export type TrtllmSource =
  { kind: "wheel"; path: string } | { kind: "source"; path: string; build: boolean; cudaArchitectures?: string };

export interface VllmEngine {
  type: "vllm";
  /** `nixl`, `lmcache`, `kvbm` or JSON; null for none. A role's `connector` argument overrides it. */
  connector: string | null;
  setVisibleDevices: boolean;
  colocate: boolean;
  colocateAcrossNodes: boolean;
  dpLaunchMode: "per_node" | "per_gpu";
  /** `vllm` if absent. */
  serveBinary?: string;
}

export interface MockerEngine {
  type: "mocker";
  /** The engine-wide keys that the config sets (`speedup_ratio`...). The backend has the defaults. */
  settings: ConfigMap;
}

export interface SimulatorEngine {
  type: "simulator";
  /** Flags for every worker, beneath each role's `args`. */
  settings: ConfigMap;
  /** In a rehearsal: the engine whose placement rules hold. */
  standsInFor?: Engine;
}

export interface PlacementRules {
  spreadWorkers: boolean;
  /** A worker that does not fill its nodes takes the same number of GPUs on each, if they divide. */
  evenSpread?: boolean;
  /** Decode workers alone, which make up their KV cache. */
  withoutPrefill?: boolean;
  /** `required` is the config's own wish and is refused where it cannot be met; `preferred` is the site's default. */
  heterogeneous: "required" | "preferred" | "off";
  /** etcd, NATS and the Mooncake master. */
  infra: "head" | "dedicated";
  frontend: "head" | "first_decode" | "dedicated";
  client: "head" | "last_decode" | "dedicated";
  /** All that is dedicated shares one node. */
  shareDedicatedNode: boolean;
}

/** `sglang` and `vllm` are one aggregated worker on the public port. `simulator` is the simulator's own router. */
export type FrontendType =
  "dynamo" | "sglang-router" | "sglang" | "trtllm-serve" | "vllm" | "vllm-router" | "simulator";

export interface Frontend {
  type: FrontendType;
  args: ConfigMap;
  env: Env;
  /** The job's image if absent. */
  image?: string;
  /** Present when several frontends are enabled; used when there is more than one worker node. */
  nginx?: Nginx;
  /** For trtllm-serve's own file. */
  contextRouter?: ConfigMap;
  generationRouter?: ConfigMap;
  serverConfigExtra?: ConfigMap;
}

export interface Nginx {
  /** Ignored when the job has no image: the node's own nginx is run. */
  image: string;
  /** `num_additional_frontends` + 1. */
  maxFrontends: number;
  raiseUlimit: boolean;
  /** Route by a hash of this header, in place of round robin. */
  affinityHeader?: string;
  /** In nginx's spelling: `600s`. */
  keepaliveTimeout: string;
}

export interface Dynamo {
  /** Absent: use the image's. Only the Dynamo frontend causes an install. */
  install?: DynamoSource;
  requestPlane: "tcp" | "nats" | "http";
  eventPlane?: "nats" | "zmq";
}

export type DynamoSource =
  | { kind: "release"; version: string }
  /** A version, sought first in srtctl's `wheelhouse/dynamo`, or the absolute path of a folder of wheels. */
  | { kind: "wheel"; wheel: string }
  /** No `revision` is the top of the tree. `repository` is a URL or the absolute path of a clone; upstream's if absent. */
  | { kind: "source"; revision?: string; repository?: string; cargoPatches: string[] };

export interface Discovery {
  /**
   * `always`: both start with Dynamo or the SGLang router, and every worker is told of them, by host name.
   * `on-demand`: etcd starts for Dynamo, NATS for a plane that uses it, either if declared; by IP address.
   */
  start: "always" | "on-demand";
  /** Present where the config declares it. */
  etcd?: Daemon;
  nats?: Daemon;
  natsMaxPayloadMb?: number;
}

export interface Daemon {
  disabled?: boolean;
  /** The address of one that is already running. Nothing is started. */
  external?: string;
  image?: string;
  args?: string[];
  env?: Env;
}

export interface Mooncake {
  /** The master. */
  master: Daemon;
  /** For every worker. */
  workerEnv: Env;
  /** vLLM's store file. */
  storeConfig?: ConfigMap;
}

export interface Health {
  /** `max_attempts` x `interval_seconds`. */
  timeoutSeconds: number;
  intervalSeconds: number;
  /** Further POSIX extended expressions that end the job when a worker prints a match. */
  fatalPatterns: string[];
  /** The workers hold requests until they have a whole batch, so a single one proves nothing. */
  skipCompletion?: boolean;
}

export interface Profiling {
  type: "nsys" | "nsys-time" | "torch";
  /** The blocks that the config gives. */
  steps: Partial<Record<Role, { start?: number; stop?: number }>>;
  delaySeconds?: number;
  durationSeconds?: number;
  benchmarkDurationSeconds: number;
  extraNsysArgs: string[];
  /** `SRTCTL_NSYS_BIN`; `nsys` if absent. */
  nsysBinary?: string;
}

export interface Tracing {
  /** Set when OpenTelemetry export is on. */
  otelEndpoint?: string;
  /** `observability.enabled`: span logs, request traces and engine statistics, where the config is silent. */
  detailed: boolean;
}
