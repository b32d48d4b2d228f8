import type { ServingContext, WorkerProcess } from "../backends/contract.ts";
import type { GeneratedFile, JsonCount, Step } from "../model/plan.ts";
import type { Engine } from "../model/serving.ts";
import type { PortRef, Text } from "../model/text.ts";

export interface FrontendContext extends ServingContext {
  processes: WorkerProcess[];
}

/** A page that answers 200, with these counts, once the servers behind it are up. */
export interface HealthPage {
  path: string;
  counts?: JsonCount[];
}

export interface FrontendProcess {
  argv: Text[];
  srun?: Step["srun"];
  files?: GeneratedFile[];
  /** Where it serves `/metrics`, if not on its own port. */
  metricsPort?: PortRef;
}

export interface FrontendKind {
  engines: Engine["type"][];
  /** What `enable_multiple_frontends` does. */
  replicas: "behind-nginx" | "refused" | "ignored";
  /** The entry of `frontend.args` that names its port. */
  portOption?: string;
  /** When each worker's own `/health` is awaited. */
  awaitsWorkers?: "before" | "after";
  /** Absent where a worker takes the public port. */
  launch?(port: PortRef, context: FrontendContext): FrontendProcess;
  health(context: FrontendContext): HealthPage[];
}
