import type { Point } from "../metrics/result.ts";
import type { PodProgram, PodSettings } from "./pods.ts";
import type { Text } from "./text.ts";

/** Everything a job does, as data. Each scheduler binds its references and runs it. */
export interface LaunchPlan {
  /** One entry, or one for each component of a heterogeneous job. Node indices run on across them. */
  allocation: Component[];
  /** 0 is no limit. */
  timeLimitSeconds: number;
  /** Where nodes take their address from; the default route if absent. */
  networkInterface?: string;
  /** Set for every step, beneath the step's own. */
  env: Record<string, Text>;
  /** Written into the output folder before the first phase. */
  files: GeneratedFile[];
  phases: Phase[];
  /** How long services get between SIGTERM and SIGKILL after a good run; 5 if absent. Profilers need more. */
  stopGraceSeconds?: number;
  /** What a good run leaves. Each one must be met. */
  expects: Expectation[];
  /** GPUs that the workers use, for the per-GPU metrics. */
  workerGpus: { prefill: number; decode: number; agg: number };
  /** Globs, under the output folder, of GPU power samples. */
  powerSamples?: string[];
  /** What must exist before submission. */
  prerequisites: Prerequisite[];
  /** Why it cannot be submitted as it is. */
  unfilled?: { key: string; message: string }[];
  /** On Kubernetes: the case's settings, unless its planner gives its own. */
  pods?: PodSettings;
  /** On Kubernetes: what the Pods run where there are no phases. */
  program?: PodProgram;
  /** Added to `env` after a broken job. `{attempt}` (from 1), `{max}` and `{reason}` are filled in. */
  retryEnv?: Record<string, string>;
  /** Things that the run should say, such as which client stands in for sa-bench. */
  notes: string[];
}

export interface Component {
  nodes: number;
  gpusPerNode: number;
  /** `sbatch` options without the dashes, apart from name, output and time. `true` is a bare flag. */
  directives: Record<string, string | true>;
}

export interface GeneratedFile {
  /** Relative to the output folder. */
  name: string;
  content: Text;
  /** The same as data, for `plan --json`. It may hold references at any depth. */
  data?: unknown;
}

/** Steps start in order. Then the phase waits for its tasks, for its steps' probes and for its own probes. */
export interface Phase {
  name: string;
  /** `startup` is bounded by the start-up deadline; `finish` runs after the measurement. */
  stage: "startup" | "benchmark" | "finish";
  /** Tasks run at once. Otherwise each task ends before the next step starts. */
  parallel?: boolean;
  steps: Step[];
  ready?: Probe[];
}

export interface Step {
  /** Unique in the plan; letters, digits and `_`. */
  name: string;
  /** `prefill`, `decode`, `agg`, `frontend`, `nginx`, `etcd`, `nats`, `benchmark` and so on. */
  role: string;
  worker?: number;
  /** A service runs until the job ends; a task runs to completion. */
  kind: "service" | "task";
  /** Whether the job fails when this service exits (even with 0), or when this task exits with an error. */
  fatal: boolean;
  /** Node indices. Empty: run by the job script itself, on the first node, with no container. */
  nodes: number[];
  /** GPU indices on each of its nodes. Informative: `env` and `argv` are what confine the process. */
  gpus?: number[];
  /** Processes over all its nodes; one a node if absent. */
  tasks?: number;
  /** For uneven spreads: each task's node, in rank order. */
  taskNodes?: number[];
  /** The output folder is always mounted at `/logs`, and is not listed here. */
  container?: Container;
  /** `null` unsets. Every step also gets `DISAGG_OUTPUT`. */
  env: Record<string, Text | null>;
  /** Bash, run in the step after `env` is set and under `set -e`. A reference becomes one quoted word. */
  prelude?: Text[];
  /** Words before `argv` that `plan --json` shows apart: the profiler. */
  wrapper?: Text[];
  argv: Text[];
  /** For an image with no bash: `argv` is started directly, and `prelude` is not allowed. */
  withoutShell?: boolean;
  /** Further `srun` options, without the dashes. */
  srun?: Record<string, string | true>;
  /** Relative to the output folder. Appended to, so tasks may share one. */
  log: Text;
  /** Its log is not watched for fatal lines and does not count as progress: samplers and exporters. */
  unwatched?: boolean;
  /** Further POSIX extended expressions that end the job when a line of its log matches. */
  fatalPatterns?: string[];
  ready?: Probe;
}

export interface Container {
  image: string;
  mounts: Mount[];
}

export interface Mount {
  source: Text;
  /** May end in flags, as in `/data:ro`. */
  target: Text;
}

/** Asked from the job script until it holds. The job fails when its time runs out. */
export type Probe = { label: string; timeoutSeconds: number; intervalSeconds: number } & (
  | { kind: "tcp"; host: Text; port: Text }
  | { kind: "log"; log: Text; pattern: string }
  /** Needs status 200 (or `status`) and every count. A POST of JSON if it has a `body`. */
  | { kind: "http"; url: Text; body?: Text; status?: number; counts?: JsonCount[]; requestTimeoutSeconds?: number }
);

/**
 * A number read from a JSON response, and the least that it may be. Paths are dotted. `list` counts the items whose
 * fields each hold one of the values in `where`.
 */
export type JsonCount = { label: string; atLeast: number } & (
  | { list: string; where?: Record<string, string[]> }
  | { sum: string[] }
);

export interface Expectation {
  /** For messages: `sa-bench at concurrency 8`. */
  label: string;
  /** The step that measures it. */
  step: string;
  /** Globs under the output folder. */
  files: string[];
  /** Skip files of no known format, and take JSON before the same figures in text. For custom commands. */
  search?: boolean;
  /** Added to each result's point where the file itself is silent; a file that contradicts it is an error. */
  point: Point;
  /** Requests or questions that must have been sent. */
  requests?: number;
  /** The least mean output length that a run with `ignore_eos` can have. */
  minOutputLength?: number;
  /** Expressions with named groups, for a format of the config's own. */
  patterns?: ResultPattern[];
  /** Take nothing from the files but what the patterns match. */
  onlyPatterns?: boolean;
  /** The files are one series of logged rows, of which at least these steps are kept. */
  rows?: { steps: number[] };
  /** What tells its results from others in a folder with unknown file names, where `point` does not. */
  sign?: { metric: string; at?: Point };
}

/** Each match in a line is one result. A named group that `metrics` does not map is a metric's name or else part of the point. */
export interface ResultPattern {
  regex: string;
  /** Group name to metric name, for metric names that a group cannot spell, such as `ttft_ms.p99`. */
  metrics?: Record<string, string>;
  /** Match against the whole file, with `^` and `$` at each line. */
  multiline?: boolean;
}

export interface Prerequisite {
  kind: "file" | "folder";
  path: string;
  /** The config key that asked for it, for `Case.locate`. */
  key: string;
}

export function nodeCount(plan: LaunchPlan): number {
  return plan.allocation.reduce((sum, component) => sum + component.nodes, 0);
}

export function gpuCount(plan: Pick<LaunchPlan, "allocation">): number {
  return plan.allocation.reduce((sum, { nodes, gpusPerNode }) => sum + nodes * gpusPerNode, 0);
}

export function stepsOf(plan: LaunchPlan): Step[] {
  return plan.phases.flatMap((phase) => phase.steps);
}
