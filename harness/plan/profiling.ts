import type { Report, WorkerProcess } from "../backends/contract.ts";
import { toJson } from "../backends/serialize.ts";
import { addressOf, hostOf, ipOf, urlOf } from "../backends/worker.ts";
import type { Env, ServingJob } from "../model/job.ts";
import type { Step } from "../model/plan.ts";
import { type Profiling, ROLES, type Role } from "../model/serving.ts";
import { joinText, OUTPUT, type PortRef, type Text, text } from "../model/text.ts";
import type { WorkloadContext } from "../workloads/index.ts";
import { shellLine } from "./scripts.ts";

/** nsys writes its report when it is stopped. */
export const PROFILER_GRACE_SECONDS = 180;
const DEFAULT_STEPS = { start: 0, stop: 50 };
const PROFILES = text`${OUTPUT}/profiles`;

/** The port on which a worker's leader takes commands. */
export interface ControlPort {
  role: Role;
  port: PortRef;
}

export function checkProfiling({ profiling, engine }: ServingJob, roles: Role[], report: Report): void {
  if (!profiling) return;
  if (engine.type === "simulator") report.error("profiling.type", "the simulator cannot be profiled");
  if (profiling.type === "torch" && engine.type === "trtllm") {
    report.error("profiling.type", "TensorRT-LLM cannot be profiled with torch: use nsys or nsys-time");
  }
  if (profiling.type === "nsys-time") {
    const window = { delay_secs: profiling.delaySeconds, duration_secs: profiling.durationSeconds };
    for (const [key, seconds] of Object.entries(window)) {
      if (seconds === undefined) report.error(`profiling.${key}`, "is required for nsys-time");
    }
    return;
  }
  for (const role of ROLES) {
    const key = `profiling.${role === "agg" ? "aggregated" : role}`;
    const given = profiling.steps[role] !== undefined;
    const { start, stop } = stepRange(profiling, role);
    if (given && !roles.includes(role)) report.error(key, `the job has no ${role} workers: remove it`);
    if (!given && roles.includes(role))
      report.error(key, `is required for ${profiling.type}, with start_step and stop_step`);
    if (stop <= start) report.error(`${key}.stop_step`, `expected more than start_step, ${start}, got ${stop}`);
  }
}

function stepRange(profiling: Profiling, role: Role): { start: number; stop: number } {
  const { start = DEFAULT_STEPS.start, stop = DEFAULT_STEPS.stop } = profiling.steps[role] ?? {};
  return { start, stop };
}

/** What profiling adds to a worker's step. */
export function profiled(job: ServingJob, process: WorkerProcess): Required<Pick<Step, "env" | "prelude" | "wrapper">> {
  const { profiling, engine } = job;
  if (!profiling) return { env: {}, prelude: [], wrapper: [] };
  const { role } = process.worker;
  const folder = text`${PROFILES}/${role}`;
  const { start, stop } = profiling.steps[role] ?? {};
  const bounded = start !== undefined && stop !== undefined;
  return {
    env: {
      PROFILING_MODE: role,
      PROFILE_TYPE: profiling.type,
      ...stepEnv(profiling, role),
      ...(profiling.type === "torch" && { SGLANG_TORCH_PROFILER_DIR: folder }),
      ...(profiling.type === "torch" && engine.type === "vllm" && { VLLM_TORCH_PROFILER_DIR: folder }),
      ...(profiling.type === "nsys-time" && {
        PROFILE_BENCHMARK_DURATION_SECS: `${profiling.benchmarkDurationSeconds}`,
      }),
      ...(profiling.type === "nsys" &&
        bounded && { TLLM_PROFILE_START_STOP: `${start}-${stop}`, TLLM_LLMAPI_ENABLE_NVTX: "1" }),
    },
    prelude: [shellLine(["mkdir", "-p", folder])],
    wrapper: profiling.type === "torch" ? [] : nsysCommand(job, profiling, process),
  };
}

