import { readFileSync } from "node:fs";
import type { JsonCount, LaunchPlan, Phase, Probe, Step } from "../../model/plan.ts";
import { stepsOf } from "../../model/plan.ts";
import type { Text } from "../../model/text.ts";
import type { JobRequest } from "../scheduler.ts";
import { STATE_FOLDER } from "./folder.ts";
import type { Target } from "./target.ts";
import { type Bind, code, commandLines, literal, variableName, word } from "./words.ts";

/** An extended expression that no line matches. */
const NO_LINE = "$.";

/** The script's own variables have names that a user may have exported too, and the steps must get the user's values. */
const KEEP_INHERITED = `INHERITED_EXPORTS=$(for name in COMPONENTS NETWORK_INTERFACE NODES NODE_NAMES PROGRESS STAGE STATE STEP; do
  [ -z "\${!name+set}" ] || printf 'export %s=%q; ' "$name" "\${!name}"
done)`;

/** The one bash script that is the job. */
export function renderScript(job: JobRequest, target: Target): string {
  const { plan } = job;
  const { grave } = job.watch;
  const variables = {
    DISAGG_OUTPUT: job.dir,
    WALL_LIMIT: Math.ceil(target.wallLimit),
    STARTUP_LIMIT: Math.ceil(job.startupTimeoutSeconds ?? 0),
    STALL_LIMIT: Math.ceil(job.stallTimeoutSeconds),
    // Samplers write for as long as the job lives, so with them only the steps' logs show progress.
    ANY_FILE_IS_PROGRESS: stepsOf(plan).some((step) => step.unwatched) ? "no" : "yes",
    STOP_GRACE: Math.ceil(plan.stopGraceSeconds ?? 5),
    ...target.variables,
    FATAL_LINES: job.watch.fatal.join("\n") || NO_LINE,
    HARMLESS_LINES: job.watch.harmless.join("\n") || NO_LINE,
    GRAVE_LINES: grave?.lines.join("\n") ?? NO_LINE,
    RAISED_LINES: grave?.raised ?? NO_LINE,
    REMARKED_LINES: grave?.remarked ?? NO_LINE,
    AFTERMATH_LINES: grave?.aftermath.join("|") ?? NO_LINE,
    RECOVERY_LINES: grave?.recovery.join("|") ?? NO_LINE,
  };
  const sections = [
    [
      "#!/usr/bin/env bash",
      ...target.directives,
      `# ${job.testId.replace(/\p{Cc}/gu, " ")}, written by disagg-harness. Its steps come first, then main, then the runtime.`,
      "# Steps run in other shells, and values are quoted on purpose:",
      "# shellcheck disable=SC1003,SC2016,SC2030,SC2031,SC2034,SC2089,SC2090,SC2153,SC2317,SC2329",
    ].join("\n"),
    ...stepsOf(plan).map((step) => stepFunction(step, job, target)),
    bashFunction("main", [
      ...(target.runtime === "slurm" ? launcherExports(job, target) : []),
      ...plan.files.map((file) => {
        const reader = stepsOf(plan).find((step) => JSON.stringify([step.argv, step.env]).includes(file.name));
        return `write_file ${literal(file.name)} ${word(file.content, binder(job, target, reader))}`;
      }),
      ...plan.phases.flatMap((phase) => phaseLines(phase, job, target)),
    ]),
    KEEP_INHERITED,
    Object.entries(variables)
      .map(([name, value]) => `${name}=${literal(String(value))}`)
      .join("\n"),
    ...["job", "steps", "watch", ...(hasProbes(plan) ? ["probes"] : []), target.runtime].map(runtimeText),
    "run_job\n",
  ];
  return sections.join("\n\n");
}

/** Slurm, Pyxis and Enroot read these before a step's own shell has started. */
function launcherExports(job: JobRequest, target: Target): string[] {
  return Object.entries(job.plan.env).flatMap(([name, value]) =>
    value !== null && /^(ENROOT|NVIDIA|MELLANOX|PMIX|SLURM|SRUN)_/.test(name)
      ? `export ${variableName(name)}=${word(value, binder(job, target))}`
      : [],
  );
}

/** References as `step` sees them, or as the script does. */
function binder(job: JobRequest, target: Target, step?: Step): Bind {
  const contained = step !== undefined && isContained(step, target);
  const output = contained ? "/logs" : { variable: "DISAGG_OUTPUT" };
  return (ref) => {
    switch (ref.ref) {
      case "host":
        return target.host(ref.node);
      case "ip":
        return target.ip(ref.node);
      case "port":
        return String(target.port(ref));
      case "jobId":
        return { variable: "DISAGG_JOB_ID" };
      case "output":
        return output;
      case "mounted":
        return contained ? ref.inside : ref.outside;
      case "secret":
        return { variable: ref.name };
      case "agent":
        return [output, `/${STATE_FOLDER}/${ref.name}.mjs`];
      case "nodejs":
        return job.nodejs;
    }
  };
}

