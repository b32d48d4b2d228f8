import type { VllmEngine } from "../model/serving.ts";
import type { ServingContext, Slot, Worker } from "./contract.ts";
import { option } from "./options.ts";
import { argKey, gpuCount, parallelSize, warnIfTooFewGpus } from "./worker.ts";

/**
 * How a worker's GPUs are divided among processes.
 * `plain`: a leader and headless followers. `spanning`: the same, with data-parallel replicas wider than a node.
 * `pools`: each node serves its own replicas. `per_gpu`: each GPU is a replica and a process.
 */
export interface RankLayout {
  style: "plain" | "spanning" | "pools" | "per_gpu";
  replicas: number;
  processes: { slot: Slot; firstReplica: number; localReplicas: number }[];
}

export function layOutRanks(engine: VllmEngine, worker: Worker, { job, report }: ServingContext): RankLayout {
  const replicas = parallelSize(worker, report, "data-parallel-size");
  const width = ["tensor-parallel-size", "pipeline-parallel-size", "prefill-context-parallel-size"]
    .map((name) => parallelSize(worker, report, name))
    .reduce((product, size) => product * size);
  const perNode = worker.slots.map((slot) => ({ slot, firstReplica: 0, localReplicas: 1 }));
  // On the public port, vLLM arranges its own data-parallel ranks.
  if (option(worker.spec.args, "data-parallel-size") === undefined || job.frontend.type === "vllm") {
    warnIfTooFewGpus(worker, replicas * width, report);
    return { style: "plain", replicas: 1, processes: perNode };
  }

  const key = argKey(worker, "data-parallel-size");
  const local = worker.slots[0].gpus.length;
  const sizes = `${replicas} replicas of ${width} GPUs each (tensor x pipeline)`;
  if (replicas * width !== gpuCount(worker)) {
    report.error(key, `${sizes} need ${replicas * width} GPUs, but each ${worker.role} worker has ${gpuCount(worker)}`);
    return { style: "plain", replicas: 1, processes: perNode };
  }
  if (engine.dpLaunchMode === "per_gpu") {
    if (job.frontend.type !== "dynamo") report.error("engine.dp_launch_mode", "per_gpu needs the dynamo frontend");
    if (width > 1) report.error(key, `dp_launch_mode per_gpu gives a replica one GPU, not ${width}: use per_node`);
    const slots = worker.slots.flatMap(({ node, gpus }) => gpus.map((gpu) => ({ node, gpus: [gpu] })));
    const processes = slots.map((slot, firstReplica) => ({ slot, firstReplica, localReplicas: 1 }));
    return { style: "per_gpu", replicas, processes };
  }
  if (option(worker.spec.args, "headless") !== undefined) {
    report.error(argKey(worker, "headless"), "remove it: the parallel sizes decide which processes are headless");
  }
  if (Math.max(width, local) % Math.min(width, local) !== 0) {
    report.error(key, `${sizes} do not divide evenly over nodes of ${local} GPUs`);
  }
  if (width > local) return { style: "spanning", replicas, processes: perNode };
  const localReplicas = Math.floor(local / width);
  const processes = worker.slots.map((slot, rank) => ({ slot, firstReplica: rank * localReplicas, localReplicas }));
  return { style: "pools", replicas, processes };
}
