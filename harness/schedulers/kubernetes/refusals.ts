// What Pods cannot do, said before submission.
import type { Case } from "../../model/case.ts";
import { isImageFile } from "../../model/job.ts";
import { type LaunchPlan, nodeCount, stepsOf } from "../../model/plan.ts";
import type { PodSettings, Toleration } from "../../model/pods.ts";
import { InputError } from "../../support/errors.ts";
import { renderManifests } from "./manifests.ts";
import { containerNames, imageOf } from "./step-containers.ts";

const SHORTEST_SAFE_TTL_SECONDS = 120;

export type Say = (key: string, message: string) => void;

export function checkSettings(settings: PodSettings, refuse: Say, warn: Say): void {
  const { gpuResourceMode, migProfile, gpuClaimTemplate, restricted, rdma, tolerations = [] } = settings;
  if (gpuResourceMode === "mig" && !migProfile) {
    refuse("kubernetes.gpu_resource_mode", "mig needs mig_profile, such as 1g.18gb");
  }
  if (gpuResourceMode === "dra" && !gpuClaimTemplate) {
    refuse("kubernetes.gpu_resource_mode", "dra needs kubernetes.gpu_claim_template, a ResourceClaimTemplate's name");
  }
  if (restricted && rdma) refuse("kubernetes.rdma", "RDMA needs capabilities that restricted security forbids");
  for (const [index, toleration] of tolerations.entries()) {
    const mistake = mistakeIn(toleration);
    if (mistake) refuse(`kubernetes.tolerations[${index}]`, mistake);
  }
  if ((settings.ttlSecondsAfterFinished ?? SHORTEST_SAFE_TTL_SECONDS) < SHORTEST_SAFE_TTL_SECONDS) {
    const risk = "may delete the job before its results are fetched: the harness removes it anyway";
    warn("kubernetes.ttl_seconds_after_finished", `a TTL under ${SHORTEST_SAFE_TTL_SECONDS} seconds ${risk}`);
  }
}

function mistakeIn({ key, operator, value, effect, tolerationSeconds }: Toleration): string | undefined {
  if (operator === "Exists" && value) return "a toleration with operator: Exists takes no value";
  if (operator !== "Exists" && !key) return "a toleration needs a key, or operator: Exists";
  const isTimedInVain = tolerationSeconds !== undefined && effect !== "NoExecute";
  return isTimedInVain ? "toleration_seconds needs effect: NoExecute" : undefined;
}

export function refuseSlurmOptions({ job }: Case, refuse: Say): void {
  if (!("slurm" in job)) return;
  const sections = {
    sbatch_directives: job.slurm.directives,
    srun_options: job.slurm.srunOptions,
    ...Object.fromEntries(job.services.map(({ key, srunOptions }) => [`${key}.srun_options`, srunOptions])),
  };
  for (const [section, options] of Object.entries(sections)) {
    for (const name of Object.keys(options)) {
      refuse(`${section}.${name}`, `${name} is an option of Slurm, which Kubernetes cannot honour: remove it`);
    }
  }
}

/** A kubelet mounts before anything runs, and makes a folder of whatever is not there yet. */
export function checkWorkspace(plan: LaunchPlan, refuse: Say): void {
  const makes = (kind: string): boolean => stepsOf(plan).some(({ name }) => name.startsWith(`workspace_${kind}_`));
  if (makes("file")) {
    refuse("benchmark", "a Pod cannot mount a file that its job makes: put that path under a mount of your own");
  }
  if (makes("repo") && nodeCount(plan) > 1) {
    refuse(
      "benchmark.git_repos",
      "a clone is made in the first Pod only: put the repository in the image, or mount it",
    );
  }
}

export function checkImages(plan: LaunchPlan, refuse: Say): void {
  const containers = containerNames(plan);
  for (const [image, container] of containers) {
    if (isImageFile(image) || image.endsWith(".sqsh")) {
      refuse(
        "model.container",
        `${image} is an image file, which Kubernetes cannot start: name an image in a registry`,
      );
    } else if (/#|:\/\//.test(image)) {
      refuse(
        "model.container",
        `${image} is in Enroot's spelling: write ${image.replace(/^\w+:\/\//, "").replace("#", "/")}`,
      );
    }
    const user = stepsOf(plan).find((step) => step.gpus?.length && imageOf(step, plan) === image);
    if (user && container !== "main") {
      refuse("model.container", `${user.name} needs GPUs in ${image}, but a Pod gives its GPUs to one image only`);
    }
  }
}

export function tryRendering({ id }: Case, plan: LaunchPlan, refuse: Say): void {
  const request = { name: id, dir: "", since: 0, testId: id, plan, env: {}, nodejs: "node", avoidNodes: [] };
  try {
    renderManifests({ ...request, stallTimeoutSeconds: 0, watch: { fatal: [], harmless: [] } });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    refuse("kubernetes", error.message);
  }
}
