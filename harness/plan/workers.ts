import type { WorkerProcess } from "../backends/contract.ts";
import { hostOf, ipOf, processName, wishFor, workerName } from "../backends/worker.ts";
import type { Env, ServingJob } from "../model/job.ts";
import type { Step } from "../model/plan.ts";
import { type PortRef, type Text, text } from "../model/text.ts";
import { slurmOptions } from "./allocation.ts";
import { type Draft, inImage, jobSrunOptions } from "./draft.ts";
import { fingerprintCommand } from "./identity.ts";
import { fill, fillDoubled, hasDoubledBraces } from "./placeholders.ts";
import type { Layout } from "./placement.ts";
import { asContainerRoot, dynamoToInstall, installLines, setupScriptLines } from "./preparation.ts";
import { profiled } from "./profiling.ts";
import { shellLine } from "./scripts.ts";
import { tracingEnv } from "./tracing.ts";
import { trtllmInstallLines } from "./trtllm-install.ts";

/** Without the filter, every request adds lines to the log. */
const DYN_LOG = "info,dynamo_runtime::pipeline::network::ingress::push_handler=warn";

export interface Surroundings {
  layout: Layout;
  discoveryEnv: Env;
  mooncakeEnv: Env | undefined;
}

export interface LaunchedProcess extends WorkerProcess {
  step: Step;
  /** Dynamo's port for health, metrics and commands. */
  systemPort?: PortRef;
  /** The name of the fingerprint that it writes: one for each role on a node. */
  fingerprint?: string;
}

/** Where a process answers for its health and metrics, and takes commands. */
export function controlPort(job: ServingJob, { systemPort, api }: LaunchedProcess): PortRef | undefined {
  return job.frontend.type === "dynamo" ? systemPort : api?.port;
}

export function workerSteps(
  draft: Draft<ServingJob>,
  processes: WorkerProcess[],
  around: Surroundings,
): LaunchedProcess[] {
  const recorded = new Set<string>();
  return processes.map((process) => {
    if (draft.job.engine.type === "simulator")
      return { ...process, step: simulatorStep(draft, process, around.layout) };
    const place = `${process.worker.role} ${process.slots[0].node}`;
    const fingerprints = !recorded.has(place);
    recorded.add(place);
    return launchEngine(draft, process, around, fingerprints);
  });
}

function commonFields(draft: Draft<ServingJob>, process: WorkerProcess): Omit<Step, "env"> {
  const { worker, rank, slots } = process;
  const { role, index, spec } = worker;
  const { fatalPatterns } = draft.job.health;
  return {
    name: processName(worker, rank),
    role,
    worker: index,
    kind: "service",
    fatal: spec.critical ?? true,
    nodes: slots.map(({ node }) => node),
    gpus: slots[0].gpus,
    argv: [...process.argv, ...(spec.extraArgs ?? [])],
    ...process.mpi,
    srun: {
      ...process.mpi?.srun,
      ...jobSrunOptions(draft),
      ...slurmOptions(spec.srunOptions ?? {}, `roles.${role}.srun_options`, draft.report),
    },
    log: text`${hostOf(slots[0].node)}_${role}_w${index}${rank > 0 ? `_rank${rank}` : ""}.out`,
    ...(fatalPatterns.length > 0 && spec.critical !== false && { fatalPatterns }),
  };
}

/** Where the simulator runs: in the image that has Node.js, or in none. */
export function inNodeImage({ nodeImage }: Draft): Pick<Step, "container"> {
  return nodeImage ? { container: { image: nodeImage, mounts: [] } } : {};
}

function simulatorStep(draft: Draft<ServingJob>, process: WorkerProcess, layout: Layout): Step {
  return { ...commonFields(draft, process), ...inNodeImage(draft), env: configEnv(draft, process, layout) };
}

