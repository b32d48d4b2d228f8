import type { ConfigValue } from "../model/config-value.ts";
import type { ServingJob } from "../model/job.ts";
import { OUTPUT, type PortRef, type Ref, type Text, text } from "../model/text.ts";
import type { PortRequest, Report, ServingContext, Worker } from "./contract.ts";
import { findOption, integerOf, option } from "./options.ts";

/** Ports are set aside for each rank. */
const MAX_PARALLEL_SIZE = 16_384;

export function workerName({ role, index }: Worker): string {
  return `${role}_${index}`;
}

export function processName(worker: Worker, rank: number): string {
  return rank === 0 ? workerName(worker) : `${workerName(worker)}_rank${rank}`;
}

export function gpuCount(worker: Worker): number {
  return worker.slots.reduce((sum, slot) => sum + slot.gpus.length, 0);
}

export function ipOf(node: number): Ref {
  return { ref: "ip", node };
}

export function hostOf(node: number): Ref {
  return { ref: "host", node };
}

/** `address:port` of a listener. */
export function addressOf(port: PortRef): Text {
  return text`${ipOf(port.node)}:${port}`;
}

export function urlOf(port: PortRef, path = ""): Text {
  return text`http://${addressOf(port)}${path}`;
}

/** The config key of one of a worker's engine options. */
export function argKey({ role, spec }: Worker, name: string): string {
  return `roles.${role}.args.${findOption(spec.args, name) ?? name}`;
}

export function wishFor(value: ConfigValue | undefined, key: string): PortRequest["wish"] {
  const port = integerOf(value);
  return port !== undefined && port > 0 && port < 65_536 ? { port, key } : undefined;
}

export function portWish(worker: Worker, name: string): PortRequest["wish"] {
  return wishFor(option(worker.spec.args, name), argKey(worker, name));
}

/** Whether one worker answers clients itself, with no frontend process. */
export function servesDirectly({ frontend }: ServingJob, { role }: Worker): boolean {
  return frontend.type === "sglang" || frontend.type === "vllm" || (frontend.type === "trtllm-serve" && role === "agg");
}

/** The port of a worker's own HTTP server. */
export function takeApiPort(worker: Worker, context: ServingContext, rank = 0, node = worker.slots[0].node): PortRef {
  return servesDirectly(context.job, worker)
    ? context.ports.take("public", { owner: "job", nodes: [node] })
    : context.ports.take("http", { owner: processName(worker, rank), nodes: [node], wish: portWish(worker, "port") });
}

export function configDumpPath(worker: Worker, rank: number): Text {
  return text`${OUTPUT}/${processName(worker, rank)}_config.json`;
}

/** The first name that a role's engine options give, with prefill before aggregated before decode. */
export function nameInOptions({ roles }: ServingJob, name: string): string | undefined {
  const names = [roles.prefill, roles.agg, roles.decode].flatMap((spec) => option(spec?.args ?? {}, name));
  const found = names.find((each) => (typeof each === "string" && each !== "") || typeof each === "number");
  return found === undefined ? undefined : String(found);
}

/** A parallel size, under any of its names; 1 if it is not set. */
export function parallelSize(worker: Worker, report: Report, ...names: string[]): number {
  const name = names.find((each) => option(worker.spec.args, each) !== undefined);
  if (name === undefined) return 1;
  const size = integerOf(option(worker.spec.args, name));
  if (size !== undefined && size >= 1 && size <= MAX_PARALLEL_SIZE) return size;
  report.error(argKey(worker, name), `expected a whole number of 1 or more, up to ${MAX_PARALLEL_SIZE}`);
  return 1;
}

export function warnIfTooFewGpus(worker: Worker, needed: number, report: Report): void {
  if (needed <= gpuCount(worker)) return;
  report.warn(
    `roles.${worker.role}.args`,
    `the parallel sizes need ${needed} GPUs, but each ${worker.role} worker has ${gpuCount(worker)}`,
  );
}
