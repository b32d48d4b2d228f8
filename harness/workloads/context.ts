import type { Container, Expectation, Prerequisite, Step } from "../model/plan.ts";
import type { Problem } from "../model/problem.ts";
import type { Role } from "../model/serving.ts";
import type { Text } from "../model/text.ts";

/** What a workload must know of the job around it. */
export interface WorkloadContext {
  /** The public endpoint as the client's node reaches it. Absent where the job starts no server. */
  endpoint?: { host: Text; port: Text };
  /** The client's node. */
  node: number;
  /** The model's image with the job's mounts. Absent where the job uses no container. */
  container?: Container;
  /** The job's mounts, for a step in another image. Those of `container` if absent. */
  mounts?: Container["mounts"];
  /** For every client step, beneath the workload's own `env`. */
  env: Record<string, Text>;
  srun?: Step["srun"];
  servedName: string;
  /** The model's folder as the client sees it, or its hub ID. Empty where the job has no model. */
  tokenizer: Text;
  /** GPUs that the workers use. */
  gpus: Record<Role, number>;
  /** `sglang`, `trtllm`, `vllm`, `mocker`, `simulator` or `none`. */
  backend: string;
  /** `dynamo`, `sglang` (the SGLang router), and so on. */
  frontend: string;
  /** Each worker's leader, in order, with the port that a client may call: Dynamo's system port, else the HTTP port. */
  workers: { role: Role; host: Text; port: Text }[];
  /** Prometheus endpoints for aiperf to sample. */
  metricsUrls: Text[];
  /** The site's srtctl checkout. */
  srtctlRoot?: string;
  /** An image with Node.js, for our own client and evaluator. Without one they run outside any container. */
  nodeImage?: string;
  /** Prelude lines for a client that is part of the engine, where the job installs that. */
  engineInstall?: Text[];
  /** JSON to POST before the load, and where to POST `{}` after it. */
  profiling: { startUrl: Text; body: Text; stopUrl: Text }[];
}

export interface WorkloadPlan {
  /** Tasks, to be run one after another. */
  steps: Step[];
  expects: Expectation[];
  prerequisites: Prerequisite[];
  notes: string[];
  /** Each has a `key`, such as `benchmark.isl` or `accuracy.0.type`, and no location yet. */
  errors: Problem[];
  warnings: Problem[];
}
