import { createHash } from "node:crypto";
import type { Case } from "../../model/case.ts";
import { type LaunchPlan, nodeCount, type Probe, type Step, stepsOf } from "../../model/plan.ts";
import type { PodSettings } from "../../model/pods.ts";
import type { Problem } from "../../model/problem.ts";
import { bindText, joinText, partsOf, type Text, text } from "../../model/text.ts";
import { InputError } from "../../support/errors.ts";
import { POD_RUN } from "../../support/pod-layout.ts";
import { renderManifests } from "./manifests.ts";
import { containerNames, imageOf } from "./step-containers.ts";

/** Engines pass tensors between their processes through it, and a container's own is 64 MiB. */
const DEFAULT_SHARED_MEMORY = "16Gi";
const SHORTEST_SAFE_TTL_SECONDS = 120;

type Say = (key: string, message: string) => void;

/** A plan as Pods can run it, and what in it they cannot. */
export function fitToPods(
  testCase: Case,
  original: LaunchPlan,
  nodeImage: string,
): { plan: LaunchPlan; errors: Problem[]; warnings: Problem[] } {
  const errors: Problem[] = [];
  const warnings: Problem[] = [];
  const into =
    (problems: Problem[]): Say =>
    (key, message) => {
      if (!problems.some((each) => each.message === message)) problems.push({ ...testCase.locate(key), message });
    };
  const [refuse, warn] = [into(errors), into(warnings)];
  const pods = original.pods ?? testCase.pods ?? {};
  checkSettings(pods, refuse);
  if ((pods.ttlSecondsAfterFinished ?? SHORTEST_SAFE_TTL_SECONDS) < SHORTEST_SAFE_TTL_SECONDS) {
    const risk = "may delete the job before its results are fetched: the harness removes it anyway";
    warn("kubernetes.ttl_seconds_after_finished", `a TTL under ${SHORTEST_SAFE_TTL_SECONDS} seconds ${risk}`);
  }

  let plan: LaunchPlan = { ...original, pods };
  if (!plan.program) {
    refuseSlurmOptions(testCase, refuse);
    plan = {
      ...plan,
      pods: { sharedMemory: DEFAULT_SHARED_MEMORY, ...pods, nodeImage },
      phases: plan.phases.map((phase) => ({
        ...phase,
        steps: phase.steps
          .flatMap((step) => fitStep(step, refuse, warn))
          .map((step) => preparedOnce(step, testCase))
          .map((step) => ({ ...step, log: logName(step.log), ready: step.ready && withLogName(step.ready) })),
        ready: phase.ready?.map(withLogName),
      })),
      // They are paths on the nodes or on a claim, which the runner does not see.
      prerequisites: [],
    };
    checkImages(plan, refuse);
    checkWorkspace(plan, refuse);
  }
  if (errors.length === 0) tryRendering(testCase, plan, refuse);
  return { plan, errors, warnings };
}

/** For a rehearsal, whose workers only count their GPUs. */
export function withoutGpus(plan: LaunchPlan): LaunchPlan {
  return { ...plan, allocation: plan.allocation.map((component) => ({ ...component, gpusPerNode: 0 })) };
}

/** A Pod's name in DNS runs to a hundred characters. */
function logName(log: Text): Text {
  return joinText(
    partsOf(log).map((part) => (typeof part !== "string" && part.ref === "host" ? `pod-${part.node}` : part)),
    "",
  );
}

function withLogName(probe: Probe): Probe {
  return probe.kind === "log" ? { ...probe, log: logName(probe.log) } : probe;
}

function checkSettings(
  { gpuResourceMode, migProfile, gpuClaimTemplate, restricted, rdma }: PodSettings,
  refuse: Say,
): void {
  if (gpuResourceMode === "mig" && !migProfile) {
    refuse("kubernetes.gpu_resource_mode", "mig needs mig_profile, such as 1g.18gb");
  }
  if (gpuResourceMode === "dra" && !gpuClaimTemplate) {
    refuse("kubernetes.gpu_resource_mode", "dra needs kubernetes.gpu_claim_template, a ResourceClaimTemplate's name");
  }
  if (restricted && rdma) refuse("kubernetes.rdma", "RDMA needs capabilities that restricted security forbids");
}

function refuseSlurmOptions({ job }: Case, refuse: Say): void {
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

function fitStep(step: Step, refuse: Say, warn: Say): Step[] {
  const { role, nodes, tasks = nodes.length } = step;
  if (step.withoutShell) {
    const why = `the ${role} runs in an image without bash, which every container of a Pod needs here`;
    if (step.fatal) refuse("telemetry", why);
    else warn("telemetry", `${why}, so it is left out`);
    return [];
  }
  const key = step.worker === undefined ? "benchmark" : `roles.${role}`;
  if (nodes.length > 1 && (tasks > nodes.length || step.srun?.mpi)) {
    refuse(
      key,
      `${role} is an MPI ${step.worker === undefined ? "step" : "worker"} across ${nodes.length} nodes, which needs Slurm`,
    );
  }
  if (nodes.length !== 1 || tasks === 1) return [step];
  const mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", String(tasks)];
  const profiler = (step.wrapper ?? []).map((word) =>
    partsOf(word).map((part) =>
      typeof part === "string" ? part.replaceAll("SLURM_PROCID", "OMPI_COMM_WORLD_RANK") : part,
    ),
  );
  return [{ ...step, tasks: 1, wrapper: [...mpirun, ...profiler] }];
}

/** On Slurm each step has a container of its own. Here they share one, which must not change under a live server. */
function preparedOnce(step: Step, { job }: Case): Step {
  const changers = ["/scripts/install-", ...(job.setupScript ? [job.setupScript] : [])];
  const once = (line: Text): Text => {
    const words = bindText(line, () => "");
    if (!/^(bash|if) /.test(words) || !changers.some((each) => words.includes(each))) return line;
    const digest = createHash("sha256").update(`${step.container?.image}\n${words}`).digest("hex");
    const marker = `${POD_RUN}/once-${digest.slice(0, 10)}`;
    return text`(flock 9; [ -s ${marker} ] || { { ${line}; } 9>&-; echo done >&9; }) 9>>${marker}`;
  };
  return step.prelude ? { ...step, prelude: step.prelude.map(once) } : step;
}

/** A kubelet mounts before anything runs, and makes a folder of whatever is not there yet. */
function checkWorkspace(plan: LaunchPlan, refuse: Say): void {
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

function checkImages(plan: LaunchPlan, refuse: Say): void {
  const containers = containerNames(plan);
  for (const [image, container] of containers) {
    if (/^\.?\/|\.sqsh$/.test(image)) {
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

function tryRendering({ id }: Case, plan: LaunchPlan, refuse: Say): void {
  const request = { name: id, dir: "", since: 0, testId: id, plan, env: {}, nodejs: "node", avoidNodes: [] };
  try {
    renderManifests({ ...request, stallTimeoutSeconds: 0, watch: { fatal: [], harmless: [] } });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    refuse("kubernetes", error.message);
  }
}
