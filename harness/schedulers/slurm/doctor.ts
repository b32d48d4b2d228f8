import { runCommand } from "../../support/command.ts";
import { inheritedEnvironment } from "../environment.ts";
import type { Finding } from "../finding.ts";

/** Asks Slurm whether it would take our jobs. Submits nothing. */
export async function examineSlurm(
  environment: NodeJS.ProcessEnv,
  { account, partition }: { account?: string; partition?: string },
): Promise<Finding[]> {
  const env = inheritedEnvironment(environment);
  const run = (command: string, ...args: string[]) => runCommand(command, args, { env, timeoutSeconds: 40 });
  const finding = (
    check: string,
    ok: boolean,
    good: string,
    bad: string,
    level: Finding["level"] = "error",
  ): Finding =>
    ok ? { check, level: "ok", message: good } : { check, level, message: bad.trim().replaceAll("\n", " ") };

  const names = ["sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo"];
  const versions = await Promise.all(names.map((name) => run(name, "--version")));
  const absent = names.filter((_, index) => versions[index]?.notFound);
  const advice = `not on PATH: ${absent.join(", ")}. Run this on a login node, or rehearse here with --simulate`;
  const commands = finding("Slurm commands", absent.length === 0, versions[0]?.stdout.trim() ?? "", advice);
  if (absent.length > 0) return [commands];

  const partitions = await run("sinfo", "--noheader", "--format=%R %a");
  const controller = finding("controller", partitions.exitCode === 0, "answers", partitions.stderr);
  if (partitions.exitCode !== 0) return [commands, controller];

  const available = [...partitions.stdout.matchAll(/^(\S+) up$/gm)].map((match) => match[1]);
  const isKnown = partition?.split(",").every((name) => available.includes(name)) ?? false;
  const choices = `those that are up: ${[...new Set(available)].join(", ")}`;
  const asked = [...(account ? [`--account=${account}`] : []), ...(isKnown ? [`--partition=${partition}`] : [])];
  const [trial, accounting, help] = await Promise.all([
    run("sbatch", "--test-only", "--nodes=1", "--time=1", "--output=/dev/null", ...asked, "--wrap=true"),
    run("sacct", "-X", "-n", "--starttime=now-1minutes"),
    run("srun", "--help"),
  ]);
  return [
    commands,
    controller,
    partition
      ? finding("partition", isKnown, partition, `${partition} is unknown or down; ${choices}`)
      : { check: "partition", level: "warning", message: `the site file has no default_partition; ${choices}` },
    // Some sites refuse any job without GPUs, which says nothing about the account.
    finding(
      "account",
      trial.exitCode === 0,
      `${account ?? "your default account"} may submit`,
      `a trial job under ${account ?? "your default account"} was refused: ${trial.stderr}`,
      /account/i.test(trial.stderr.replace(/accounting/gi, "")) ? "error" : "warning",
    ),
    finding(
      "accounting",
      accounting.exitCode === 0,
      "answers",
      `${accounting.stderr}. Runs work without it, but --resume knows less of jobs that ended long ago`,
      "warning",
    ),
    finding(
      "Pyxis",
      help.stdout.includes("--container-image"),
      "srun takes --container-image",
      "srun does not know --container-image: only configs with no container can run",
    ),
  ];
}
