import { nodeCount } from "../../model/plan.ts";
import type { CustomResource, PodProgram, RayCluster } from "../../model/pods.ts";
import { POD_FILES, POD_RUN } from "../../support/pod-layout.ts";
import { shellQuote } from "../../support/shell.ts";
import { yaml } from "../../support/yaml-library.ts";
import type { JobRequest } from "../scheduler.ts";
import { settingsOf, workloadMetadata } from "./metadata.ts";
import { RELAY } from "./objects.ts";
import { ownScript } from "./own-script.ts";
import { type ContainerRequest, podTemplate } from "./pod-template.ts";
import { SUBMITTER_RESOURCES } from "./resources.ts";
import { plain, programVariables } from "./variables.ts";
import type { WorkloadKind } from "./workload.ts";

/** To read the Pods' own logs. The workers hold their GPUs meanwhile, so later only the submitter's log is left. */
const LINGER_SECONDS = 600;
const OFF_THE_GPUS = { topology: undefined, nodeSelector: undefined, rdma: undefined };
const ENTRYPOINT = "disagg-entrypoint.sh";
const DRIVER = "disagg-ray-driver.sh";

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
        settings: { ...head, ...OFF_THE_GPUS },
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
      // KubeRay hands a submitter the runtime environment in double quotes, where its shell would expand these.
      ...(/[$`]/.test(pip.join()) ? { submissionMode: "HTTPMode" } : submitter(job, program)),
      entrypoint: `bash ${POD_FILES}/${ENTRYPOINT}`,
      ...(Object.keys(runtimeEnv).length > 0 && { runtimeEnvYAML: yaml().stringify(runtimeEnv) }),
      rayClusterSpec: {
        rayVersion: /ray:?(\d+\.\d+\.\d+)/.exec(program.image)?.[1],
        headGroupSpec,
        workerGroupSpecs: [workerGroup],
      },
    };
    return [{ apiVersion: "ray.io/v1", kind: "RayJob", metadata: workloadMetadata(job), spec }];
  },

  // In a file, since quotes do not survive the way from KubeRay through Ray's command line.
  files({ plan }) {
    const { command, workingDir = "." } = plan.program as PodProgram;
    const words = ["exec", "bash", `${POD_FILES}/${DRIVER}`, workingDir, ...command];
    return { [ENTRYPOINT]: `${words.map(shellQuote).join(" ")}\n`, [DRIVER]: ownScript("ray-driver") };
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

/** A Pod that follows the driver's output. It holds nothing once it has ended, so KubeRay keeps it and its log. */
function submitter(job: JobRequest, { image }: PodProgram): object {
  const container: ContainerRequest = { name: RELAY, role: "own", image, resources: SUBMITTER_RESOURCES };
  const settings = { ...OFF_THE_GPUS, dataPvc: undefined, sharedMemory: undefined, volumes: [] };
  return {
    submissionMode: "K8sJobMode",
    submitterPodTemplate: podTemplate(job, { containers: [container], gpus: 0, settings }),
  };
}
