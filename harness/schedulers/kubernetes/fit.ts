import { createHash } from "node:crypto";
import type { Case } from "../../model/case.ts";
import type { LaunchPlan, Probe, Step } from "../../model/plan.ts";
import type { HostPathType } from "../../model/pods.ts";
import type { Problem } from "../../model/problem.ts";
import { bindText, joinText, partsOf, type Text, text } from "../../model/text.ts";
import { POD_RUN } from "../../support/pod-layout.ts";
import { checkImages, checkSettings, checkWorkspace, refuseSlurmOptions, type Say, tryRendering } from "./refusals.ts";

/** Engines pass tensors between their processes through it, and a container's own is 64 MiB. */
const DEFAULT_SHARED_MEMORY = "16Gi";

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
  checkSettings(pods, refuse, warn);

  let plan: LaunchPlan = { ...original, pods };
  if (!plan.program) {
    refuseSlurmOptions(testCase, refuse);
    plan = {
      ...plan,
      pods: {
        sharedMemory: DEFAULT_SHARED_MEMORY,
        ...pods,
        nodeImage,
        mountTypes: { ...knownTypes(plan), ...pods.mountTypes },
      },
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

function knownTypes({ prerequisites }: LaunchPlan): Record<string, HostPathType> {
  return Object.fromEntries(prerequisites.map(({ path, kind }) => [path, kind === "folder" ? "Directory" : "File"]));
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
