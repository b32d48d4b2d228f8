import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { createProject } from "../support/project.ts";
import { serviceEnv, TOKENIZER_DIR } from "../support/services.ts";

const SITE = {
  default_account: "perf",
  default_partition: "batch",
  default_time_limit: "00:05:00",
  model_paths: { tiny: TOKENIZER_DIR },
};

/** Dynamo's mocker on two nodes. The lab starts no image, but naming one gives the steps /model and /logs. */
export const MOCKER = {
  schema: 2,
  model: { path: "tiny", container: "example/dynamo:lab" },
  resources: { gpu_type: "gb200", gpus_per_node: 4 },
  dynamo: { install: false },
  engine: "mocker",
  roles: { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 1, workers: 1 } },
  frontend: { type: "dynamo", enable_multiple_frontends: false },
  health_check: { interval_seconds: 1, max_attempts: 100 },
  observability: { tachometer: { enabled: false } },
};

/** A project whose jobs go to the shared lab, with these services on their PATH. */
export function projectOnLab(services, files, context) {
  return createProject({ "srtslurm.yaml": SITE, ...files }, { env: serviceEnv(services), context });
}

/** The text of each file of a test's last attempt that matches. */
export function jobFiles(verdict, glob) {
  const { dir } = verdict.attempts.at(-1);
  return globSync(glob, { cwd: dir })
    .sort()
    .map((name) => readFileSync(join(dir, name), "utf8"));
}
