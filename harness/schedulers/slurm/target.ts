import { join } from "node:path";
import { type Component, type LaunchPlan, nodeCount, type Step, stepsOf } from "../../model/plan.ts";
import { joinText, OUTPUT, refsIn, type Text, text } from "../../model/text.ts";
import { slurmTime } from "../../support/duration.ts";
import { InputError } from "../../support/errors.ts";
import type { JobRequest } from "../scheduler.ts";
import { JOB_LOG } from "../script/folder.ts";
import type { Target } from "../script/target.ts";
import { type Bind, word } from "../script/words.ts";

export function slurmTarget(job: JobRequest): Target {
  const { plan } = job;
  const probes = plan.phases.map((phase) => [phase.ready, phase.steps.map((step) => step.fatal && step.ready)]);
  const probedPorts = refsIn(probes).flatMap((ref) => (ref.ref === "port" ? `${ref.node}:${ref.preferred}` : []));
  return {
    runtime: "slurm",
    directives: plan.allocation.flatMap((component, index) => [
      ...(index > 0 ? ["#SBATCH hetjob"] : []),
      ...Object.entries(sbatchOptions(job, component, index)).map(directive),
    ]),
    variables: {
      NODES: nodeCount(plan),
      COMPONENTS: plan.allocation.length,
      NEEDS_ADDRESSES: refsIn(plan).some(({ ref }) => ref === "ip" || ref === "port") ? "yes" : "no",
      NETWORK_INTERFACE: plan.networkInterface ?? "",
      PROBED_PORTS: [...new Set(probedPorts)].join(" "),
    },
    wallLimit: 0,
    startsContainers: true,
    host: (node) => ({ variable: `DISAGG_HOST_${node}` }),
    ip: (node) => ({ variable: `DISAGG_IP_${node}` }),
    port: (port) => port.preferred,
    launcher: (step, bind) => launcher(step, plan, bind),
  };
}

/** `--output` takes a pattern, in which `%` is special. */
export function outputPattern(dir: string): string {
  return join(dir, JOB_LOG).replaceAll("%", "%%");
}

function sbatchOptions(job: JobRequest, component: Component, index: number): Record<string, string | true> {
  if (job.dir.includes("\\")) throw new InputError(`Slurm cannot write to a path with a backslash: ${job.dir}`);
  if (/[,:]/.test(job.dir) && stepsOf(job.plan).some((step) => step.container)) {
    throw new InputError(`Pyxis cannot mount a path with a comma or a colon: ${job.dir}`);
  }
  // A config's own `requeue` is left out: the harness retries with a new job, in a new folder.
  const { exclude, requeue: _requeue, ...own } = component.directives;
  const avoided = [...(typeof exclude === "string" ? [exclude] : []), ...job.avoidNodes].join(",");
  return {
    // sbatch is given the unique name, so a copy resubmitted by hand is not taken for this job.
    ...(index === 0 && { "job-name": job.testId.replace(/[^\w.-]+/g, "-"), output: outputPattern(job.dir) }),
    "open-mode": "append",
    "no-requeue": true,
    time: slurmTime(job.plan.timeLimitSeconds),
    ...own,
    ...(avoided && { exclude: avoided }),
  };
}

function directive([name, value]: [string, string | true]): string {
  if (!/^[a-z][a-z0-9-]*$/i.test(name)) throw new InputError(`${JSON.stringify(name)} is not an sbatch option`);
  if (value === true) return `#SBATCH --${name}`;
  if (/\p{Cc}/u.test(value)) throw new InputError(`the value of sbatch's --${name} holds a control character`);
  return `#SBATCH --${name}=${/^[\w%+=:,./@-]+$/.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`;
}

function launcher(step: Step, plan: LaunchPlan, bind: Bind): string[] {
  if (step.nodes.length === 0) return ["here"];
  const options = Object.entries(srunOptions(step, plan)).map(([name, value]) =>
    word(value === true ? `--${name}` : text`--${name}=${value}`, bind),
  );
  return [step.withoutShell && step.container ? "on_nodes_without_shell" : "on_nodes", ...options];
}

function srunOptions(step: Step, plan: LaunchPlan): Record<string, Text | true> {
  const tasks = step.taskNodes?.length ?? step.tasks ?? step.nodes.length;
  const group = componentOf(step.nodes[0] ?? 0, plan);
  const cpus = plan.allocation[group]?.directives["cpus-per-task"];
  const hosts = (step.taskNodes ?? step.nodes).map((node): Text => ({ ref: "host", node }));
  const mounts = [{ source: OUTPUT, target: "/logs" }, ...(step.container?.mounts ?? [])];
  return {
    overlap: true,
    export: "ALL",
    ...(plan.allocation.length > 1 && { "het-group": String(group) }),
    ...(step.taskNodes
      ? { distribution: "arbitrary" }
      : { nodes: String(step.nodes.length), "ntasks-per-node": String(Math.ceil(tasks / step.nodes.length)) }),
    ntasks: String(tasks),
    nodelist: joinText(hosts, ","),
    ...(cpus && { "cpus-per-task": cpus }),
    // Otherwise the other ranks wait for a dead one until the time limit.
    ...(tasks > 1 && step.fatal && { "kill-on-bad-exit": "1" }),
    // A server has also ended when one of its ranks exits with 0.
    ...(tasks > 1 && step.fatal && step.kind === "service" && { wait: "2" }),
    ...(step.container && {
      "container-image": step.container.image,
      "container-mounts": joinText(
        mounts.map((mount) => text`${mount.source}:${mount.target}`),
        ",",
      ),
      ...(!step.srun?.["container-entrypoint"] && { "no-container-entrypoint": true }),
      ...(!step.srun?.["container-mount-home"] && { "no-container-mount-home": true }),
    }),
    ...step.srun,
  };
}

function componentOf(node: number, plan: LaunchPlan): number {
  let end = 0;
  return plan.allocation.findIndex((component) => {
    end += component.nodes;
    return node < end;
  });
}
