import { nodeCount } from "../../model/plan.ts";
import type { PodProgram } from "../../model/pods.ts";
import { POD_FILES, POD_RUN } from "../../support/pod-layout.ts";
import type { JobRequest } from "../scheduler.ts";
import { JOB_LABEL, objectMetadata, objectName, settingsOf, ttlSeconds, workloadMetadata } from "./metadata.ts";
import { conditionOf, type Manifest } from "./objects.ts";
import { type ContainerRequest, type PodRequest, podTemplate } from "./pod-template.ts";
import { supervisorResources } from "./resources.ts";
import { carrierNames, nodeImageOf, resultMebibytesOf, SUPERVISOR, stepContainers } from "./step-containers.ts";
import { fromField, fromSecret, plain, programVariables, TOKEN, type Variable } from "./variables.ts";
import type { WorkloadKind } from "./workload.ts";

const INDEX = "batch.kubernetes.io/job-completion-index";
/** The job script keeps the time limit from when all Pods are there. The Pod's own deadline also covers the wait. */
const GATHERING_SECONDS = 3600;
/** To stop the servers and send the job's folder. */
const SUPERVISED_GRACE_SECONDS = 60;

/** A Pod for each node, which Kueue admits together. */
export const batchJob: WorkloadKind = {
  resource: "jobs.batch",

  render(job) {
    const { program } = job.plan;
    const nodes = nodeCount(job.plan);
    const isIndexed = !program || nodes > 1;
    const place = [
      isIndexed ? fromField("DISAGG_NODE", `metadata.annotations['${INDEX}']`) : plain("DISAGG_NODE", "0"),
      plain("DISAGG_HOST_0", isIndexed ? `${objectName(job)}-0.${objectName(job)}` : "localhost"),
    ];
    const pod = program ? programPod(job, program, place) : supervisedPod(job, place);
    const gpus = Math.max(...job.plan.allocation.map(({ gpusPerNode }) => gpusPerNode));
    const more = { ...pod.more, ...(isIndexed && { subdomain: objectName(job) }) };
    const spec = {
      suspend: settingsOf(job).queue !== undefined,
      ...(isIndexed && { completionMode: "Indexed", completions: nodes, parallelism: nodes }),
      // Under backoffLimit one Pod's failure would delete the first Pod, and with it the job's logs.
      ...(program ? { backoffLimit: 0 } : { backoffLimitPerIndex: 0 }),
      ttlSecondsAfterFinished: ttlSeconds(job),
      template: podTemplate(job, { ...pod, gpus, more }),
    };
    return [
      ...(isIndexed ? [headlessService(job)] : []),
      { apiVersion: "batch/v1", kind: "Job", metadata: workloadMetadata(job), spec },
    ];
  },

  state(job) {
    const failure = conditionOf(job, "Failed");
    if (failure)
      return { phase: failure.reason === "DeadlineExceeded" ? "timed-out" : "failed", reason: failure.message };
    if (conditionOf(job, "Complete")) return { phase: "succeeded" };
    return { phase: job.spec.suspend ? "suspended" : "active" };
  },

  place: (pod) => Number(pod.metadata.annotations?.[INDEX] ?? 0),
};

function programPod(job: JobRequest, program: PodProgram, place: Variable[]): Omit<PodRequest, "gpus"> {
  const { image, workingDir, command, graceSeconds = 30 } = program;
  const main: ContainerRequest = {
    name: "main",
    role: "main",
    image,
    command: ["sh", `${POD_FILES}/disagg-program.sh`, ...command],
    workingDir,
    env: [...place, ...programVariables(job)],
    keepsResults: true,
  };
  return {
    containers: [main, carrier("results-0", image)],
    more: { terminationGracePeriodSeconds: graceSeconds, activeDeadlineSeconds: deadline(job, 0) },
  };
}

function supervisedPod(job: JobRequest, place: Variable[]): Omit<PodRequest, "gpus"> {
  const { containers, ...rest } = stepContainers(job);
  const image = nodeImageOf(job.plan);
  const supervisor: ContainerRequest = {
    name: SUPERVISOR,
    role: "steps",
    image,
    command: ["node", `${POD_FILES}/pod.mjs`],
    env: [
      ...place,
      fromField("DISAGG_POD_IP", "status.podIP"),
      fromField("DISAGG_NODE_NAME", "spec.nodeName"),
      fromSecret(TOKEN, objectName(job)),
    ],
    keepsResults: true,
    resources: supervisorResources(resultMebibytesOf(job.plan)),
  };
  return {
    containers: [...containers, supervisor, ...carrierNames(job.plan).map((name) => carrier(name, image))],
    ...rest,
    more: {
      terminationGracePeriodSeconds: SUPERVISED_GRACE_SECONDS,
      activeDeadlineSeconds: deadline(job, GATHERING_SECONDS),
    },
  };
}

/** Its log holds a slice of the job's folder and nothing else, so it is never rotated and outlives the Pod's end. */
function carrier(name: string, image: string): ContainerRequest {
  const command = ["sh", "-c", 'umask 0; mkfifo "$0" 2>/dev/null; exec cat "$0"', `${POD_RUN}/${name}`];
  return { name, role: "own", image, command };
}

/** The Pod's and not the Job's, which would count time in the queue and delete the Pods with their logs. */
function deadline({ plan }: JobRequest, slack: number): number | undefined {
  return plan.timeLimitSeconds > 0 ? Math.ceil(plan.timeLimitSeconds) + slack : undefined;
}

function headlessService(job: JobRequest): Manifest {
  const spec = { clusterIP: "None", publishNotReadyAddresses: true, selector: { [JOB_LABEL]: objectName(job) } };
  return { apiVersion: "v1", kind: "Service", metadata: objectMetadata(job), spec };
}
