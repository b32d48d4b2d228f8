import { posix } from "node:path";
import type { ServingContext } from "../backends/contract.ts";
import { backendOf } from "../backends/index.ts";
import { gpuCount, ipOf, urlOf } from "../backends/worker.ts";
import { FRONTENDS } from "../frontends/index.ts";
import type { ServingJob } from "../model/job.ts";
import type { LaunchPlan, Phase } from "../model/plan.ts";
import type { FrontendType, Role } from "../model/serving.ts";
import { type PortRef, text } from "../model/text.ts";
import { planClient } from "./client.ts";
import { planDiscovery } from "./discovery.ts";
import { addFile, type Draft } from "./draft.ts";
import { checkPairing, planFrontend } from "./frontend.ts";
import { healthPhase, workerProbes } from "./health.ts";
import { identityPhases } from "./identity.ts";
import { modelPhases, workerModel } from "./model-files.ts";
import { planMooncake } from "./mooncake.ts";
import { nodeCommand } from "./node-check.ts";
import { type Layout, nodesOfWorkers } from "./placement.ts";
import { wheelEnv } from "./preparation.ts";
import {
  type ControlPort,
  checkProfiling,
  clientProfilingEnv,
  PROFILER_GRACE_SECONDS,
  profilingTriggers,
} from "./profiling.ts";
import { servicePhases, serviceTargets } from "./services.ts";
import { planExporters, type SampleTarget, samplerPhase } from "./telemetry.ts";
import { trtllmBuildPhases, trtllmInstallLines } from "./trtllm-install.ts";
import { controlPort, type LaunchedProcess, workerSteps } from "./workers.ts";

/** Benchmark commands know the frontends by the names of schema 1. */
const CLIENTS_NAMES: Partial<Record<FrontendType, string>> = {
  "sglang-router": "sglang",
  sglang: "sglang-direct",
  "trtllm-serve": "trtllm_serve",
};

/** The part of a plan that depends on the kind of job. */
export type Course = Pick<LaunchPlan, "env" | "phases" | "expects" | "workerGpus" | "stopGraceSeconds">;

