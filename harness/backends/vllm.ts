import type { ConfigMap } from "../model/config-value.ts";
import type { VllmEngine } from "../model/serving.ts";
import { type PortRef, type Text, text } from "../model/text.ts";
import type { Backend, ServingContext, Worker, WorkerProcess } from "./contract.ts";
import { engineFlags, type Generated, option, withoutOptions } from "./options.ts";
import { toJson, toWord } from "./serialize.ts";
import { layOutRanks, type RankLayout } from "./vllm-ranks.ts";
import {
  argKey,
  configDumpPath,
  ipOf,
  nameInOptions,
  portWish,
  processName,
  takeApiPort,
  workerName,
} from "./worker.ts";

const CONNECTORS = new Map<string, ConfigMap>([
  ["nixl", { kv_connector: "NixlConnector", kv_role: "kv_both" }],
  ["lmcache", { kv_connector: "LMCacheConnectorV1", kv_role: "kv_both" }],
  [
    "kvbm",
    {
      kv_connector: "DynamoConnector",
      kv_connector_module_path: "kvbm.vllm_integration.connector",
      kv_role: "kv_both",
    },
  ],
]);
const SET_FOR_SERVE = ["headless", "host", "port", "master-addr", "nnodes", "node-rank"];
const SET_FOR_POOLS = ["data-parallel-size-local", "data-parallel-start-rank", "data-parallel-hybrid-lb"];
/** vLLM looks upwards from `VLLM_PORT` for each socket that it opens. */
const INTERNAL_PORTS = 50;

/** One process of a worker. */
type Member = RankLayout["processes"][number] & { worker: Worker; layout: RankLayout; rank: number };

export function vllm(engine: VllmEngine): Backend {
  return {
    servedName: (job, fallback) => nameInOptions(job, "served-model-name") ?? fallback,
    launch(worker, context) {
      const layout = layOutRanks(engine, worker, context);
      return layout.processes.map((each, rank) => launch(engine, { ...each, worker, layout, rank }, context));
    },
  };
}

function launch(engine: VllmEngine, member: Member, context: ServingContext): WorkerProcess {
  const { worker, layout, rank, slot } = member;
  const { job, ports } = context;
  const underDynamo = job.frontend.type === "dynamo";
  const headless = rank > 0 && (layout.style === "plain" || layout.style === "spanning");
  const own = { owner: processName(worker, rank), nodes: [slot.node] };
  // Each replica listens on these two ports plus its rank in the whole worker.
  const replicaSpan = layout.style === "spanning" ? layout.replicas : member.firstReplica + member.localReplicas;
  const kvEvents = ports.take("kv_events", { ...own, span: replicaSpan });
  const nixl =
    layout.style === "plain" || layout.style === "spanning"
      ? ports.take("nixl", { ...own, span: layout.replicas })
      : ports.take("nixl", { owner: workerName(worker), nodes: nodesOf(worker), span: layout.replicas });
  const port = underDynamo || headless ? undefined : takeApiPort(worker, context, rank, slot.node);

  const generated: Generated = {
    ...(underDynamo && { model: context.model }),
    "served-model-name": context.servedName,
    ...(port && { host: "0.0.0.0", port }),
    "disaggregation-mode": underDynamo && worker.role !== "agg" && worker.role,
    "kv-transfer-config": transferConfig(engine, worker, context),
    "device-ids": !engine.setVisibleDevices && slot.gpus.join(","),
    ...rankFlags(member, context),
    headless,
    ...(underDynamo && { "request-plane": job.dynamo.requestPlane, "dump-config-to": configDumpPath(worker, rank) }),
    "kv-events-config": kvEventsConfig(worker, kvEvents, context),
    "profiler-config": profilerConfig(worker, context),
  };
  const command = underDynamo
    ? ["python3", "-m", "dynamo.vllm"]
    : [engine.serveBinary ?? "vllm", "serve", context.model];
  return {
    worker,
    rank,
    slots: [slot],
    argv: [...command, ...engineFlags(generated, passedOptions(member, headless, context))],
    env: {
      DYN_VLLM_KV_EVENT_PORT: kvEvents,
      VLLM_NIXL_SIDE_CHANNEL_PORT: nixl,
      VLLM_NIXL_SIDE_CHANNEL_HOST: ipOf(slot.node),
      // Across nodes, ranks that start from one number race for the same ports.
      VLLM_PORT: worker.slots.length > 1 ? null : ports.take("vllm", { ...own, span: INTERNAL_PORTS }),
    },
    choosesGpus: !engine.setVisibleDevices,
    registrations: headless ? 0 : 1,
    ...(port && { api: { scheme: "http", port, bootstrap: nixl, localRanks: member.localReplicas } }),
  };
}

