import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { CHECKOUT, Unavailable } from "../../measure.mjs";

const COMMANDS = ["sbatch", "squeue", "sacct", "scancel", "scontrol", "sinfo", "sacctmgr", "srun"];
const NODES = 8;

/**
 * Starts a Slurm lab in `folder` for as long as `use` takes. With `env`, each of Slurm's commands that is called from
 * outside a job is logged; `takeCalls` gives those since it was last called.
 * @template T
 * @param {string} folder
 * @param {(lab: { env: Record<string, string>, takeCalls(): { command: string, at: number }[] }) => Promise<T>} use
 */
export async function withLab(folder, use) {
  if (!existsSync("/usr/sbin/slurmctld")) throw new Unavailable("it needs Slurm: run scripts/install-services");
  const [lab, bin, log] = ["lab", "bin", "calls"].map((name) => join(folder, name));
  mkdirSync(bin);
  for (const command of COMMANDS) {
    const script = `#!/bin/bash
[ -n "$SLURM_JOB_ID" ] || echo "${command} $EPOCHREALTIME" >>'${log}'
exec '${lab}/bin/${command}' "$@"\n`;
    writeFileSync(join(bin, command), script, { mode: 0o755 });
  }
  writeFileSync(log, "");
  const takeCalls = () => {
    const lines = readFileSync(log, "utf8").split("\n").filter(Boolean);
    writeFileSync(log, "");
    return lines.map((line) => line.split(" ")).map(([command, at]) => ({ command, at: Number(at) }));
  };
  const env = { PATH: [bin, process.env.PATH].join(delimiter), SLURM_CONF: join(lab, "etc", "slurm.conf") };
  const control = (...args) => execa(join(CHECKOUT, "scripts/slurm-lab"), args);
  try {
    await control("up", lab, String(NODES));
    return await use({ env, takeCalls });
  } finally {
    await control("down", lab);
  }
}
