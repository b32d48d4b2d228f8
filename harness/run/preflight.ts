import { realpathSync, type Stats, statSync } from "node:fs";
import type { Settings } from "../config/settings.ts";
import type { Case } from "../model/case.ts";
import { isImageFile } from "../model/job.ts";
import { type LaunchPlan, nodeCount, stepsOf } from "../model/plan.ts";
import type { Problem } from "../model/problem.ts";
import { refsIn } from "../model/text.ts";
import type { Cluster } from "../schedulers/scheduler.ts";
import type { Project } from "../suite/project.ts";

/** What would stop the job, and can be seen from here before it costs any GPU time. */
export function preflight(
  testCase: Case,
  plan: LaunchPlan,
  cluster: Cluster,
  { env, site, settings }: Project,
): Problem[] {
  const problems: Problem[] = [];
  const refuse = (key: string, message: string): void => void problems.push({ ...testCase.locate(key), message });

  for (const { key, message } of plan.unfilled ?? []) refuse(key, message);
  // The paths that are made of a placeholder are no news.
  if (problems.length > 0) return problems;
  for (const name of testCase.requiresEnv.filter((each) => !env[each])) {
    refuse("test.requires_env", `the variable ${name} is not set`);
  }
  for (const name of new Set(refsIn(plan).flatMap((ref) => (ref.ref === "secret" ? ref.name : [])))) {
    if (!(name in testCase.secrets) && !env[name] && !plan.pods?.envSecret?.[name])
      refuse("environment", `the secret ${name} is not set: export it`);
  }
  if (cluster.remote && exceedsMaxNodes(plan, settings)) {
    refuse(
      "resources",
      `the job needs ${nodeCount(plan)} nodes, and the max_nodes setting allows ${settings.max_nodes}`,
    );
  }

  const unusedImages = cluster.startsContainers ? [] : stepsOf(plan).map((step) => step.container?.image);
  for (const { kind, path, key } of site.preflight === false ? [] : plan.prerequisites) {
    const stats = statOf(path);
    if (unusedImages.includes(path) || (stats && stats.isDirectory() === (kind === "folder"))) continue;
    const advice = "Check the aliases in srtslurm.yaml, or set preflight: false there if only compute nodes see it.";
    refuse(key, `${path} ${stats ? `is not a ${kind}` : "does not exist"}. ${advice}`);
  }
  return problems;
}

export function exceedsMaxNodes(plan: LaunchPlan, { max_nodes }: Settings): boolean {
  return max_nodes > 0 && nodeCount(plan) > max_nodes;
}

/** The image as it is at this moment. A file can be replaced under its name, so its size and time are kept. */
export function imageIdentity({ job }: Case): Record<string, string> {
  if (job.image === undefined) return {};
  const { image, modelRepo, enforce } = job.identity;
  const named = {
    "image.name": job.image,
    ...(image && enforce && { "image.declared": image }),
    ...(modelRepo && { "model.declared": modelRepo }),
  };
  const stats = isImageFile(job.image) ? statOf(job.image) : undefined;
  if (!stats) return named;
  return {
    ...named,
    "image.path": realpathSync(job.image),
    "image.size": String(stats.size),
    "image.modified": stats.mtime.toISOString(),
  };
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
