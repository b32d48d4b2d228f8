import type { Worker } from "../backends/contract.ts";
import type { Job } from "../model/job.ts";
import { plural } from "../support/plural.ts";
import { shellQuote } from "../support/shell.ts";
import { tableLines } from "../support/table.ts";
import { range } from "./packing.ts";
import { layOut } from "./placement.ts";
import { nodeName, type PlanPreview, type StepPreview } from "./preview.ts";

const COMMAND_WIDTH = 100;
const UNREPORTED = { error(): void {}, warn(): void {} };
/** Roles that the map names beside a node's GPUs. */
const HOSTED = /^(etcd|nats|mooncake|nginx|frontend|service|benchmark)$/;

/** A plan for people: the request, who has each GPU, the steps and the notes. */
export function describePlan(job: Job, preview: PlanPreview, wholeCommands: boolean): string[] {
  const request = preview.sbatch.map((directives) =>
    Object.entries(directives)
      .map(([name, value]) => (value === true ? `--${name}` : `--${name}=${shellQuote(value)}`))
      .join(" "),
  );
  const size = `${plural(preview.nodes, "node")} of ${plural(job.gpusPerNode, "GPU")}`;
  if (job.kind === "program") {
    const { resource, image, command } = job.program;
    return [size, `${resource?.kind ?? "Job"} in ${image}`, command.map(shellQuote).join(" ")];
  }
  const steps = preview.steps.map((step) => [step.name, nodeList(step.nodes), command(step, wholeCommands)]);
  return [
    size,
    ...request.map((options) => `sbatch ${options}`),
    "",
    ...gpuMap(job, preview),
    "",
    ...tableLines([["Step", "Nodes", "Command"], ...steps]),
    ...(preview.notes.length > 0 ? ["", ...preview.notes.map((note) => `Note: ${note}`)] : []),
  ];
}

function gpuMap(job: Job, { nodes, steps }: PlanPreview): string[] {
  const workers = (job.kind === "serving" && layOut(job, UNREPORTED)?.workers) || [];
  const holders = new Map(
    workers.flatMap((worker) =>
      worker.slots.flatMap(({ node, gpus }) => gpus.map((gpu) => [`${node}:${gpu}`, label(worker)])),
    ),
  );
  const gpus = range(0, job.gpusPerNode);
  const rows = range(0, nodes).map((node) => {
    const hosted = steps.filter((step) => HOSTED.test(step.role) && step.nodes.includes(nodeName(node)));
    const others = [...new Set(hosted.map(({ role }) => role))].join(", ");
    return [nodeName(node), ...gpus.map((gpu) => holders.get(`${node}:${gpu}`) ?? "."), others];
  });
  const legend = [...new Set(workers.map(({ role }) => `${role.charAt(0).toUpperCase()} = ${role}`))].join(", ");
  return [
    ...tableLines([["GPU", ...gpus.map(String), "Also runs"], ...rows]),
    ...(legend ? [`(${legend}; . = no worker)`] : []),
  ];
}

function nodeList(nodes: string[]): string {
  return nodes.length > 2 ? `${nodes[0]} +${nodes.length - 1}` : nodes.join(",");
}

function label({ role, index }: Worker): string {
  return `${role.charAt(0).toUpperCase()}${index}`;
}

function command({ wrapper = [], argv }: StepPreview, whole: boolean): string {
  if (whole) return [...wrapper, ...argv].map(shellQuote).join(" ");
  const line = argv.join(" ").replace(/\s+/g, " ");
  return line.length > COMMAND_WIDTH ? `${line.slice(0, COMMAND_WIDTH - 3)}...` : line;
}
