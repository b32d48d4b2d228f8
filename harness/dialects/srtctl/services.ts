import type { Static } from "typebox";
import { service as serviceField } from "../../config/catalogue/services.ts";
import { asList, type Field } from "../../config/fields.ts";
import type { Readiness, Service } from "../../model/job.ts";
import { asPosixPattern } from "./pattern.ts";
import type { Reading } from "./reading.ts";
import { slurmOptions } from "./slurm-options.ts";

type Written = Static<typeof serviceField>;
export type ServiceType = NonNullable<Written["type"]>;
export type Declared = Written & { type: ServiceType; key: string };

const TYPES = (serviceField.properties.type as Field).enum ?? [];
const ALWAYS = ["name", "type", "key", "enabled", "args", "env", "container", "options", "placement"];
const NOT_BUILT = ["nodes", "terminal", "source", "build_command", "build_timeout_seconds"];
const DAEMON = [...ALWAYS, "external"];
const EXPORTER = { keys: [...ALWAYS, "command"], options: ["port", "collect_interval_ms"], nodes: ["workers"] };
const INFRA_NODES = ["head", "infra", "dedicated"];

/** What the types that the planner starts by itself can be told. */
const TYPED: Partial<Record<ServiceType, { keys: string[]; options: string[]; nodes: string[] }>> = {
  etcd: { keys: DAEMON, options: [], nodes: INFRA_NODES },
  nats: { keys: DAEMON, options: ["max_payload_mb"], nodes: INFRA_NODES },
  "mooncake-master": { keys: DAEMON, options: ["store_config"], nodes: INFRA_NODES },
  "dcgm-exporter": EXPORTER,
  "node-exporter": EXPORTER,
  "process-exporter": EXPORTER,
};

function declared({ recipe }: Reading): Declared[] {
  return (recipe.services ?? []).flatMap((service, index) => {
    const type =
      service.type ?? (TYPES.includes(service.name) && !service.command ? (service.name as ServiceType) : "generic");
    return [{ key: `services[${index}]`, ...service, type }];
  });
}

export function serviceOfType(reading: Reading, type: ServiceType): Declared | undefined {
  return declared(reading).find((service) => service.type === type);
}

export function checkServices(reading: Reading): void {
  const { findings } = reading;
  const all = declared(reading);
  for (const service of all) {
    const { key, name, type, placement, options = {} } = service;
    if (findings.wasRefused(`${key}.type`)) continue;
    const typed = TYPED[type];
    const twin = all.find((other) => other.name === name || (typed && other.type === type));
    if (twin !== service) findings.error(`${key}.name`, `${twin?.key} already has this name or type`);
    for (const option of Object.keys(options).filter((each) => !typed?.options.includes(each))) {
      findings.error(`${key}.options.${option}`, `is not an option of the type ${type}`);
    }
    if (service.external && !typed?.keys.includes("external"))
      findings.error(`${key}.external`, `is not for the type ${type}`);
    const node = placement?.node;
    if (node && !(typed ? typed.nodes.includes(node) : node !== "dedicated")) {
      findings.error(
        `${key}.placement.node`,
        `${type} cannot run on ${node}${typed ? `: use ${typed.nodes.join(" or ")}` : ""}`,
      );
    }
    if (!typed) continue;
    const unread = Object.keys(service).filter((each) => !typed.keys.includes(each) && !NOT_BUILT.includes(each));
    reading.ignore(key, service, unread, `${type} is started in its usual way`);
    if (placement?.per === "worker")
      findings.warn(`${key}.placement.per`, `has no effect: ${type} runs once on a node`);
  }
}

/** The services that are simply commands. */
export function readServices(reading: Reading): Service[] {
  return declared(reading)
    .filter(
      ({ type, enabled, key }) => !TYPED[type] && enabled !== false && !reading.findings.wasRefused(`${key}.type`),
    )
    .map((service) => readService(reading, service));
}

function readService(reading: Reading, service: Declared): Service {
  const { key, name, placement = {}, cpus_per_task, cpu_bind } = service;
  const isStore = service.type === "mooncake-store";
  const master = serviceOfType(reading, "mooncake-master") ?? reading.recipe.backend?.mooncake_kv_store;
  if (isStore && !master) reading.findings.error(`${key}.type`, "needs a service of type mooncake-master");
  const command = service.command ?? (isStore ? ["python", "-m", "mooncake.mooncake_store_service"] : []);
  if (command.length === 0)
    reading.findings.error(`${key}.command`, "is required: the program and its arguments, as a list");
  const [metrics, ...moreMetrics] = asList(service.metrics);
  if (moreMetrics.length > 0)
    reading.findings.warn(`${key}.metrics[1]`, "has no effect: only the first endpoint is sampled");
  const { node = isStore ? "workers" : "head", per = "node" } = placement;
  if (per === "worker" && !["prefill", "decode", "agg", "workers"].includes(node)) {
    reading.findings.error(`${key}.placement.per`, "needs placement.node to be a role, or workers");
  }
  return {
    name,
    key,
    argv: [...command, ...(service.args ?? [])],
    env: reading.env(`${key}.env`, service.env),
    image: reading.image(`${key}.container`, service.container ?? (isStore ? master?.container : undefined)),
    preamble: service.preamble,
    start: service.start ?? (isStore ? "before_workers" : "after_frontend"),
    placement: node === "dedicated" ? "infra" : node,
    per,
    critical: service.critical ?? isStore,
    inheritDiscoveryEnv: service.inherit_discovery_env ?? true,
    readiness: readReadiness(reading, service),
    metrics: metrics && { port: metrics.port, path: metrics.path ?? "/metrics" },
    srunOptions: {
      ...slurmOptions(service.srun_options),
      ...(cpus_per_task && { "cpus-per-task": String(cpus_per_task) }),
      ...(cpu_bind && { "cpu-bind": cpu_bind }),
    },
    ...(isStore && { mooncakeStore: true }),
  };
}

function readReadiness({ findings }: Reading, { key, readiness }: Declared): Readiness | undefined {
  if (!readiness) return undefined;
  const { port, tcp, http, log, timeout_seconds: timeoutSeconds = 120, interval_seconds: intervalSeconds } = readiness;
  const given = (["port", "tcp", "http", "log"] as const).filter(
    (name) => readiness[name] !== undefined || findings.wasRefused(`${key}.readiness.${name}`),
  );
  if (given.length !== 1) findings.error(`${key}.readiness`, "expected exactly one of port, tcp, http and log");
  const timing = { timeoutSeconds, intervalSeconds };
  if (http) return { ...timing, kind: "http", port: http.port, path: http.path ?? "/health", status: http.status };
  if (log)
    return { ...timing, kind: "log", pattern: asPosixPattern(log.pattern, `${key}.readiness.log.pattern`, findings) };
  return { ...timing, kind: "tcp", port: port ?? tcp?.port ?? 0 };
}
