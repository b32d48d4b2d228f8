import { basename } from "node:path";
import { abandonedRuns, cleanUpRun } from "../../run/cleanup.ts";
import { createSchedulers } from "../../schedulers/index.ts";
import { liveOwner } from "../../store/owner.ts";
import { findRun, listRuns } from "../../store/run-folder.ts";
import { InputError } from "../../support/errors.ts";
import { printJson, type Register, warn } from "../command.ts";
import { reportsFolder } from "../stored-run.ts";

export const register: Register = (command) => {
  command
    .option("--run <run>", "only this run (default: every run whose harness is gone)")
    .option("--json", "print JSON")
    .action(async (options: { run?: string; json?: boolean }) => {
      const reports = reportsFolder();
      const folders = options.run ? [findRun(reports, options.run)] : abandonedRuns(reports);
      for (const id of options.run ? [] : listRuns(reports)) {
        const owner = liveOwner(findRun(reports, id));
        if (owner) warn(`run ${id} is left alone: it is still going, as process ${owner.pid} on ${owner.host}`);
      }

      const schedulers = createSchedulers(process.env);
      const cleaned = await Promise.all(
        folders.map(async (folder) => {
          const jobs = await cleanUpRun(folder, schedulers, warn).catch((error) => {
            // One run that cannot be read must not keep the others' jobs alive.
            if (!(error instanceof InputError) || options.run) throw error;
            warn(error.message);
            process.exitCode = 1;
            return [];
          });
          return jobs.map(({ key, jobId = null, ended, withdrawn }) => {
            const state = ended?.state ?? (withdrawn ? "NOT_SUBMITTED" : "UNCONFIRMED");
            return { run: basename(folder), id: key, jobId, state };
          });
        }),
      );
      const jobs = cleaned.flat();
      if (jobs.some((job) => job.state === "UNCONFIRMED")) process.exitCode = 1;
      if (options.json) return printJson({ jobs });
      for (const { run, id, jobId, state } of jobs)
        console.log(`run ${run}, ${id}, job ${jobId ?? "unknown"}: ${state}`);
      console.log(process.exitCode ? "Some jobs may still be live: run this again." : "No job is left behind.");
    });
};
