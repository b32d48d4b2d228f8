/** A job is known by its unique name; its id is only ever trusted together with that. */
export interface JobHandle {
  /** Letters, digits, `.`, `_` and `-`. */
  name: string;
  dir: string;
  /** Epoch milliseconds, from before the submission. */
  since: number;
  jobId?: string;
  /** The Slurm cluster that has it, if it was not sent to the default one. */
  cluster?: string;
  /** What is known at submission of what will run: the image, and its file's size and time. */
  identity?: Record<string, string>;
}

/** What a scheduler says of a job. */
export interface JobReport {
  jobId: string;
  phase: "queued" | "running" | "ended";
  /** Slurm's words, which the other schedulers borrow, or `LOST`. */
  state: string;
  reason?: string;
  /** What the cluster did to it, in words for the verdict. */
  detail?: string;
  /** It is queued for a reason that waiting cannot cure. */
  blocked?: boolean;
  /** As `code:signal`. */
  exit?: string;
  nodes: string[];
  /** After a node failure: the cluster's nodes that are down, whether or not they were this job's. */
  failedNodes?: string[];
  startedAt?: number;
  endedAt?: number;
}
