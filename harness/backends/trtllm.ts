import type { ConfigMap } from "../model/config-value.ts";
import type { ServingJob } from "../model/job.ts";
import type { TrtllmEngine } from "../model/serving.ts";
import { OUTPUT, type PortRef, refsIn, type Text, text } from "../model/text.ts";
import type { Backend, ServingContext, Worker, WorkerProcess } from "./contract.ts";
import { flags } from "./options.ts";
import { toWord, yamlFile } from "./serialize.ts";
import { gpuCount, ipOf, parallelSize, takeApiPort, warnIfTooFewGpus, workerName } from "./worker.ts";

const PARALLEL_SIZES = ["tensor_parallel_size", "moe_expert_parallel_size", "pipeline_parallel_size"];

export function trtllm(engine: TrtllmEngine): Backend {
  return {
    servedName: (_job, fallback) => engine.servedModelName ?? fallback,
    launch: (worker, context) => [launch(engine, worker, context)],
    files: (workers, { job, report }) =>
      workers
        .filter(({ index }) => index === 0)
        .map((worker) => {
          const file = yamlFile(engineFileName(worker), engineOptions(engine, worker, job));
          if (refsIn(file.content).length > 0) {
            const message = "holds a secret, which would be written to the engine's file: pass it in the role's env";
            report.error(`roles.${worker.role}.args`, message);
          }
          return file;
        }),
  };
}

function launch(engine: TrtllmEngine, worker: Worker, context: ServingContext): WorkerProcess {
  const { job, report } = context;
  const ranks = ["tensor-parallel-size", "pipeline-parallel-size"].map((name) => parallelSize(worker, report, name));
  warnIfTooFewGpus(
    worker,
    ranks.reduce((product, size) => product * size),
    report,
  );
  const port = job.frontend.type === "trtllm-serve" ? takeApiPort(worker, context) : undefined;
  const bindsMemory =
    worker.role === "agg"
      ? engine.bindsAggregated && engine.numaMemoryBind
      : (engine.numaMemoryBind ?? /^(gb[23]00|vrnvl72)$/.test(job.gpuType ?? ""));
  const prelude = partialNodePrelude(worker);
  const uneven = prelude.length > 0;
  const leader = worker.slots[0].node;
  return {
    worker,
    rank: 0,
    slots: worker.slots,
    argv: [
      ...(bindsMemory ? ["numactl", "-m", "0,1"] : []),
      "trtllm-llmapi-launch",
      ...(port ? serveCommand(engine, worker, port, context) : dynamoCommand(engine, worker, context)),
    ],
    // Enroot would take the first host in sorted order for rank 0.
    ...((engine.packAcrossNodes || uneven) && {
      defaultEnv: {
        MASTER_ADDR: ipOf(leader),
        MASTER_PORT: context.ports.take("mpi_master", { owner: workerName(worker), nodes: [leader] }),
      },
    }),
    env: { TRTLLM_EPLB_SHM_NAME: text`moe_shared_${{ ref: "jobId" }}_${workerName(worker)}` },
    prelude,
    mpi: {
      tasks: gpuCount(worker),
      ...(uneven && { taskNodes: worker.slots.flatMap(({ node, gpus }) => gpus.map(() => node)) }),
      srun: { mpi: "pmix", oversubscribe: true, "cpu-bind": "verbose,none" },
    },
    registrations: 1,
    ...(port && { api: { scheme: "http", port } }),
  };
}

/** The last ranks of a worker that ends on part of a node must see only their share of it. */
function partialNodePrelude(worker: Worker): string[] {
  const { gpus } = worker.slots.at(-1) ?? worker.slots[0];
  if (gpus.length === worker.slots[0].gpus.length) return [];
  const firstRank = gpuCount(worker) - gpus.length;
  return [`if ((SLURM_PROCID >= ${firstRank})); then export CUDA_VISIBLE_DEVICES=${gpus.join(",")}; fi`];
}

function dynamoCommand(engine: TrtllmEngine, worker: Worker, { job, model, servedName }: ServingContext): Text[] {
  const publishesAll = engine.publishEventsAndMetrics ?? job.tracing.detailed;
  const generated = {
    "model-path": model,
    "served-model-name": servedName,
    "disaggregation-mode": worker.role !== "agg" && worker.role,
    "extra-engine-args": text`${OUTPUT}/${engineFileName(worker)}`,
    "request-plane": job.dynamo.requestPlane,
    "publish-events-and-metrics": publishesAll,
    "publish-metrics": engine.publishMetrics && !publishesAll,
  };
  return ["python3", "-m", "dynamo.trtllm", ...flags(generated, {})];
}

function serveCommand(engine: TrtllmEngine, worker: Worker, port: PortRef, { model }: ServingContext): Text[] {
  const sizes = PARALLEL_SIZES.map((name) => [name, worker.spec.args[name] ?? null] as const);
  const generated = {
    host: "0.0.0.0",
    port,
    ...Object.fromEntries(sizes.map(([name, size]) => [name, size !== null && toWord(size)])),
    served_model_name: engine.servedModelName,
    config: text`${OUTPUT}/${engineFileName(worker)}`,
  };
  return ["trtllm-serve", model, ...flags(generated, {})];
}

function engineFileName({ role }: Worker): string {
  return `trtllm_config_${role}.yaml`;
}

function engineOptions(engine: TrtllmEngine, { spec }: Worker, job: ServingJob): ConfigMap {
  return {
    ...(engine.statisticsDefaults && { enable_iter_perf_stats: false }),
    ...(engine.statisticsDefaults && job.frontend.type === "trtllm-serve" && { return_perf_metrics: true }),
    ...(job.tracing.detailed && { enable_iter_perf_stats: true, return_perf_metrics: true }),
    ...spec.args,
  };
}
