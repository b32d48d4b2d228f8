import type { Step } from "../../model/plan.ts";
import type { PortRef } from "../../model/text.ts";
import type { Bind, Bound } from "./words.ts";

/** The part of a job script that differs between schedulers. */
export interface Target {
  /** The file in `runtime/` that starts and stops steps. */
  runtime: "slurm" | "kubernetes" | "local";
  /** Comment lines straight after the shebang. */
  directives: string[];
  /** For that runtime. */
  variables: Record<string, string | number>;
  /** Seconds after which the script ends itself; 0 where the scheduler does. */
  wallLimit: number;
  startsContainers: boolean;
  host(node: number): Bound;
  ip(node: number): Bound;
  port(port: PortRef): number;
  /** The runtime function that starts a step, and its arguments, as bash words. */
  launcher(step: Step, bind: Bind): string[];
}
