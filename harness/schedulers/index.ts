import type { SchedulerName } from "../model/case.ts";
import { manifestsAsYaml, renderManifests } from "./kubernetes/manifests.ts";
import { KubernetesScheduler } from "./kubernetes/scheduler.ts";
import { LocalScheduler } from "./local/scheduler.ts";
import { localTarget } from "./local/target.ts";
import type { JobRequest, Scheduler } from "./scheduler.ts";
import { renderScript } from "./script/render.ts";
import { SlurmScheduler } from "./slurm/scheduler.ts";
import { slurmTarget } from "./slurm/target.ts";

export function createSchedulers(env: NodeJS.ProcessEnv, clusterName?: string): Record<SchedulerName, Scheduler> {
  return {
    slurm: new SlurmScheduler(env, clusterName),
    kubernetes: new KubernetesScheduler(env, clusterName),
    local: new LocalScheduler(env),
  };
}

/** The script or manifests that a job would get, without touching a cluster or taking a port. */
export function previewScript(name: SchedulerName, job: JobRequest): string {
  if (name === "kubernetes") return `---\n${manifestsAsYaml(renderManifests(job))}`;
  return renderScript(job, name === "slurm" ? slurmTarget(job) : localTarget(job, new Map()));
}