function launchEngine(
  draft: Draft<ServingJob>,
  process: WorkerProcess,
  around: Surroundings,
  fingerprints: boolean,
): LaunchedProcess {
  const { job } = draft;
  const { role, spec } = process.worker;
  const [{ node, gpus }] = process.slots;
  const common = commonFields(draft, process);
  const own = configEnv(draft, process, around.layout);
  const wish =
    typeof own.DYN_SYSTEM_PORT === "string"
      ? wishFor(own.DYN_SYSTEM_PORT, envKey(job, role, "DYN_SYSTEM_PORT"))
      : undefined;
  const systemPort = draft.ports.take("system", { owner: common.name, nodes: [node], wish });
  const profiler = profiled(job, process);
  const step: Step = {
    env: {
      HEAD_NODE_IP: ipOf(around.layout.head),
      ...around.discoveryEnv,
      ...planeEnv(job, !process.mpi),
      DYN_LOG,
      ...tracingEnv(job, role),
      ...process.defaultEnv,
      ...kvbmEnv(draft, process, own),
      ...(around.mooncakeEnv && { MOONCAKE_LOCAL_HOSTNAME: ipOf(node) }),
      ...own,
      DYN_SYSTEM_PORT: systemPort,
      ...profiler.env,
      ...(gpus.length < job.gpusPerNode && !process.choosesGpus && { CUDA_VISIBLE_DEVICES: gpus.join(",") }),
      ...process.env,
      ...(around.mooncakeEnv && { ...job.mooncake?.workerEnv, ...around.mooncakeEnv }),
    },
    prelude: [
      ...(spec.preamble ? [spec.preamble] : []),
      ...(process.prelude ?? []),
      ...setupScriptLines(draft),
      ...installLines(draft),
      ...trtllmInstallLines(draft),
      ...(fingerprints ? [shellLine(fingerprintCommand(draft, common.name))] : []),
      ...profiler.prelude,
    ],
    ...common,
    ...inImage(draft, spec.image, `roles.${role}.container`),
    ...(profiler.wrapper.length > 0 && { wrapper: profiler.wrapper }),
    ...(dynamoToInstall(job) && { srun: asContainerRoot(common.srun ?? {}) }),
  };
  return { step, systemPort, ...process, ...(fingerprints && { fingerprint: common.name }) };
}

export function planeEnv({ dynamo }: ServingJob, namesRequestPlane: boolean): Env {
  return {
    ...(namesRequestPlane && { DYN_REQUEST_PLANE: dynamo.requestPlane }),
    ...(dynamo.eventPlane && { DYN_EVENT_PLANE: dynamo.eventPlane }),
    DYN_SKIP_SGLANG_LOG_FORMATTING: "1",
  };
}

/** The role's variables, and the job's over them. An MPI step has no one node to fill in. */
function configEnv({ job, report }: Draft<ServingJob>, { worker, slots, mpi }: WorkerProcess, layout: Layout): Env {
  const env = { ...worker.spec.env, ...job.env };
  if (mpi) return env;
  const values = { node: hostOf(slots[0].node), node_id: String(layout.workerNodes.indexOf(slots[0].node)) };
  return Object.fromEntries(
    Object.entries(env).map(([name, value]): [string, Text] => {
      if (!hasDoubledBraces(value)) return [name, fill(value, values)];
      report.warn(
        envKey(job, worker.role, name),
        "workers get doubled braces as single ones, as in srtctl; single ones work too",
      );
      return [name, fillDoubled(value, values)];
    }),
  );
}

function envKey(job: ServingJob, role: string, name: string): string {
  return name in job.env ? `environment.${name}` : `roles.${role}.env.${name}`;
}

/** Where the ranks of a worker that uses Dynamo's block manager find their leader. */
function kvbmEnv({ ports }: Draft, { worker }: WorkerProcess, own: Env): Env {
  if (typeof own.DYN_CONNECTOR !== "string" || own.DYN_CONNECTOR.toLowerCase() !== "kvbm") return {};
  const nodes = [worker.slots[0].node];
  return {
    ...(worker.slots.length > 1 && { DYN_KVBM_LEADER_ZMQ_HOST: ipOf(worker.slots[0].node) }),
    DYN_KVBM_LEADER_ZMQ_PUB_PORT: ports.take("kvbm", { owner: `${workerName(worker)}_publish`, nodes }),
    DYN_KVBM_LEADER_ZMQ_ACK_PORT: ports.take("kvbm", { owner: `${workerName(worker)}_acknowledge`, nodes }),
  };
}
