import { type PortRef, type Text, text } from "../model/text.ts";
import type { Backend, ServingContext, Slot, Worker, WorkerProcess } from "./contract.ts";
import { engineFlags, option, withoutOptions } from "./options.ts";
import { toJson } from "./serialize.ts";
import {
  addressOf,
  argKey,
  configDumpPath,
  nameInOptions,
  parallelSize,
  portWish,
  processName,
  servesDirectly,
  takeApiPort,
  warnIfTooFewGpus,
  workerName,
} from "./worker.ts";

const CRASH_DUMPS_OFF = { SGLANG_CUDA_COREDUMP_BEFORE_CRASH: "0", SGLANG_PYSPY_DUMP_BEFORE_CRASH: "0" };
/** Data-parallel attention opens further ports above the rendezvous port. */
const RENDEZVOUS_SPAN = 16;

export const sglang: Backend = {
  servedName: (job, fallback) => nameInOptions(job, "served-model-name") ?? fallback,

  launch(worker, context) {
    const { report } = context;
    const tensor = parallelSize(worker, report, "tensor-parallel-size", "tp-size", "tp");
    warnIfTooFewGpus(worker, tensor * parallelSize(worker, report, "pipeline-parallel-size", "pp-size"), report);
    if (!/^(\/model\/?)?$/.test(String(option(worker.spec.args, "model-path") ?? ""))) {
      report.warn(argKey(worker, "model-path"), "has no effect: workers load model.path");
    }
    const name = option(worker.spec.args, "served-model-name");
    if (typeof name === "string" && name !== context.servedName) {
      report.warn(argKey(worker, "served-model-name"), `has no effect: every worker serves as ${context.servedName}`);
    }
    if (option(worker.spec.args, "nccl-port") !== undefined) {
      report.warn(argKey(worker, "nccl-port"), "has no effect: each process is given its own port");
    }
    if (option(worker.spec.args, "port") !== undefined && servesDirectly(context.job, worker)) {
      report.warn(argKey(worker, "port"), "has no effect: the worker takes the job's public port");
    }
    return worker.slots.map((slot, rank) => launchOnNode(worker, slot, rank, context));
  },
};

function launchOnNode(worker: Worker, slot: Slot, rank: number, context: ServingContext): WorkerProcess {
  const { job, ports } = context;
  const { role, spec, slots } = worker;
  const underDynamo = job.frontend.type === "dynamo";
  const ofLeader = { owner: workerName(worker), nodes: [slots[0].node] };
  const port = rank === 0 ? takeApiPort(worker, context) : undefined;
  const bootstrap = role === "prefill" ? takeBootstrapPort(worker, context) : undefined;
  const generated = {
    "model-path": context.model,
    "served-model-name": context.servedName,
    host: "0.0.0.0",
    port: port ?? portWish(worker, "port")?.port ?? 0,
    "nccl-port": ports.take("nccl", { owner: processName(worker, rank), nodes: [slot.node] }),
    "disaggregation-mode": role !== "agg" && role,
    "disaggregation-bootstrap-port": bootstrap,
    ...(slots.length > 1 && {
      "dist-init-addr": addressOf(ports.take("rendezvous", { ...ofLeader, span: RENDEZVOUS_SPAN })),
      nnodes: slots.length,
      "node-rank": rank,
    }),
    "dump-config-to": underDynamo && configDumpPath(worker, rank),
    "kv-events-config": kvEventsConfig(worker, slot, rank, context),
    "request-plane": underDynamo && job.dynamo.requestPlane,
  };
  const owned = ["model-path", "served-model-name", "nccl-port", "port"];
  const args = withoutOptions(spec.args, ...owned, ...(bootstrap ? ["disaggregation-bootstrap-port"] : []));
  const scheme = option(args, "grpc-mode") ? "grpc" : "http";
  return {
    worker,
    rank,
    slots: [slot],
    argv: ["python3", "-m", underDynamo ? "dynamo.sglang" : "sglang.launch_server", ...engineFlags(generated, args)],
    defaultEnv: job.engine.type === "sglang" && job.engine.skipCrashDumps ? CRASH_DUMPS_OFF : {},
    registrations: rank === 0 ? 1 : 0,
    ...(port && !underDynamo && { api: { scheme, port, bootstrap } }),
  };
}

function takeBootstrapPort(worker: Worker, { ports }: ServingContext): PortRef {
  const wish = portWish(worker, "disaggregation-bootstrap-port");
  return ports.take("bootstrap", { owner: workerName(worker), nodes: [worker.slots[0].node], wish });
}

function kvEventsConfig(worker: Worker, slot: Slot, rank: number, context: ServingContext): Text | undefined {
  const { kvEvents } = worker.spec;
  if (!kvEvents) return undefined;
  // Each data-parallel rank publishes on this port plus its rank.
  const span = parallelSize(worker, context.report, "data-parallel-size", "dp-size", "dp");
  const port = context.ports.take("kv_events", { owner: processName(worker, rank), nodes: [slot.node], span });
  const own = kvEvents === true ? {} : kvEvents;
  return toJson({ publisher: "zmq", topic: "kv-events", ...own, endpoint: { $text: text`tcp://*:${port}` } });
}
