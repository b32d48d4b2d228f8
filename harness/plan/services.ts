import type { Slot, Worker } from "../backends/contract.ts";
import { hostOf, ipOf } from "../backends/worker.ts";
import type { Env, Readiness, Service } from "../model/job.ts";
import type { Phase, Probe, Step } from "../model/plan.ts";
import { joinText, type Text, text } from "../model/text.ts";
import { slurmOptions } from "./allocation.ts";
import { type Draft, inImage } from "./draft.ts";
import { range } from "./packing.ts";
import { fill, fillEnv, type Placeholders } from "./placeholders.ts";
import { type Layout, nodesOfWorkers } from "./placement.ts";
import type { SampleTarget } from "./telemetry.ts";
import type { Surroundings } from "./workers.ts";

/** One process of a service: on a node, or beside one worker there. */
interface Instance {
  node: number;
  beside?: { worker: Worker; slot: Slot; rank: number };
}

/** Call it before any port is taken: a service's own numbers cannot move, and ours can. */
export function reserveServicePorts({ job, ports, report }: Draft, layout: Layout): void {
  for (const service of job.services) {
    const { name, key, readiness, metrics, placement, per } = service;
    const instances = instancesOf(service, layout);
    if (instances.length === 0)
      report.error(`${key}.placement.node`, `${placement} has no ${per} for ${name} to run with`);
    if (per === "worker" && readiness && readiness.kind !== "log") {
      report.error(`${key}.readiness`, "the instances on one node share its ports: with per: worker, use a log probe");
    }
    for (const { node } of instances) {
      if (readiness && readiness.kind !== "log")
        ports.reserve(readiness.port, node, `service ${name}`, `${key}.readiness`);
      if (metrics) ports.reserve(metrics.port, node, `service ${name}`, `${key}.metrics`);
    }
  }
}

export function servicePhases(draft: Draft, start: Service["start"], around: Surroundings): Phase[] {
  return [...draft.job.services.entries()]
    .filter(([, service]) => service.start === start)
    .map(([position, service]) => {
      const instances = instancesOf(service, around.layout);
      const steps = instances.map((instance, index): Step => {
        const suffix = instances.length > 1 ? `_${index}` : "";
        const values = placeholders(draft, service, instances, instance, around.layout);
        const log = `service_${service.name.replace(/[^\w.-]/g, "_")}${suffix}.out`;
        return {
          name: `service${position}_${service.name.replace(/\W/g, "_")}${suffix}`,
          role: "service",
          kind: "service",
          fatal: service.critical,
          nodes: [instance.node],
          ...inImage(draft, service.image, `${service.key}.container`),
          env: serviceEnv(service, instance, values, around),
          prelude: service.preamble ? [fill(service.preamble, values)] : [],
          argv: service.argv.map((word) => fill(word, values)),
          srun: slurmOptions(service.srunOptions, `${service.key}.srun_options`, draft.report),
          log,
          unwatched: !service.critical,
          ...(service.readiness && { ready: probe(service.name, service.readiness, instance.node, log) }),
        };
      });
      return { name: `service ${service.name}`, stage: "startup", steps };
    });
}

export function serviceTargets({ job }: Draft, layout: Layout): SampleTarget[] {
  return job.services.flatMap((service) => {
    const { name, metrics } = service;
    if (!metrics) return [];
    return [...new Set(instancesOf(service, layout).map(({ node }) => node))].map((node) => ({
      name: `service_${name.replace(/[^\w.-]/g, "_")}_${node}`,
      url: text`http://${ipOf(node)}:${metrics.port}${metrics.path}`,
    }));
  });
}

function instancesOf({ placement, per }: Service, layout: Layout): Instance[] {
  const workers = layout.workers.filter(({ role }) => placement === role || placement === "workers");
  if (per === "worker") {
    return workers.flatMap((worker) =>
      worker.slots.map((slot, rank) => ({ node: slot.node, beside: { worker, slot, rank } })),
    );
  }
  const nodes: Partial<Record<Service["placement"], number[]>> = {
    head: [layout.head],
    infra: [layout.infra],
    workers: layout.workerNodes,
    compute: layout.workerNodes,
    all: range(
      0,
      layout.components.reduce((sum, count) => sum + count),
    ),
  };
  return (nodes[placement] ?? nodesOfWorkers(workers)).map((node) => ({ node }));
}

function serviceEnv(service: Service, { node, beside }: Instance, values: Placeholders, around: Surroundings): Env {
  return {
    ...(service.inheritDiscoveryEnv && around.discoveryEnv),
    ...(beside && { CUDA_VISIBLE_DEVICES: beside.slot.gpus.join(",") }),
    ...(service.mooncakeStore && { MOONCAKE_LOCAL_HOSTNAME: ipOf(node) }),
    ...fillEnv(service.env, values),
    ...(service.mooncakeStore && around.mooncakeEnv),
  };
}

function placeholders(
  draft: Draft,
  service: Service,
  all: Instance[],
  instance: Instance,
  layout: Layout,
): Placeholders {
  const { node, beside } = instance;
  const pool = [...new Set(all.map((each) => each.node))];
  const nameAndAddress = (prefix: string, each: number): Placeholders => ({
    [`${prefix}_node`]: hostOf(each),
    [`${prefix}_ip`]: ipOf(each),
  });
  const mooncakePort = (kind: "mooncake" | "mooncake_metadata"): Text =>
    draft.ports.take(kind, { owner: "job", nodes: [layout.infra] });
  return {
    node: hostOf(node),
    node_ip: ipOf(node),
    node_id: String(Math.max(layout.workerNodes.indexOf(node), 0)),
    index: String(all.indexOf(instance)),
    role: service.placement,
    gpus_per_node: String(draft.job.gpusPerNode),
    master_port: mooncakePort("mooncake"),
    metadata_port: mooncakePort("mooncake_metadata"),
    ...nameAndAddress("head", layout.head),
    ...nameAndAddress("infra", layout.infra),
    ...nameAndAddress("pool", pool[0] ?? node),
    pool_nodes: joinText(pool.map(hostOf), ","),
    pool_ips: joinText(pool.map(ipOf), ","),
    pool_node_count: String(pool.length),
    ...(beside && {
      worker_role: beside.worker.role,
      worker_index: String(beside.worker.index),
      worker_node_rank: String(beside.rank),
      worker_gpus: beside.slot.gpus.join(","),
      worker_gpu_count: String(beside.slot.gpus.length),
    }),
  };
}

function probe(name: string, readiness: Readiness, node: number, log: string): Probe {
  const { timeoutSeconds, intervalSeconds = 2 } = readiness;
  const common = { label: `service ${name}`, timeoutSeconds, intervalSeconds };
  if (readiness.kind === "log") return { ...common, kind: "log", log, pattern: readiness.pattern };
  if (readiness.kind === "tcp") return { ...common, kind: "tcp", host: ipOf(node), port: String(readiness.port) };
  const url = text`http://${ipOf(node)}:${readiness.port}${readiness.path}`;
  return { ...common, kind: "http", url, status: readiness.status ?? 200 };
}
