import { yamlFile } from "../backends/serialize.ts";
import { ipOf } from "../backends/worker.ts";
import type { Exporter } from "../model/job.ts";
import type { Phase, Probe, Step } from "../model/plan.ts";
import { OUTPUT, type Text, text } from "../model/text.ts";
import { splitWords } from "../support/split-words.ts";
import { addFile, type Draft, inImage, jobSrunOptions } from "./draft.ts";
import { range } from "./packing.ts";
import { fill } from "./placeholders.ts";
import { byComponent, type Layout, nodesOfWorkers } from "./placement.ts";
import { script } from "./scripts.ts";

/** Each sample starts a few processes on a node that also serves. */
const SHORTEST_INTERVAL_SECONDS = 1;
const PROCESS_GROUPS_FILE = "process_exporter.yaml";

export interface SampleTarget {
  name: string;
  url: Text;
  /** The GPUs whose power counts. */
  gpus?: number[];
}

export interface ExporterPlan {
  phases: Phase[];
  ready: Probe[];
  targets: SampleTarget[];
}

export function planExporters(draft: Draft, layout: Layout): ExporterPlan {
  const { exporters, required, startupTimeoutSeconds } = draft.job.telemetry;
  const nodes = layout.workers.length > 0 ? nodesOfWorkers(layout.workers) : layout.workerNodes;
  const launched = exporters.map((exporter) => ({ exporter, port: exporterPort(draft, exporter, nodes) }));
  const steps = launched.flatMap(({ exporter, port }) =>
    byComponent(nodes, layout.components).map((group, index) => exporterStep(draft, exporter, port, group, index)),
  );
  const targets = launched.flatMap(({ exporter: { kind }, port }) =>
    nodes.map((node) => ({
      name: `${kind}_exporter_${node}`,
      url: text`http://${ipOf(node)}:${port}/metrics`,
      ...(kind === "dcgm" && { gpus: gpusInUse(draft, layout, node) }),
    })),
  );
  const ready = (required ? targets : []).map(
    ({ name, url }): Probe => ({
      kind: "http",
      label: name,
      url,
      timeoutSeconds: startupTimeoutSeconds,
      intervalSeconds: 1,
    }),
  );
  return { phases: [{ name: "exporters", stage: "startup", steps }], ready, targets };
}

function gpusInUse({ job }: Draft, { workers }: Layout, node: number): number[] {
  if (workers.length === 0) return range(0, job.gpusPerNode);
  return workers.flatMap(({ slots }) => slots.filter((slot) => slot.node === node).flatMap(({ gpus }) => gpus));
}

function exporterPort({ ports }: Draft, { kind, port, command }: Exporter, nodes: number[]): Text {
  if (command === undefined || command.includes("{port}")) {
    return ports.take("exporter", { owner: kind, nodes, wish: { port, key: "telemetry" } });
  }
  for (const node of nodes) ports.reserve(port, node, `the ${kind} exporter`, "telemetry");
  return String(port);
}

function exporterStep(draft: Draft, exporter: Exporter, port: Text, nodes: number[], group: number): Step {
  const { kind, image, command, args = [], env = {} } = exporter;
  const name = `${kind}_exporter${group > 0 ? `_${group}` : ""}`;
  const own = command === undefined ? undefined : splitWords(command);
  if (command !== undefined && !own?.length) {
    draft.report.error("telemetry", `the ${kind} exporter's command is empty, or has a quote that is not closed`);
  }
  return {
    name,
    role: `${kind}_exporter`,
    kind: "service",
    fatal: draft.job.telemetry.required,
    nodes,
    ...(image !== undefined && { ...inImage(draft, image, "telemetry"), withoutShell: true }),
    env,
    // Debian's name for it.
    ...(kind === "node" && image === undefined && { wrapper: ["bash", "-c", RUN_NODE_EXPORTER] }),
    argv: [...(own?.map((word) => fill(word, { port })) ?? usualCommand(draft, exporter, port)), ...args],
    srun: jobSrunOptions(draft),
    log: `${name}.out`,
    unwatched: true,
  };
}

const RUN_NODE_EXPORTER = 'exec "$(command -v "$0" || command -v prometheus-node-exporter || echo "$0")" "$@"';

function usualCommand(draft: Draft, { kind, image }: Exporter, port: Text): Text[] {
  if (kind === "dcgm") return ["dcgm-exporter", "--collect-interval=100", "--address", text`:${port}`];
  const folder = image === undefined ? "" : "/bin/";
  if (kind === "node") {
    const collectors = ["disable-defaults", "cpu", "infiniband", "meminfo"].map((each) => `--collector.${each}`);
    return [`${folder}node_exporter`, text`--web.listen-address=:${port}`, ...collectors];
  }
  addFile(draft, yamlFile(PROCESS_GROUPS_FILE, { process_names: [{ name: "{{.Comm}}", cmdline: [".+"] }] }));
  const groups = text`${OUTPUT}/${PROCESS_GROUPS_FILE}`;
  return [`${folder}process-exporter`, "-config.path", groups, "-web.listen-address", text`:${port}`, "-threads=false"];
}

/** Starts the sampler, which runs until the job ends. */
export function samplerPhase(draft: Draft, targets: SampleTarget[], ready: Probe[]): Phase {
  const { folder, intervalSeconds, requestTimeoutSeconds } = draft.job.telemetry;
  const phase: Phase = { name: "sampling", stage: "startup", steps: [], ready };
  if (targets.length === 0) return phase;
  if (!/^[\w.-]+(\/[\w.-]+)*\/?$/.test(folder) || folder.split("/").includes("..")) {
    draft.report.error(
      "telemetry.storage_subdir",
      `expected a plain folder under the job's own, got ${JSON.stringify(folder)}`,
    );
  }
  if (intervalSeconds < SHORTEST_INTERVAL_SECONDS) {
    draft.report.warn(
      "telemetry",
      `samples are taken once a second, not every ${Number(intervalSeconds.toPrecision(3))} s`,
    );
  }
  const timing = [Math.max(intervalSeconds, SHORTEST_INTERVAL_SECONDS), requestTimeoutSeconds].map(String);
  const words = targets.flatMap(({ name, url, gpus }) => [name, url, gpus?.join(",") ?? ""]);
  const sampler: Step = {
    name: "sampler",
    role: "sampler",
    kind: "service",
    fatal: false,
    nodes: [],
    env: {},
    argv: script(draft, "sample-metrics", folder, ...timing, ...words),
    log: "sampler.out",
    unwatched: true,
  };
  return { ...phase, steps: [sampler] };
}

export function powerSamples({ job: { telemetry } }: Draft): string[] | undefined {
  if (!telemetry.exporters.some(({ kind }) => kind === "dcgm")) return undefined;
  return [`${telemetry.folder.replace(/\/$/, "")}/*.power.csv`];
}
