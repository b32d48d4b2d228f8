import type { Report } from "../backends/contract.ts";
import { readTimeLimit } from "../config/time-limit.ts";
import type { Job, SlurmOptions } from "../model/job.ts";
import type { Component, LaunchPlan } from "../model/plan.ts";

/** The harness finds a job by its name and its logs by their path, and follows one job, not an array. */
const RESERVED = ["job-name", "output", "array"];

/** What `sbatch` is asked for, given each component's node count. */
export function allocate(
  job: Job,
  components: number[],
  supportsSegment: boolean,
  report: Report,
): Pick<LaunchPlan, "allocation" | "timeLimitSeconds"> {
  const { time, ...own } = slurmOptions(job.slurm.directives, "sbatch_directives", report);
  for (const name of Object.keys(own)) {
    // sbatch takes any unambiguous start of an option's name.
    if (!RESERVED.some((reserved) => name.length > 2 && reserved.startsWith(name))) continue;
    report.error(
      `sbatch_directives.${name}`,
      "cannot be set: the harness names each job and its output, one for a test",
    );
  }
  for (const name of ["cluster", "clusters"]) {
    if (/,|^all$/.test(String(own[name]))) report.error(`sbatch_directives.${name}`, "must name one cluster");
  }
  for (const name of ["account", "partition"] as const) {
    if (/\p{Cc}/u.test(job.slurm[name] ?? "")) report.error(`slurm.${name}`, "holds a control character");
  }
  const allocation = components.map((nodes): Component => {
    const generated = generatedDirectives(job, nodes);
    for (const [name, value] of Object.entries(own)) {
      if (!(name in generated) || generated[name] === value) continue;
      report.warn(
        `sbatch_directives.${name}`,
        `replaces --${name}=${generated[name]}, which the harness would ask for`,
      );
    }
    if (Number.parseInt(String(own.nodes), 10) < nodes) {
      report.error("sbatch_directives.nodes", `is fewer than the ${nodes} nodes that the job needs: remove it`);
    }
    const { segment, ...directives } = { ...generated, ...own };
    if (segment !== undefined && !supportsSegment) {
      report.warn("sbatch_directives.segment", "--segment is left out, since this Slurm is older than 24.05");
    } else if (nodes > Number(segment) && nodes % Number(segment) > 0) {
      report.warn(
        "sbatch_directives.segment",
        `Slurm wants the ${nodes} nodes to be a multiple of the segment, ${segment}`,
      );
    }
    return {
      nodes,
      gpusPerNode: job.gpusPerNode,
      directives: { ...directives, ...(supportsSegment && segment !== undefined && { segment }) },
    };
  });
  return { allocation, timeLimitSeconds: time === undefined ? job.slurm.timeLimitSeconds : ownTime(time, report) };
}

function generatedDirectives(job: Job, nodes: number): Component["directives"] {
  const { account, partition, useGpusPerNode, useSegment, useExclusive } = job.slurm;
  const tasksPerNode = job.kind === "serving" && job.engine.type === "trtllm" ? job.gpusPerNode : 1;
  return {
    nodes: String(nodes),
    ntasks: String(nodes * tasksPerNode),
    "ntasks-per-node": String(tasksPerNode),
    ...(useGpusPerNode && job.gpusPerNode > 0 && { "gpus-per-node": String(job.gpusPerNode) }),
    ...(useSegment && { segment: String(nodes) }),
    ...((useExclusive || job.gpusPerNode === 0) && { exclusive: true }),
    ...(account && { account }),
    ...(partition && { partition }),
  };
}

function ownTime(time: string | true, report: Report): number {
  const limit = /^\d+$/.test(String(time)) ? Number(time) * 60 : readTimeLimit(String(time), undefined);
  if (typeof limit === "number") report.warn("sbatch_directives.time", "replaces slurm.time_limit");
  else report.error("sbatch_directives.time", limit.message);
  return typeof limit === "number" ? limit : 0;
}

/** Options for `sbatch` or `srun`, checked, with `true` for a bare flag. */
export function slurmOptions(options: SlurmOptions, section: string, report: Report): Record<string, string | true> {
  return Object.fromEntries(
    Object.entries(options).map(([written, value]) => {
      const name = written.replace(/^--/, "");
      const key = `${section}.${written}`;
      if (!/^[a-z][a-z0-9-]+$/i.test(name))
        report.error(key, "expected the long name of a Slurm option, such as cpus-per-task");
      if (/\p{Cc}/u.test(value)) report.error(key, "holds a line break or another control character");
      return [name, value === "" ? true : value];
    }),
  );
}
