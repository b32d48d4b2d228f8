import { basename, join } from "node:path";
import type { SchedulerName } from "../model/case.ts";
import type { JobReport } from "../model/job-report.ts";
import type { Scheduler } from "../schedulers/scheduler.ts";
import { FileJournal, type Journal, readJournal } from "../store/journal.ts";
import { isAbandoned, takeOwnership } from "../store/owner.ts";
import { listRuns } from "../store/run-folder.ts";
import type { JobState } from "../store/run-state.ts";
import { realClock } from "../support/clock.ts";
import { messageOf } from "../support/errors.ts";
import { plural } from "../support/plural.ts";
import { Watcher } from "./watcher.ts";

export type Schedulers = Record<SchedulerName, Scheduler>;

/** By name. Throws if a scheduler cannot be asked. */
export async function pollJobs(jobs: JobState[], schedulers: Schedulers): Promise<Map<string, JobReport>> {
  const polls = await Promise.all(bySchedulers(jobs, schedulers).map(([scheduler, own]) => scheduler.poll(own)));
  return new Map(polls.flatMap((reports) => [...reports]));
}

export function bySchedulers(jobs: JobState[], schedulers: Schedulers): [Scheduler, JobState[]][] {
  const names = [...new Set(jobs.map((job) => job.scheduler))];
  return names.map((name) => [schedulers[name], jobs.filter((job) => job.scheduler === name)]);
}

/** Cancels these jobs and waits until they are gone. The journal says which did go. */
export async function cancelJobs(
  jobs: JobState[],
  journal: Journal,
  schedulers: Schedulers,
  warn: (message: string) => void,
): Promise<void> {
  const watches = bySchedulers(jobs, schedulers).flatMap(([scheduler, own]) => {
    const watcher = new Watcher(scheduler, { journal, clock: realClock, warn, onProgress() {} });
    watcher.stop();
    return own.map((job) => watcher.watch(job, { queueTimeout: 0, timeLimit: 0 }));
  });
  await Promise.all(watches);

  // A submission that we gave up on may have landed since. It can do no work, but should not sit in the queue.
  const givenUp = [...journal.state.jobs.values()].filter((job) => job.withdrawn?.class === "not_submitted");
  for (const [scheduler, own] of bySchedulers(givenUp, schedulers)) {
    const reports = await scheduler.poll(own).catch(() => new Map<string, JobReport>());
    const strays = own.flatMap((job) => {
      const report = reports.get(job.name);
      return report && report.phase !== "ended" ? { ...job, jobId: report.jobId } : [];
    });
    await scheduler.cancel(strays).catch(() => {});
  }
}

/** Cancels what a run without a harness left. Returns the jobs that were open, as they now stand. */
export async function cleanUpRun(
  folder: string,
  schedulers: Schedulers,
  warn: (message: string) => void,
): Promise<JobState[]> {
  const ownership = takeOwnership(folder);
  let isSettled = false;
  try {
    const journal = FileJournal.reopen(folder, warn);
    const jobs = journal.state.openJobs();
    await cancelJobs(jobs, journal, schedulers, warn);
    isSettled = journal.state.openJobs().length === 0;
    return jobs;
  } finally {
    ownership.release(isSettled);
  }
}

export function abandonedRuns(reports: string): string[] {
  return listRuns(reports)
    .map((id) => join(reports, id))
    .filter(isAbandoned);
}

export async function warnOfAbandonedJobs(
  reports: string,
  schedulers: Schedulers,
  warn: (message: string) => void,
): Promise<void> {
  for (const folder of abandonedRuns(reports)) {
    const id = basename(folder);
    try {
      const polled = await pollJobs(readJournal(folder).openJobs(), schedulers);
      const live = [...polled.values()].filter((report) => report.phase !== "ended").map((report) => report.jobId);
      if (live.length === 0) continue;
      warn(
        `the earlier run ${id} still has ${plural(live.length, "live job")} (${live.join(", ")}). ` +
          `Cancel with: disagg cleanup --run ${id}. Continue it with: DISAGG_RESUME=${id}`,
      );
    } catch (error) {
      warn(`the earlier run ${id} may still have live jobs (${messageOf(error)}). See: disagg status --run ${id}`);
    }
  }
}
