import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { podSettingsOf } from "../../config/pod-settings.ts";
import { expandVariables } from "../../config/variables.ts";
import type { Finding } from "../../schedulers/finding.ts";
import { examineKubernetes } from "../../schedulers/kubernetes/doctor.ts";
import { examineSlurm } from "../../schedulers/slurm/doctor.ts";
import { schedulerOf } from "../../suite/planned.ts";
import type { Project } from "../../suite/project.ts";
import { runCommand } from "../../support/command.ts";
import { writeFailure } from "../../support/errors.ts";
import { tableLines } from "../../support/table.ts";
import { printJson, type Register } from "../command.ts";
import { projectFrom } from "../selection.ts";

export const register: Register = (command) => {
  command
    .option("--scheduler <name>", "slurm, kubernetes or local")
    .option("--json", "print JSON")
    .action(async (options: Record<string, unknown>) => {
      const project = projectFrom(options);
      const { settings, site, env } = project;
      const scheduler = schedulerOf(undefined, settings);
      const wanted = {
        account: site.default_account ?? env.SLURM_ACCOUNT,
        partition: site.default_partition ?? env.SLURM_PARTITION,
      };
      const checks = [
        siteFile(project),
        await bash(),
        ...(scheduler === "slurm" ? await examineSlurm(env, wanted) : []),
        ...(scheduler === "kubernetes" ? await examineKubernetes(env, podSettingsOf(site)) : paths(project)),
        writable("reports folder", settings.reports),
        ...(site.output_dir ? [writable("output folder", site.output_dir)] : []),
      ];
      if (checks.some((check) => check.level === "error")) process.exitCode = 1;
      if (options.json) printJson({ checks });
      else console.log(tableLines(checks.map(({ level, check, message }) => [level, check, message])).join("\n"));
    });
};

function siteFile({ site }: Project): Finding {
  const absent = "no srtslurm.yaml here or in the two folders above, and SRTSLURM_CONFIG is not set";
  return { check: "site file", level: site.file ? "ok" : "warning", message: site.file ?? absent };
}

async function bash(): Promise<Finding> {
  const { exitCode, stdout, stderr } = await runCommand("bash", ["-c", "echo $BASH_VERSION"]);
  return exitCode === 0
    ? { check: "bash", level: "ok", message: stdout }
    : { check: "bash", level: "error", message: stderr };
}

function paths({ site, env }: Project): Finding[] {
  const named = (kind: string, map: Record<string, string> = {}): string[][] =>
    Object.entries(map).map(([alias, value]) => [`${kind} ${alias}`, value]);
  return [
    ...named("model", site.model_paths),
    ...named("image", site.containers),
    ...Object.keys(site.default_mounts ?? {}).map((source) => ["mount", source]),
    ...(site.srtctl_root ? [["srtctl_root", site.srtctl_root]] : []),
  ].map(([check = "", written = ""]): Finding => {
    const path = expandVariables(written, env, () => {});
    if (!/^(\.?\/|\$)/.test(path)) return { check, level: "ok", message: `${path} (not a path, so not checked)` };
    if (existsSync(path)) return { check, level: "ok", message: path };
    return { check, level: site.preflight === false ? "warning" : "error", message: `${path} does not exist` };
  });
}

function writable(check: string, folder: string): Finding {
  try {
    mkdirSync(folder, { recursive: true });
    const trial = mkdtempSync(join(folder, ".doctor-"));
    try {
      writeFileSync(join(trial, "trial"), "trial");
    } finally {
      rmSync(trial, { recursive: true });
    }
    return { check, level: "ok", message: `${folder} can be written` };
  } catch (error) {
    return { check, level: "error", message: writeFailure(`in ${folder}`, error) };
  }
}
