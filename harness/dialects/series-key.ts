import { isSecretValue, isSpeltNumber } from "../model/config-value.ts";
import type { Job, ServingJob } from "../model/job.ts";
import type { RoleSpec } from "../model/serving.ts";
import { WORKLOAD_KEYS, type Workload } from "../model/workload.ts";
import { isSecret } from "../support/secrets.ts";

/** Versions, images, and what says only which points are measured or where their results are. */
const INCIDENTAL = [
  "docker_image_url",
  "etcd_image_url",
  "etcd_path",
  "wait_etcd_for",
  "git_repos",
  "profiler",
  "concurrencies",
  "container_image",
  "aiperf_package",
  "package",
  "results",
  "patterns",
];

/**
 * What defines a job's measurement, as flat keys. `model` is given apart, because the job has it as a path of
 * this machine; `variables` are the values of `test.requires_env`.
 */
export function seriesKeyOf(
  job: Job,
  model: { path?: string; precision?: string },
  variables: Record<string, string | undefined>,
): Record<string, string> {
  const { benchmark, accuracy } = job.workloads;
  const description = {
    model,
    resources: { gpu_type: job.gpuType, gpus_per_node: job.gpusPerNode },
    ...(job.kind === "serving" ? describeServers(job) : { nodes: job.nodes }),
    program: job.kind === "program" ? job.settings : undefined,
    environment: job.env,
    setup_script: job.setupScript,
    services: Object.fromEntries(job.services.map(({ name, argv, env }) => [name, { command: argv, env }])),
    benchmark: describeWorkload(benchmark, {}),
    // Only what differs from the defaults: adding an evaluation should not start the load's history afresh.
    accuracy: Object.fromEntries(
      accuracy.map((each, index) => [
        nameAmong(accuracy, index),
        describeWorkload(each, { ...WORKLOAD_KEYS[each.type].defaults, type: each.type }),
      ]),
    ),
    requires_env: Object.fromEntries(Object.entries(variables).filter(([name, value]) => !isSecret(name, value ?? ""))),
  };
  return Object.fromEntries(flatten(description).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** `lm-eval`, then `lm-eval#2`. */
function nameAmong(workloads: Workload[], index: number): string {
  const { type } = workloads[index] as Workload;
  const earlier = workloads.slice(0, index).filter((each) => each.type === type).length;
  return earlier === 0 ? type : `${type}#${earlier + 1}`;
}

function describeWorkload(workload: Workload, defaults: Record<string, unknown>): object {
  const telling = ([key, value]: [string, unknown]) =>
    !INCIDENTAL.includes(key) && JSON.stringify(value) !== JSON.stringify(defaults[key]);
  return Object.fromEntries(Object.entries(workload).filter(telling));
}

function describeServers(job: ServingJob): object {
  const { frontend, placement, dynamo } = job;
  const roles = Object.entries(job.roles).map(([name, role]) => [name, describeRole(role, job)]);
  const unless = <T>(value: T, usual: T) => (value === usual ? undefined : value);
  return {
    engine: describeEngine(job),
    roles: Object.fromEntries(roles),
    frontend: {
      type: frontend.type,
      args: withDashes(frontend.args),
      env: frontend.env,
      replicas: frontend.nginx?.maxFrontends,
      affinity_header: frontend.nginx?.affinityHeader,
      ctx_router: frontend.contextRouter,
      gen_router: frontend.generationRouter,
      server_config_extra: frontend.serverConfigExtra,
    },
    placement: {
      spread_workers: unless(placement.spreadWorkers, false),
      infra: unless(placement.infra, "head"),
      frontend: unless(placement.frontend, "head"),
      client: unless(placement.client, "head"),
    },
    dynamo: frontend.type === "dynamo" ? { request_plane: dynamo.requestPlane, event_plane: dynamo.eventPlane } : {},
    mooncake: job.mooncake && { args: job.mooncake.master.args ?? [], store_config: job.mooncake.storeConfig },
    detailed_tracing: unless(job.tracing.detailed, false),
  };
}

/** Without the launch defaults that follow the schema, so that migrating a file keeps its history. */
function describeEngine({ engine }: ServingJob): object {
  switch (engine.type) {
    case "trtllm":
      return { type: engine.type, numa_memory_bind: engine.numaMemoryBind, events: engine.publishEventsAndMetrics };
    case "vllm": {
      const { type, connector, dpLaunchMode, colocate, serveBinary } = engine;
      return { type, connector, dp_launch_mode: dpLaunchMode, colocate, serve_binary: serveBinary };
    }
    case "sglang":
      return { type: engine.type };
    default:
      return { type: engine.type, ...engine.settings };
  }
}

function describeRole({ nodes, workers, gpus, env, args, extraArgs, kvEvents }: RoleSpec, job: ServingJob): object {
  const shared = nodes && workers ? Math.floor((nodes * job.gpusPerNode) / workers) : undefined;
  return {
    nodes,
    workers,
    gpus: gpus ?? shared,
    env: { ...job.mooncake?.workerEnv, ...env },
    args: job.engine.type === "trtllm" ? args : withDashes(args),
    extra_args: extraArgs,
    kv_events: kvEvents,
  };
}

/** Flags: both spellings are one, and one that is off is one that is absent. */
function withDashes(args: object): object {
  const given = Object.entries(args).filter(([, value]) => value !== false && value !== null);
  return Object.fromEntries(given.map(([key, value]) => [key.replaceAll("_", "-"), value]));
}

function flatten(description: object): [string, string][] {
  const pairs: [string, string][] = [];
  const add = (value: unknown, key: string): void => {
    if (value === undefined || isSecretValue(value) || (value as { ref?: unknown } | null)?.ref === "secret") return;
    if (isSpeltNumber(value)) pairs.push([key, String(Number(value.$number))]);
    else if (typeof value !== "object" || value === null) pairs.push([key, String(value)]);
    else if (!Array.isArray(value))
      for (const [name, child] of Object.entries(value)) add(child, key ? `${key}.${name}` : name);
    else if (value.length > 0)
      pairs.push([key, JSON.stringify(value, (_, item) => (isSpeltNumber(item) ? Number(item.$number) : item))]);
  };
  add(description, "");
  return pairs;
}
