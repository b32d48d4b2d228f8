import { isPort, isTextValue } from "../backends/serialize.ts";
import { isSpeltNumber } from "../model/config-value.ts";
import { type LaunchPlan, nodeCount, type Probe, type Step } from "../model/plan.ts";
import { bindText, type Ref, type Text } from "../model/text.ts";
import { slurmTime } from "../support/duration.ts";
import { componentOf } from "./placement.ts";

// A plan bound to a cluster that does not exist, so that it reads the same everywhere.

const JOB_ID = "1000";
const OUTPUT_VARIABLE = "$DISAGG_OUTPUT";

export interface PlanPreview {
  nodes: number;
  sbatch: Record<string, string | true>[];
  steps: StepPreview[];
  /** What the job waits for, in order. */
  probes: ProbePreview[];
  files: Record<string, unknown>;
  notes: string[];
}

export interface StepPreview {
  name: string;
  phase: string;
  role: string;
  worker?: number;
  nodes: string[];
  gpus?: number[];
  image?: string;
  mounts: string[];
  prelude?: string[];
  wrapper?: string[];
  argv: string[];
  env: Record<string, string>;
  srun: Record<string, string | true>;
  log: string;
}

type ProbePreview = { phase: string; label: string; target: string; body?: string } & Pick<
  Probe & { kind: "http" },
  "counts" | "timeoutSeconds" | "intervalSeconds"
>;

export function nodeName(node: number): string {
  return `node${String(node + 1).padStart(2, "0")}`;
}

export function previewPlan(plan: LaunchPlan, startsContainers = true): PlanPreview {
  return {
    nodes: nodeCount(plan),
    sbatch: plan.allocation.map(({ directives }) => ({ ...directives, time: slurmTime(plan.timeLimitSeconds) })),
    steps: plan.phases.flatMap(({ name, steps }) =>
      steps.map((step) => previewStep(startsContainers ? step : { ...step, container: undefined }, name, plan)),
    ),
    probes: plan.phases.flatMap(({ name, steps, ready = [] }) =>
      [...steps.flatMap((step) => step.ready ?? []), ...ready].map((probe) => previewProbe(probe, name)),
    ),
    files: Object.fromEntries(
      plan.files
        .filter(({ name }) => !name.endsWith(".sh"))
        .map(({ name, data, content }) => [name, data === undefined ? show(content, true) : plainData(data)]),
    ),
    notes: plan.notes,
  };
}

function previewStep(step: Step, phase: string, plan: LaunchPlan): StepPreview {
  const { name, role, worker, gpus, container } = step;
  const word = (value: Text): string => show(value, container !== undefined);
  const variables = Object.entries({ ...plan.env, ...step.env });
  const mounts = container ? [{ source: OUTPUT_VARIABLE, target: "/logs" }, ...container.mounts] : [];
  const [first] = step.nodes;
  const components = plan.allocation.map(({ nodes }) => nodes);
  return {
    name,
    phase,
    role,
    worker,
    nodes: (first === undefined ? [0] : step.nodes).map(nodeName),
    gpus,
    image: container?.image,
    mounts: mounts.map(({ source, target }) => `${show(source, false)}:${show(target, true)}`),
    ...(step.prelude?.length && { prelude: step.prelude.map(word) }),
    wrapper: step.wrapper?.map(word),
    argv: step.argv.map(word),
    env: Object.fromEntries(variables.flatMap(([key, value]) => (value === null ? [] : [[key, word(value)]]))),
    srun:
      first === undefined
        ? {}
        : {
            nodes: String(step.nodes.length),
            ntasks: String(step.tasks ?? step.nodes.length),
            ...(components.length > 1 && { "het-group": String(componentOf(first, components)) }),
            ...step.srun,
          },
    log: word(step.log),
  };
}

function previewProbe(probe: Probe, phase: string): ProbePreview {
  const { label, timeoutSeconds, intervalSeconds } = probe;
  const common = { phase, label, timeoutSeconds, intervalSeconds };
  if (probe.kind === "tcp") return { ...common, target: `tcp://${show(probe.host, false)}:${show(probe.port, false)}` };
  if (probe.kind === "log") return { ...common, target: `${show(probe.log, false)} =~ ${probe.pattern}` };
  const body = probe.body === undefined ? undefined : show(probe.body, false);
  return { ...common, target: show(probe.url, false), body, counts: probe.counts };
}

function show(value: Text, contained: boolean): string {
  return bindText(value, (ref) => showRef(ref, contained));
}

function showRef(ref: Ref, contained: boolean): string {
  const output = contained ? "/logs" : OUTPUT_VARIABLE;
  switch (ref.ref) {
    case "host":
      return nodeName(ref.node);
    case "ip":
      return `10.0.${Math.floor(ref.node / 254)}.${(ref.node % 254) + 1}`;
    case "port":
      return String(ref.preferred);
    case "jobId":
      return JOB_ID;
    case "output":
      return output;
    case "mounted":
      return contained ? ref.inside : ref.outside;
    case "secret":
      return `$${ref.name}`;
    case "agent":
      return `${output}/.disagg/${ref.name}.mjs`;
    case "nodejs":
      return "node";
  }
}

function plainData(value: unknown): unknown {
  if (isSpeltNumber(value)) return Number(value.$number);
  if (isTextValue(value)) return isPort(value.$text) ? Number(show(value.$text, true)) : show(value.$text, true);
  if (Array.isArray(value)) return value.map(plainData);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, plainData(each)]));
}
