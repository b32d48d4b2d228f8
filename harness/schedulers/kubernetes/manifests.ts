import { readFileSync } from "node:fs";
import picomatch from "picomatch";
import { nodeCount } from "../../model/plan.ts";
import { InputError } from "../../support/errors.ts";
import { LEADER_PORT, POD_OUTPUT, POD_RUN, type PodSetup, SETUP_FILE } from "../../support/pod-layout.ts";
import { yaml } from "../../support/yaml-library.ts";
import type { JobRequest } from "../scheduler.ts";
import { AGENTS, agentFiles, SCRIPT_NAME } from "../script/folder.ts";
import { renderScript } from "../script/render.ts";
import { computeDomain, hasComputeDomain } from "./compute-domain.ts";
import { kindNamed, kindNameOf } from "./kinds.ts";
import { objectMetadata, settingsOf } from "./metadata.ts";
import type { Manifest } from "./objects.ts";
import { ownScript } from "./own-script.ts";
import { carrierNames, containerNames, imageOf } from "./step-containers.ts";

const CONFIG_MAP_BYTES = 1024 * 1024;

/** All of a job's objects but its Secret, with the workload last. */
export function renderManifests(job: JobRequest): Manifest[] {
  const domain = hasComputeDomain(job) ? [computeDomain(job)] : [];
  const manifests = [configMap(job), ...domain, ...kindNamed(kindNameOf(job.plan)).render(job)];
  // Without what is undefined.
  return JSON.parse(JSON.stringify(manifests));
}

export function manifestsAsYaml(manifests: Manifest[]): string {
  return manifests.map((each) => yaml().stringify(each, { version: "1.1" })).join("---\n");
}

function configMap(job: JobRequest): Manifest {
  const { program } = job.plan;
  const data = program
    ? {
        "disagg-program.sh": ownScript("program"),
        "disagg-print-output.sh": ownScript("print-output"),
        ...kindNamed(kindNameOf(job.plan)).files?.(job),
      }
    : supervisorFiles(job);
  const binaryData = program?.files ?? {};
  const size =
    Buffer.byteLength(Object.values(data).join("")) +
    Object.values(binaryData).reduce((sum, file) => sum + Buffer.byteLength(file, "base64"), 0);
  if (size > CONFIG_MAP_BYTES) {
    throw new InputError(`the job's script and files take ${Math.ceil(size / 1024)} KiB, and a ConfigMap holds 1024`);
  }
  return { apiVersion: "v1", kind: "ConfigMap", metadata: objectMetadata(job), immutable: true, data, binaryData };
}

function supervisorFiles(job: JobRequest): Record<string, string> {
  const { plan } = job;
  const globs = plan.expects.flatMap(({ files }) => files.filter((glob) => !glob.startsWith("!")));
  const setup: PodSetup = {
    nodes: nodeCount(plan),
    containers: [...containerNames(plan).values()],
    carriers: carrierNames(plan),
    networkInterface: plan.networkInterface,
    keepsCopy: settingsOf(job).resultPvc !== undefined,
    hiddenVariables: Object.keys(settingsOf(job).envSecret ?? {}),
    // A search takes a folder for all that is in it.
    resultFiles: globs.flatMap((glob) => [glob, `${glob}/**`]).map((glob) => picomatch.makeRe(glob).source),
    measuringSteps: plan.expects.map(({ step }) => step),
  };
  const agents = ["pod.mjs", ...agentFiles(plan)].map((name) => [name, readFileSync(new URL(name, AGENTS), "utf8")]);
  return {
    [SCRIPT_NAME]: podScript(job),
    [SETUP_FILE]: JSON.stringify(setup),
    "container.sh": ownScript("container"),
    ...Object.fromEntries(agents),
  };
}

function podScript(job: JobRequest): string {
  const { plan } = job;
  const containers = containerNames(plan);
  return renderScript(
    { ...job, dir: POD_OUTPUT, nodejs: "node" },
    {
      runtime: "kubernetes",
      directives: [],
      variables: { LEADER_PORT, POD_RUN },
      wallLimit: plan.timeLimitSeconds,
      startsContainers: true,
      host: (node) => ({ variable: `DISAGG_HOST_${node}` }),
      ip: (node) => ({ variable: `DISAGG_IP_${node}` }),
      port: (port) => port.preferred,
      launcher: (step) =>
        step.nodes.length === 0
          ? ["here"]
          : ["in_pods", containers.get(imageOf(step, plan)) ?? "", step.nodes.join(",")],
    },
  );
}
