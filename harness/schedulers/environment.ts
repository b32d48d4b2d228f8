import type { JobRequest } from "./scheduler.ts";

// Slurm's clients take options from these, overriding the script or hiding jobs; an outer allocation's leak in too.
const SLURM_OPTIONS = /^(SBATCH|SQUEUE|SACCT|SCANCEL|SINFO|SCONTROL|SRUN|SALLOC|SLURM|SLURMD)_/;
const SLURM_ACCESS = /^SLURM_(CONF|CONF_SERVER|JWT|SACK_SOCKET)$/;
const OUR_OWN = /^(VITEST(_|$)|DISAGG_(FLAGS|WEBHOOK_URL|OUTPUT|JOB_ID|PROCESS_OF)$)/;

/** What scheduler commands, and so the jobs, inherit. */
export function inheritedEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(env).filter(
      ([name]) => SLURM_ACCESS.test(name) || !(SLURM_OPTIONS.test(name) || OUR_OWN.test(name)),
    ),
  );
}

/** What one job starts with. */
export function jobEnvironment(
  inherited: NodeJS.ProcessEnv,
  { env, withheld = [] }: Pick<JobRequest, "env" | "withheld">,
): NodeJS.ProcessEnv {
  return { ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !withheld.includes(name))), ...env };
}
