import { nodeCount } from "../../model/plan.ts";
import type { CustomResource, PodProgram, RayCluster } from "../../model/pods.ts";
import { POD_FILES, POD_RUN } from "../../support/pod-layout.ts";
import { shellQuote } from "../../support/shell.ts";
import { yaml } from "../../support/yaml-library.ts";
import type { JobRequest } from "../scheduler.ts";
import { settingsOf, workloadMetadata } from "./metadata.ts";
import { type ContainerRequest, podTemplate } from "./pod-template.ts";
import { plain, programVariables } from "./variables.ts";
import type { WorkloadKind } from "./workload.ts";

/** Results are read from the head's logs, but until it goes the workers hold their GPUs too. */
const LINGER_SECONDS = 600;

interface RayJobStatus {
  jobDeploymentStatus?: string;
  jobStatus?: string;
  reason?: string;
  message?: string;
}

/** KubeRay's RayJob: a head without GPUs, which runs the program, and a worker for each node. */
export const rayJob: WorkloadKind = {
  resource: "rayjobs.ray.io",

  render(job) {
    const { plan } = job;
    const program = plan.program as PodProgram;
    const { head, pip, workingDir } = (program.resource as CustomResource).settings as RayCluster;
    const [workers, gpus] = [nodeCount(plan), plan.allocation[0]?.gpusPerNode ?? 0];
    const more = { terminationGracePeriodSeconds: program.graceSeconds };
    const runtimeEnv = { ...(workingDir && { working_dir: workingDir }), ...(pip.length > 0 && { pip }) };
    const headGroupSpec = {
      rayStartParams: { "dashboard-host": "0.0.0.0", "num-cpus": "0", "num-gpus": "0" },
      template: podTemplate(job, {
        containers: [{ ...rayContainer(job, program, "ray-head"), keepsResults: true }, carrier(program.image)],
        gpus: 0,
        settings: { ...head, topology: undefined, nodeSelector: undefined, rdma: undefined },
        more,
      }),
    };
    const workerGroup = {
      groupName: "workers",
      replicas: workers,
      minReplicas: workers,
      maxReplicas: workers,
      rayStartParams: { "num-gpus": String(gpus) },
      template: podTemplate(job, { containers: [rayContainer(job, program, "ray-worker")], gpus, more }),
    };
    const spec = {
      suspend: settingsOf(job).queue !== undefined,
      shutdownAfterJobFinishes: true,
      ttlSecondsAfterFinished: LINGER_SECONDS,
      activeDeadlineSeconds: Math.ceil(plan.timeLimitSeconds) || undefined,
      submissionMode: "HTTPMode",
      entrypoint: entrypointOf(program),
      ...(Object.keys(runtimeEnv).length > 0 && { runtimeEnvYAML: yaml().stringify(runtimeEnv) }),
      rayClusterSpec: {
        rayVersion: /ray:?(\d+\.\d+\.\d+)/.exec(program.image)?.[1],
        headGroupSpec,
        workerGroupSpecs: [workerGroup],
      },
    };
    return [{ apiVersion: "ray.io/v1", kind: "RayJob", metadata: workloadMetadata(job), spec }];
  },

  state(workload) {
    const { jobDeploymentStatus: stage = "", jobStatus, reason, message } = (workload.status ?? {}) as RayJobStatus;
    const hasStarted = stage === "Running" || Boolean(jobStatus);
    // A job that was stopped from Ray's dashboard is Complete too.
    if (stage === "Complete" && jobStatus === "SUCCEEDED") return { phase: "succeeded", hasStarted };
    if (["Complete", "Failed", "ValidationFailed"].includes(stage)) {
      const why = [reason ?? jobStatus, message?.split("\n")[0]].filter(Boolean).join(": ");
      return { phase: reason === "DeadlineExceeded" ? "timed-out" : "failed", reason: why, hasStarted };
    }
    return { phase: workload.spec.suspend ? "suspended" : "active", hasStarted };
  },

  place: (pod) => (pod.metadata.labels?.["ray.io/node-type"] === "head" ? 0 : undefined),
};

/** KubeRay gives it its command. */
function rayContainer(job: JobRequest, { image }: PodProgram, name: string): ContainerRequest {
  return { name, role: "main", image, env: [plain("DISAGG_NODE", "0"), ...programVariables(job)] };
}

/** It stays after its work: were it to end, the head would be unready, and KubeRay could not ask how the job went. */
function carrier(image: string): ContainerRequest {
  const script = 'trap exit TERM; umask 0; mkfifo "$0" 2>/dev/null; cat "$0" & while :; do sleep 3600 & wait $!; done';
  return { name: "results-0", role: "own", image, command: ["sh", "-c", script, `${POD_RUN}/results-0`] };
}

/** Ray keeps a driver's output in a file of its own, so it is copied to the container's log. */
function entrypointOf({ command, workingDir = "." }: PodProgram): string {
  const script = `set -o pipefail; cd ${shellQuote(workingDir)} && "$@" 2>&1 | { tee -a /proc/1/fd/1 || true; }`;
  return ["bash", "-c", script, "driver", "sh", `${POD_FILES}/disagg-program.sh`, ...command].map(shellQuote).join(" ");
}
