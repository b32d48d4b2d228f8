import { spawnSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { userInfo } from "node:os";
import type { JobHandle, JobReport } from "../../model/job-report.ts";
import { type CommandResult, type RunCommand, runCommand } from "../../support/command.ts";
import { InputError } from "../../support/errors.ts";
import { inheritedEnvironment, jobEnvironment } from "../environment.ts";
import type { Cluster, JobRequest, Scheduler, Submission } from "../scheduler.ts";
import { hasEndMarker, revokeFolder, writeJobFolder } from "../script/folder.ts";
import { ownReport } from "../script/own-report.ts";
import { renderScript } from "../script/render.ts";
import { readRows, reportOf, SACCT_COLUMNS, SQUEUE_COLUMNS } from "./rows.ts";
import { readSubmission } from "./submission.ts";
import { outputPattern, slurmTarget } from "./target.ts";

const OUR_QUEUE = ["--noheader", "--all", "--states=all", "--me", "-O", SQUEUE_COLUMNS];

export class SlurmScheduler implements Scheduler {
  readonly #env: NodeJS.ProcessEnv;
  readonly #run: RunCommand;
  readonly #clusterName: string | undefined;

  constructor(env: NodeJS.ProcessEnv, clusterName?: string, run: RunCommand = runCommand) {
    this.#env = inheritedEnvironment(env);
    this.#clusterName = clusterName;
    this.#run = run;
  }

  async describe(): Promise<Cluster> {
    const version = await this.#query("sbatch", ["--version"]);
    if (version.notFound) {
      throw new InputError(
        "sbatch is not on PATH, so Slurm jobs cannot be submitted from here. " +
          "Run this on a login node, or add --simulate to rehearse on this machine.",
      );
    }
    const [, major, minor] = version.stdout.match(/(\d+)\.(\d+)/) ?? [];
    return {
      name: this.#clusterName ?? (await this.#askClusterName()),
      supportsSegment: Number(major) * 100 + Number(minor) >= 2405,
      startsContainers: true,
      remote: true,
    };
  }

  async submit(job: JobRequest): Promise<Submission> {
    const script = await writeJobFolder(job, renderScript(job, slurmTarget(job)));
    const args = ["--parsable", `--job-name=${job.name}`, `--output=${outputPattern(job.dir)}`, script];
    return readSubmission(
      await this.#run("sbatch", args, { env: jobEnvironment(this.#env, job), timeoutSeconds: 120 }),
    );
  }

  async poll(jobs: JobHandle[]): Promise<Map<string, JobReport>> {
    const polls = await Promise.all(byCluster(jobs).map(([where, own]) => this.#pollCluster(where, own)));
    return new Map(polls.flatMap((reports) => [...reports]));
  }

  async #pollCluster(where: string[], jobs: JobHandle[]): Promise<Map<string, JobReport>> {
    const reports = new Map<string, JobReport>();
    // By user, not by id: that also finds a job whose submission timed out, and a purged id is no error.
    const queue = await this.#query("squeue", [...where, ...OUR_QUEUE]);
    if (queue.exitCode !== 0) throw new Error(queue.stderr.trim());
    const rows = readRows(queue.stdout);
    for (const job of jobs) {
      const report = reportOf(job, rows);
      if (report) reports.set(job.name, report.state === "COMPLETING" ? await unlessStuck(report, job) : report);
    }

    // squeue decides while it knows a job, because sacct lags and may be off.
    const forgotten = jobs.filter((job) => !reports.has(job.name));
    const accounted = readRows(forgotten.length > 0 ? (await this.#askAccounting(where, forgotten)).stdout : "");
    for (const job of forgotten) {
      const stored = reportOf(job, accounted);
      const report = stored?.phase === "ended" ? stored : await ownReport(job.dir);
      if (report) reports.set(job.name, report);
    }
    const failed = [...reports.values()].filter((report) => /^(NODE|BOOT)_FAIL$/.test(report.state));
    await this.#nameFailedNodes(where, failed);
    return reports;
  }

  async cancel(jobs: JobHandle[]): Promise<void> {
    for (const [where, own] of byCluster(jobs)) {
      const ids = own.flatMap((job) => job.jobId ?? []);
      if (ids.length > 0) await this.#query("scancel", [...where, ...ids]);
    }
  }

  cancelSync(jobs: JobHandle[]): void {
    for (const job of jobs) {
      const args = [...clusterOption(job.cluster), `--user=${userInfo().uid}`, `--name=${job.name}`];
      if (spawnSync("scancel", args, { env: this.#env, timeout: 15_000, stdio: "ignore" }).error) return;
    }
  }

  seemsEnded(job: JobHandle): boolean {
    return hasEndMarker(job.dir);
  }

  revoke(job: JobHandle): Promise<boolean> {
    return revokeFolder(job.dir);
  }

  #query(command: string, args: string[]): Promise<CommandResult> {
    return this.#run(command, args, { env: { ...this.#env, SLURM_TIME_FORMAT: "%s" } });
  }

  #askAccounting(where: string[], jobs: JobHandle[]): Promise<CommandResult> {
    const minutes = Math.ceil((Date.now() - Math.min(...jobs.map((job) => job.since))) / 60_000) + 60;
    const names = `--name=${jobs.map((job) => job.name).join(",")}`;
    const since = `--starttime=now-${minutes}minutes`;
    return this.#query("sacct", [...where, "-X", "-P", "-n", since, names, "-o", SACCT_COLUMNS]);
  }

  async #nameFailedNodes(where: string[], reports: JobReport[]): Promise<void> {
    if (reports.length === 0) return;
    const { stdout } = await this.#query("sinfo", [...where, "--noheader", "--all", "--Node", "--format=%N %T"]);
    const unwell = [...stdout.matchAll(/^(\S+) (?:down|drain|fail|\S+\*)/gm)].flatMap((match) => match[1] ?? []);
    for (const report of reports) report.failedNodes = [...new Set(unwell)];
  }

  /** Thresholds and history depend on the name, so it is never guessed. The file answers while the controller is down. */
  async #askClusterName(): Promise<string> {
    const pattern = /^\s*ClusterName\s*=\s*([^\s#]+)/im;
    const file = await readFile(this.#env.SLURM_CONF ?? "/etc/slurm/slurm.conf", "utf8").catch(() => "");
    let name = file.match(pattern)?.[1]?.toLowerCase();
    let answer: CommandResult | undefined;
    for (let tries = 0; name === undefined && tries < 5; tries++) {
      answer = await this.#query("scontrol", ["show", "config"]);
      name = answer.stdout.match(pattern)?.[1];
    }
    if (name !== undefined) return name;
    throw new InputError(
      `Slurm did not give the cluster's name (${answer?.stderr.trim()}). Set cluster in srtslurm.yaml.`,
    );
  }
}

/** `--clusters` needs the accounting daemon, so it is given only for jobs that were submitted with it. */
function clusterOption(cluster: string | undefined): string[] {
  return cluster === undefined ? [] : [`--clusters=${cluster}`];
}

function byCluster(jobs: JobHandle[]): [options: string[], jobs: JobHandle[]][] {
  const names = [...new Set(jobs.map((job) => job.cluster))];
  return names.map((name) => [clusterOption(name), jobs.filter((job) => job.cluster === name)]);
}

/** A process that cannot be killed holds a job in COMPLETING for hours, long after its result is known. */
async function unlessStuck(report: JobReport, job: JobHandle): Promise<JobReport> {
  const own = await ownReport(job.dir);
  return own?.endedAt !== undefined && Date.now() - own.endedAt > 10 * 60_000 ? own : report;
}