function isContained(step: Step, target: Target): boolean {
  return target.startsContainers && step.container !== undefined && step.nodes.length > 0;
}

function stepFunction(step: Step, job: JobRequest, target: Target): string {
  const bind = binder(job, target, step);
  const contained = isContained(step, target);
  const env: Record<string, Text | null> = { ...job.plan.env, ...step.env };
  if (contained) env.DISAGG_OUTPUT = "/logs";
  const command = [...(step.wrapper ?? []), ...step.argv].map((each) => word(each, bind));
  return bashFunction(variableName(`step_${step.name}`), [
    ...Object.entries(env).map(([name, value]) =>
      value === null ? `unset ${variableName(name)}` : `export ${variableName(name)}=${word(value, bind)}`,
    ),
    ...(step.prelude?.length ? ["set -e", ...step.prelude.map((each) => code(each, bind))] : []),
    commandLines([contained && step.withoutShell ? "launch" : "exec", ...command]),
  ]);
}

function phaseLines(phase: Phase, job: JobRequest, target: Target): string[] {
  const bind = binder(job, target);
  const lines = ["", `begin_phase ${phase.stage} ${literal(phase.name)}`];
  for (const step of phase.steps) {
    const kind = step.fatal ? step.kind : `optional_${step.kind}`;
    lines.push(commandLines(["start_step", kind, step.name, word(step.log, bind), ...target.launcher(step, bind)]));
    if (step.nodes.length === 0 && target.runtime !== "local") lines.push("runs_here");
    if (!step.unwatched) lines.push("counts_as_progress");
    if (!step.unwatched && step.kind === "service" && step.fatal) lines.push("watch_server");
    if (step.fatalPatterns?.length) lines.push(`watch_for ${literal(step.fatalPatterns.join("\n"))}`);
    if (step.kind === "task" && !phase.parallel) lines.push("await_tasks");
  }
  if (phase.parallel) lines.push("await_tasks");
  for (const step of phase.steps) if (step.ready) lines.push(...probeLines(step.ready, bind, step));
  for (const probe of phase.ready ?? []) lines.push(...probeLines(probe, bind));
  return lines;
}

function probeLines(probe: Probe, bind: Bind, step?: Step): string[] {
  const wait = [
    "await_ready",
    literal(step && !step.fatal ? step.name : ""),
    word(step?.log ?? "", bind),
    literal(probe.label),
    Math.ceil(probe.timeoutSeconds),
    probe.intervalSeconds,
    "probe",
  ];
  const lines = [`probe() { ${probeCommands(probe, bind).join(" &&\n    ")}; }`, wait.join(" ")];
  const isRealRequest = probe.kind === "http" && probe.body !== undefined;
  return isRealRequest ? ["note_doubts", ...lines, "drop_noted_doubts"] : lines;
}

function probeCommands(probe: Probe, bind: Bind): string[] {
  if (probe.kind === "tcp") return [`probe_tcp ${word(probe.host, bind)} ${word(probe.port, bind)}`];
  if (probe.kind === "log") return [`probe_log ${word(probe.log, bind)} ${literal(probe.pattern)}`];
  const texts = [probe.url, ...(probe.body === undefined ? [] : [probe.body])].map((each) => word(each, bind));
  return [
    `probe_http ${probe.status ?? 200} ${probe.requestTimeoutSeconds ?? 5} ${texts.join(" ")}`,
    ...(probe.counts ?? []).map(countCommand),
  ];
}

function countCommand(count: JsonCount): string {
  const counter =
    "sum" in count
      ? ["sum_fields", ...count.sum]
      : [
          "count_items",
          count.list,
          ...Object.entries(count.where ?? {}).map(([field, values]) => `${field}=${values.join("|")}`),
        ];
  return ["at_least", String(count.atLeast), count.label, ...counter].map(literal).join(" ");
}

function hasProbes(plan: LaunchPlan): boolean {
  return plan.phases.some((phase) => phase.ready?.length || phase.steps.some((step) => step.ready));
}

function bashFunction(name: string, lines: string[]): string {
  const body = lines[0] === "" ? lines.slice(1) : lines;
  return [`${name}() {`, ...body.map((line) => line && `  ${line}`), "}"].join("\n");
}

function runtimeText(name: string): string {
  const source = readFileSync(new URL(`./runtime/${name}.sh`, import.meta.url), "utf8");
  return source.replace(/^# shellcheck shell=.*\n/, "").trimEnd();
}
