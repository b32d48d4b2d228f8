import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { planCase } from "../../harness/plan/index.ts";
import { fitToPods } from "../../harness/schedulers/kubernetes/fit.ts";
import { renderManifests } from "../../harness/schedulers/kubernetes/manifests.ts";
import { CHECKOUT } from "./project.ts";

const CORPUS = join(CHECKOUT, "../shared/corpus/tau");
export const REAL_FILES = (existsSync(CORPUS) ? readdirSync(CORPUS) : [])
  .filter((name) => name.endsWith(".yaml"))
  .map((name) => join(CORPUS, name));

export const PINNED = `images.test/tools@sha256:${"ab".repeat(32)}`;
export const JOB = { name: "fit", engine: "job", entrypoint: "train.py", runtime: { image: "trainer:1" } };
export const RAY = { ...JOB, engine: "rayjob", runtime: { image: "trainer:ray2.56.0" } };

/** Between them, they set everything that reaches a manifest. */
export const FULL = {
  torchrun: {
    ...JOB,
    runtime: { ...JOB.runtime, env: { LR: "2e-5" }, env_secret: { HF_TOKEN: "hub:token" }, rdma: { enabled: true } },
    compute: { gpus: 8, cpu_request: 4, memory_request: "1Gi", memory_limit: "2Gi" },
    execution: { launcher: "torchrun", nodes: 2, processes_per_node: 8, configs: { max_restarts: 1 } },
    policy: { queue: "gpus", gpu_class: "h200-nvlink-141gb", priority: "priority", node_selector: { pool: "a" } },
    storage: { volumes: ["work=pvc:work", "sets=pvc:sets"], mounts: ["work:/data", "sets:/sets:ro", "work:/w"] },
    experiment: { project: "Big Models", group: "baseline" },
  },
  source: {
    ...JOB,
    run: { source: { image: PINNED, path: "/src" }, ttl_seconds_after_finished: 60 },
    runtime: { ...JOB.runtime, security: { mode: "restricted" } },
    compute: { gpus: 1, gpu_resource_mode: "mig", mig_profile: "1g.18gb" },
    profiler: { mode: "nsys", warmup: "1m30s" },
    storage: {
      data_pvc: "work",
      publish: "staged",
      image_assets: [{ name: "vocab", image: PINNED, source_path: "/vocab", mount_path: "/opt/vocab" }],
    },
  },
  dra: { ...JOB, compute: { gpus: 2, gpu_resource_mode: "dra" }, kubernetes: { gpu_claim_template: "two" } },
  train: {
    ...RAY,
    run: { working_dir: ".", working_dir_excludes: ["test_*.py", "*.yaml"] },
    runtime: { ...RAY.runtime, pip: ["torch>=2.4"], rdma: { enabled: true } },
    compute: { workers: 2, gpus_per_worker: 4, worker_cpu_request: 32, memory_request: "4Gi" },
    execution: { configs: { failure_config: { max_failures: 2 } } },
    policy: { queue: "gpus", gpu_class: "h100-80gb", node_selector: { pool: "a" } },
    time_limit: "2h",
  },
  tune: { ...RAY, execution: { launcher: "ray-tune", metric: "loss", configs: { lr: [0.1, 0.01] } } },
};

export function manifestsOf(testCase) {
  const { plan, errors } = fitToPods(testCase, planCase(testCase, { supportsSegment: true }).plan, "node");
  if (errors.length > 0) throw new Error(JSON.stringify(errors));
  return renderManifests({ name: testCase.name, dir: "", testId: testCase.id, plan, env: {}, avoidNodes: [] });
}
