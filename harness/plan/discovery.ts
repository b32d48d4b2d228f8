import { hostOf, ipOf, urlOf } from "../backends/worker.ts";
import type { Env, ServingJob } from "../model/job.ts";
import type { Probe, Step } from "../model/plan.ts";
import type { Daemon } from "../model/serving.ts";
import { OUTPUT, type PortRef, type Text, text } from "../model/text.ts";
import { addFile, type Draft, inImage } from "./draft.ts";
import { configsFolder } from "./mounts.ts";
import { script } from "./scripts.ts";

const OPEN_TIMEOUT_SECONDS = 300;

export interface DiscoveryPlan {
  steps: Step[];
  /** Tells a process where etcd and NATS are. */
  env: Env;
}

export function planDiscovery(draft: Draft<ServingJob>, node: number): DiscoveryPlan {
  const { discovery, dynamo, frontend, engine } = draft.job;
  const always = discovery.start === "always" && engine.type !== "simulator";
  const underDynamo = frontend.type === "dynamo";
  const both = always && (underDynamo || frontend.type === "sglang-router");
  const usesNats = underDynamo && (dynamo.requestPlane === "nats" || dynamo.eventPlane === "nats");
  const implied = { etcd: both || underDynamo, nats: both || usesNats || discovery.natsMaxPayloadMb !== undefined };
  const plan: DiscoveryPlan = { steps: [], env: {} };

  for (const [name, variable, scheme] of [
    ["nats", "NATS_SERVER", "nats"],
    ["etcd", "ETCD_ENDPOINTS", "http"],
  ] as const) {
    const daemon = discovery[name];
    if (daemon?.disabled) {
      if (name === "nats" && usesNats) draft.report.warn("services", "nats is turned off, but a Dynamo plane uses it");
    } else if (daemon?.external) {
      plan.env[variable] = daemon.external.includes("://") ? daemon.external : `${scheme}://${daemon.external}`;
    } else if (daemon || implied[name] || always) {
      const port = draft.ports.take(name, { owner: "job", nodes: [node] });
      plan.env[variable] = text`${scheme}://${always ? hostOf(node) : ipOf(node)}:${port}`;
      if (daemon || implied[name]) plan.steps.push(daemonStep(draft, name, daemon ?? {}, port));
    }
  }
  return plan;
}

function daemonStep(draft: Draft<ServingJob>, name: "etcd" | "nats", daemon: Daemon, port: PortRef): Step {
  const configs = configsFolder(draft.job);
  return {
    name,
    role: name,
    kind: "service",
    fatal: true,
    nodes: [port.node],
    ...inImage(draft, daemon.image, "services"),
    env: daemon.env ?? {},
    prelude: [configs && !daemon.image ? text`PATH=${configs}:"$PATH":/usr/sbin` : 'PATH="$PATH":/usr/sbin'],
    wrapper: script(draft, "scratch"),
    argv: [...(name === "etcd" ? etcdCommand(draft, port) : natsCommand(draft, port)), ...(daemon.args ?? [])],
    log: `service_${name}.out`,
    ready: portProbe(name, port, OPEN_TIMEOUT_SECONDS),
  };
}

export function etcdCommand({ ports }: Draft, port: PortRef, dataFolder: Text = "etcd"): Text[] {
  const peer = text`http://127.0.0.1:${ports.take("etcd_peer", { owner: "job", nodes: [port.node] })}`;
  return [
    "etcd",
    ...["--data-dir", dataFolder],
    ...["--listen-client-urls", text`http://0.0.0.0:${port}`],
    ...["--advertise-client-urls", urlOf(port)],
    ...["--listen-peer-urls", peer],
    ...["--initial-advertise-peer-urls", peer],
    ...["--initial-cluster", text`default=${peer}`],
  ];
}

function natsCommand(draft: Draft<ServingJob>, port: PortRef): Text[] {
  const command = ["nats-server", "-js", "-sd", "nats", "-p", port];
  const { natsMaxPayloadMb } = draft.job.discovery;
  if (natsMaxPayloadMb === undefined) return command;
  const bytes = natsMaxPayloadMb * 2 ** 20;
  // NATS refuses a payload limit above its limit on pending bytes, which is 64 MiB.
  const pending = natsMaxPayloadMb > 64 ? `max_pending: ${bytes}\n` : "";
  addFile(draft, { name: "nats.conf", content: `max_payload: ${bytes}\n${pending}` });
  return [...command, "-c", text`${OUTPUT}/nats.conf`];
}

export function portProbe(label: string, port: PortRef, timeoutSeconds: number): Probe {
  return { kind: "tcp", label, host: ipOf(port.node), port, timeoutSeconds, intervalSeconds: 0.5 };
}