function nodesOf(worker: Worker): number[] {
  return worker.slots.map(({ node }) => node);
}

function rankFlags(
  { worker, layout, rank, firstReplica, localReplicas }: Member,
  { ports }: ServingContext,
): Generated {
  const leader = worker.slots[0].node;
  const acrossNodes = { "master-addr": ipOf(leader), nnodes: worker.slots.length, "node-rank": rank };
  if (layout.style === "plain") return worker.slots.length > 1 ? acrossNodes : {};
  const wish = portWish(worker, "data-parallel-rpc-port");
  const coordinator = {
    "data-parallel-address": ipOf(leader),
    "data-parallel-rpc-port": ports.take("dp_rpc", { owner: workerName(worker), nodes: [leader], wish }),
  };
  if (layout.style === "spanning") return { ...acrossNodes, ...coordinator };
  if (layout.style === "per_gpu") return { "data-parallel-rank": firstReplica, ...coordinator };
  return {
    "data-parallel-size-local": localReplicas,
    "data-parallel-start-rank": firstReplica,
    ...coordinator,
    "data-parallel-hybrid-lb": true,
  };
}

/** The role's options, less those that placement decides. */
function passedOptions({ worker, layout }: Member, headless: boolean, { job, report }: ServingContext): ConfigMap {
  const serves = job.frontend.type !== "dynamo";
  const decided = [
    ...(serves ? SET_FOR_SERVE : []),
    ...(layout.style === "pools" || layout.style === "spanning" ? SET_FOR_POOLS : []),
    ...(layout.style === "plain" ? [] : ["data-parallel-rpc-port"]),
  ];
  const granted = [job.frontend.type === "vllm-router" && "port", "data-parallel-rpc-port"];
  for (const name of decided) {
    if (option(worker.spec.args, name) === undefined || granted.includes(name)) continue;
    report.warn(argKey(worker, name), "has no effect: it follows from the worker's placement");
  }
  return withoutOptions(worker.spec.args, "connector", ...decided, ...(serves && headless ? ["api-server-count"] : []));
}

function transferConfig(engine: VllmEngine, worker: Worker, { job, report }: ServingContext): Text | undefined {
  const own = option(worker.spec.args, "connector");
  const connector = own ?? engine.connector;
  if (job.frontend.type === "vllm") {
    if (own) report.warn(argKey(worker, "connector"), "has no effect with frontend vllm: set kv-transfer-config");
    return undefined;
  }
  if (option(worker.spec.args, "kv-transfer-config")) return undefined;
  if (!connector || connector === "null" || connector === "none") return undefined;
  if (job.frontend.type === "vllm-router" && worker.role === "agg" && !own && connector === "nixl") return undefined;
  if (typeof connector !== "string") return toWord(connector);
  const preset = CONNECTORS.get(connector.toLowerCase());
  if (!preset && !connector.trimStart().startsWith("{")) {
    report.error(
      own ? argKey(worker, "connector") : "engine.connector",
      `expected ${[...CONNECTORS.keys()].join(", ")}, none or a JSON object, got ${JSON.stringify(connector)}`,
    );
  }
  return preset ? toJson(preset) : connector;
}

function kvEventsConfig({ role, spec }: Worker, port: PortRef, { job, report }: ServingContext): Text | undefined {
  if (!spec.kvEvents) return undefined;
  if (job.frontend.type === "vllm") {
    report.warn(`roles.${role}.kv_events`, "has no effect with frontend vllm, which has no router to read them");
    return undefined;
  }
  return toJson({
    publisher: "zmq",
    topic: "kv-events",
    enable_kv_cache_events: true,
    ...(spec.kvEvents === true ? {} : spec.kvEvents),
    endpoint: { $text: text`tcp://*:${port}` },
  });
}

function profilerConfig({ role, spec }: Worker, { job, report }: ServingContext): Text | undefined {
  if (job.profiling?.type !== "nsys") return undefined;
  for (const key of Object.keys(spec.args).filter((each) => /^profiler[-_]config/.test(each))) {
    report.error(`roles.${role}.args.${key}`, "remove it: under nsys it follows from the profiling section");
  }
  const { start, stop } = job.profiling.steps[role] ?? {};
  if (start === undefined || stop === undefined) return undefined;
  return toJson({ profiler: "cuda", delay_iterations: start, max_iterations: stop - start });
}
