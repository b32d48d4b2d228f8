import { posix } from "node:path";
import { hostOf } from "../backends/worker.ts";
import type { Env, ServingJob } from "../model/job.ts";
import type { Phase, Step } from "../model/plan.ts";
import { ROLES } from "../model/serving.ts";
import { type Text, text } from "../model/text.ts";
import { type Draft, inJobImage } from "./draft.ts";
import { storedModel } from "./mounts.ts";
import { fillEnv } from "./placeholders.ts";
import { script } from "./scripts.ts";

/** What workers load: the node's own copy, if the model is staged. */
export function workerModel({ model }: ServingJob): Text {
  if (model?.source === "folder" && model.stageDir) return posix.join(model.stageDir, posix.basename(model.path));
  return model ? storedModel(model) : "";
}

/** The download or the copies that come before the workers. `nodes` are the workers'. */
export function modelPhases(draft: Draft<ServingJob>, nodes: number[]): Phase[] {
  const { job } = draft;
  const { model } = job;
  if (!model || job.engine.type === "simulator") return [];
  if (model.source === "hub") {
    if (model.stageDir) draft.report.warn("model.stage_dir", "has no effect on a model from the hub");
    return downloadPhases(draft, model.path, nodes[0] ?? 0);
  }
  if (!model.stageDir) return [];
  const steps = nodes.map(
    (node): Step => ({
      name: `stage_model_${node}`,
      role: "stage_model",
      kind: "task",
      fatal: true,
      nodes: [node],
      ...inJobImage(draft),
      env: {},
      argv: script(draft, "stage-model", storedModel(model), workerModel(job)),
      log: text`stage_model_${hostOf(node)}.out`,
    }),
  );
  return [{ name: "copy the model to each node", stage: "startup", parallel: true, steps }];
}

function downloadPhases(draft: Draft<ServingJob>, repository: string, node: number): Phase[] {
  const { job } = draft;
  const variables = [...ROLES.toReversed().map((role) => job.roles[role]?.env ?? {}), job.env].flatMap(Object.entries);
  const env: Env = Object.fromEntries(variables.filter(([name]) => /^(HF|HUGGING_FACE)_/.test(name)));
  if (env.HF_HOME === undefined) {
    draft.notes.push(
      `Each worker fetches ${repository} for itself. Set HF_HOME to a shared folder to download it once.`,
    );
    return [];
  }
  const step: Step = {
    name: "download",
    role: "download",
    kind: "task",
    // The workers may find the model in the cache all the same.
    fatal: false,
    nodes: [node],
    ...inJobImage(draft),
    env: fillEnv(env, { node: hostOf(node), node_id: "0" }),
    argv: script(draft, "download-model", repository),
    log: "model_download.out",
  };
  return [{ name: "download the model", stage: "startup", steps: [step] }];
}