function stepEnv(profiling: Profiling, role: Role): Env {
  const { start, stop } = profiling.steps[role] ?? {};
  return {
    ...(start !== undefined && { [`PROFILE_${role.toUpperCase()}_START_STEP`]: String(start) }),
    ...(stop !== undefined && { [`PROFILE_${role.toUpperCase()}_STOP_STEP`]: String(stop) }),
  };
}

function nsysCommand(job: ServingJob, profiling: Profiling, { worker, slots: [slot], mpi }: WorkerProcess): Text[] {
  const window =
    profiling.type === "nsys-time"
      ? ["--delay", String(profiling.delaySeconds), "--duration", String(profiling.durationSeconds)]
      : ["-c", "cudaProfilerApi", "--capture-range-end", "stop"];
  const member = mpi ? "rank%q{SLURM_PROCID}" : `gpu${slot.gpus.join("-")}`;
  return [
    profiling.nsysBinary ?? "nsys",
    "profile",
    ...(mpi ? ["-t", "cuda,nvtx,ucx", "--sample=none"] : ["-t", "cuda,nvtx"]),
    "--cuda-graph-trace=node",
    ...window,
    ...["--force-overwrite", "true"],
    // Otherwise nsys ends the server with the capture, and a server's exit fails the job.
    ...(mpi || profiling.type === "nsys-time" ? ["--kill", "none"] : []),
    ...(mpi ? ["--wait", "all"] : []),
    ...(!mpi && job.frontend.type === "dynamo" ? ["--trace-fork-before-exec=true"] : []),
    ...profiling.extraNsysArgs,
    "-o",
    text`${PROFILES}/${worker.role}/${hostOf(slot.node)}_${worker.role}_w${worker.index}_profile_${member}`,
  ];
}

/** The requests that start and stop a capture. TensorRT-LLM has no such page, and reads its environment. */
export function profilingTriggers(job: ServingJob, workers: ControlPort[]): WorkloadContext["profiling"] {
  const { profiling } = job;
  if (!profiling || profiling.type === "nsys-time" || job.engine.type === "trtllm") return [];
  const prefix = job.frontend.type === "dynamo" ? "/engine" : "";
  return workers.map(({ role, port }) => {
    const { start, stop } = stepRange(profiling, role);
    return {
      startUrl: urlOf(port, `${prefix}/start_profile`),
      stopUrl: urlOf(port, `${prefix}/stop_profile`),
      body: toJson({
        // As the worker sees it: the request is sent from outside its container.
        output_dir:
          (job.roles[role]?.image ?? job.image) ? `/logs/profiles/${role}` : { $text: text`${PROFILES}/${role}` },
        start_step: start,
        num_steps: stop - start,
        activities: profiling.type === "torch" ? ["CPU", "GPU"] : ["CUDA_PROFILER"],
      }),
    };
  });
}

/** For a custom command that triggers the capture itself. */
export function clientProfilingEnv({ profiling, engine }: ServingJob, workers: ControlPort[]): Env {
  if (!profiling) return {};
  const env: Env = {
    PROFILE_TYPE: profiling.type,
    PROFILE_OUTPUT_DIR: PROFILES,
    ...(profiling.type === "torch" && { SGLANG_TORCH_PROFILER_DIR: PROFILES }),
    ...(engine.type === "trtllm" && { PROFILING_BACKEND: "trtllm" }),
  };
  for (const role of new Set(workers.map((worker) => worker.role))) {
    const ports = workers.filter((worker) => worker.role === role).map(({ port }) => port);
    const addresses = ports.map(({ node }) => ipOf(node));
    Object.assign(env, stepEnv(profiling, role), {
      [`PROFILE_${role.toUpperCase()}_IPS`]: joinText(addresses, ","),
      [`PROFILE_${role.toUpperCase()}_ENDPOINTS`]: joinText(ports.map(addressOf), ","),
    });
  }
  return env;
}