export function planServing(draft: Draft<ServingJob>, layout: Layout): Course | undefined {
  const { job, report } = draft;
  checkProfiling(job, [...new Set(layout.workers.map(({ role }) => role))], report);
  if (!job.model && job.engine.type !== "simulator") report.error("model.path", `is required for ${job.engine.type}`);
  if (!checkPairing(job, report)) return undefined;

  // Ports that the config names go first.
  const exporters = planExporters(draft, layout);
  const discovery = planDiscovery(draft, layout.infra);
  const mooncake = planMooncake(draft, layout.infra);
  const around = { layout, discoveryEnv: discovery.env, mooncakeEnv: mooncake?.env };

  const backend = backendOf(job.engine);
  const serving: ServingContext = {
    model: workerModel(job),
    ...draft,
    servedName: backend.servedName(job, job.model ? posix.basename(job.model.path) : "simulator"),
    simulator: [nodeCommand(draft), { ref: "agent", name: "simulator" }],
  };
  const processes = workerSteps(
    draft,
    layout.workers.flatMap((worker) => backend.launch(worker, serving)),
    around,
  );
  for (const file of backend.files?.(layout.workers, serving) ?? []) addFile(draft, file);
  const context = { processes, ...serving };
  const frontend = planFrontend(draft, context, around);

  const controls = processes.flatMap((process): ControlPort[] => {
    const port = process.rank === 0 && controlPort(job, process);
    return port ? [{ role: process.worker.role, port }] : [];
  });
  const workerPages = workerMetrics(job, processes);
  const frontendPages = frontend.metricsPorts.map((port, index) => metricsPage(job, `frontend_${index}`, port));
  const gpusOf = (role: Role): number =>
    layout.workers.reduce((sum, worker) => sum + (worker.role === role ? gpuCount(worker) : 0), 0);
  const workerGpus = { prefill: gpusOf("prefill"), decode: gpusOf("decode"), agg: gpusOf("agg") };
  const client = planClient(draft, {
    endpoint: { host: ipOf(frontend.endpoint.node), port: frontend.endpoint },
    node: layout.client,
    env: { ...clientProfilingEnv(job, controls), ...job.env },
    servedName: serving.servedName,
    gpus: workerGpus,
    backend: job.engine.type,
    frontend: CLIENTS_NAMES[job.frontend.type] ?? job.frontend.type,
    workers: controls.map(({ role, port }) => ({ role, host: ipOf(port.node), port })),
    metricsUrls: workerPages.map(({ url }) => url),
    engineInstall: trtllmInstallLines(draft),
    profiling: profilingTriggers(job, controls),
  });

  const fingerprints = processes.flatMap(({ fingerprint }) => fingerprint ?? []);
  const awaited = FRONTENDS[job.frontend.type].awaitsWorkers === "before" && frontend.steps.length > 0;
  const sampled = [
    ...exporters.targets,
    ...serviceTargets(draft, layout),
    ...(job.telemetry.sampleServers ? [...workerPages, ...frontendPages] : []),
  ];
  const phases: Phase[] = [
    { name: "discovery", stage: "startup", steps: discovery.steps },
    ...servicePhases(draft, "infra", around),
    ...(mooncake?.phases ?? []),
    ...servicePhases(draft, "before_workers", around),
    ...modelPhases(draft, nodesOfWorkers(layout.workers)),
    ...trtllmBuildPhases(draft, layout.head),
    ...workerPhases(job, processes),
    ...exporters.phases,
    ...(job.engine.type === "simulator" ? [] : identityPhases(draft, fingerprints, job.health.timeoutSeconds)),
    { name: "worker health", stage: "startup", steps: [], ready: awaited ? workerProbes(job, processes) : [] },
    { name: "frontend", stage: "startup", steps: frontend.steps },
    healthPhase(context, frontend, processes),
    ...servicePhases(draft, "after_frontend", around),
    samplerPhase(draft, sampled, exporters.ready),
    client.phase,
  ];
  return {
    env: { ...wheelEnv(job), ...job.env },
    phases,
    expects: client.expects,
    workerGpus,
    ...(job.profiling && { stopGraceSeconds: PROFILER_GRACE_SECONDS }),
  };
}

/** One phase, unless the workers that a node leads must start in turns. */
function workerPhases(job: ServingJob, processes: LaunchedProcess[]): Phase[] {
  const atOnce = (job.engine.type === "trtllm" && job.engine.sequentialNodeStart) || processes.length;
  const turns: LaunchedProcess[][] = [];
  const started = new Map<number, number>();
  for (const process of processes) {
    const earlier = started.get(process.slots[0].node) ?? 0;
    started.set(process.slots[0].node, earlier + 1);
    const turn = Math.floor(earlier / atOnce);
    turns[turn] = [...(turns[turn] ?? []), process];
  }
  return turns.map((turn, index) => {
    const nextNodes = turns[index + 1]?.map(({ slots }) => slots[0].node) ?? [];
    return {
      name: turns.length > 1 ? `workers, turn ${index + 1}` : "workers",
      stage: "startup",
      steps: turn.map(({ step }) => step),
      ready: workerProbes(
        job,
        turn.filter(({ slots }) => nextNodes.includes(slots[0].node)),
      ),
    };
  });
}

function workerMetrics(job: ServingJob, processes: LaunchedProcess[]): SampleTarget[] {
  return processes.flatMap((process) => {
    const { step, rank, slots, api } = process;
    const port = api?.scheme !== "grpc" && controlPort(job, process);
    const blockManager = rank === 0 && step.role !== "decode" && step.env.DYN_KVBM_METRICS_PORT;
    return [
      ...(port ? [metricsPage(job, step.name, port)] : []),
      ...(blockManager
        ? [{ name: `${step.name}_kvbm`, url: text`http://${ipOf(slots[0].node)}:${blockManager}/metrics` }]
        : []),
    ];
  });
}

function metricsPage(job: ServingJob, name: string, port: PortRef): SampleTarget {
  // trtllm-serve's own /metrics is JSON.
  return { name, url: urlOf(port, job.frontend.type === "trtllm-serve" ? "/prometheus/metrics" : "/metrics") };
}
