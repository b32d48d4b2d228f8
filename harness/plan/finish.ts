import type { Report } from "../backends/contract.ts";
import type { Job } from "../model/job.ts";
import type { Mount, Phase, Step } from "../model/plan.ts";
import { ROLES } from "../model/serving.ts";
import { bindText } from "../model/text.ts";

/** Applies what holds for every step, and drops the phases that turned out empty. */
export function finishPhases(phases: Phase[], { shellPreamble }: Job): Phase[] {
  const finishStep = (step: Step): Step => {
    const hasShell = step.nodes.length > 0 && !step.withoutShell;
    const srun = Object.entries(step.srun ?? {});
    return {
      ...step,
      ...(shellPreamble && hasShell && { prelude: [shellPreamble, ...(step.prelude ?? [])] }),
      // Pyxis objects to its options where there is no image.
      ...(!step.container && { srun: Object.fromEntries(srun.filter(([name]) => !/^(no-)?container-/.test(name))) }),
    };
  };
  return phases
    .filter(({ steps, ready }) => steps.length > 0 || ready?.length)
    .map((phase) => ({ ...phase, steps: phase.steps.map(finishStep) }));
}

/** Values that no shell or `srun` could be given. */
export function checkSpelling(job: Job, mounts: Mount[], report: Report): void {
  const sections = {
    environment: job.env,
    ...Object.fromEntries(job.services.map(({ key, env }) => [`${key}.env`, env])),
    ...(job.kind === "serving" && {
      "frontend.env": job.frontend.env,
      ...Object.fromEntries(ROLES.map((role) => [`roles.${role}.env`, job.roles[role]?.env ?? {}])),
    }),
  };
  for (const [section, env] of Object.entries(sections)) {
    for (const name of Object.keys(env).filter((each) => !/^[A-Za-z_]\w*$/.test(each))) {
      report.error(`${section}.${name}`, "is no name for a variable: use letters, digits and _");
    }
  }
  if (job.image === undefined) return;
  if (/\p{Cc}/u.test(job.image)) report.error("model.container", "holds a control character");
  for (const { source, target } of mounts) {
    const spelt = [source, target].map((path) => bindText(path, () => "")).join(":");
    // A comma may only part the flags after the target.
    if (bindText(source, () => "").includes(":") || !/^[^,:]*:[^,:]*(:|$)/.test(spelt) || /\p{Cc}/u.test(spelt)) {
      report.error(
        target === "/model" ? "model.path" : "container_mounts",
        `Pyxis cannot mount ${JSON.stringify(spelt)}: a path may hold no comma, colon or control character`,
      );
    }
  }
}
