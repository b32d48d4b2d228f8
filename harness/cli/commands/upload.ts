import { join } from "node:path";
import { writeReports } from "../../reports/write.ts";
import { recordedTestOf } from "../../run/history.ts";
import { Delivery } from "../../run/publish/delivery.ts";
import { readStoredResults } from "../../run/stored-results.ts";
import { Outbox } from "../../store/history-outbox.ts";
import { readJournal } from "../../store/journal.ts";
import type { ObjectStore } from "../../store/object-store.ts";
import { liveOwner } from "../../store/owner.ts";
import { isFetched } from "../../store/replays.ts";
import { findRun, listRuns } from "../../store/run-folder.ts";
import { readLedger } from "../../store/upload-ledger.ts";
import { historyStoreOf } from "../../suite/history-store.ts";
import type { Project } from "../../suite/project.ts";
import { InputError, messageOf, writeFailure } from "../../support/errors.ts";
import { printJson, type Register, warn } from "../command.ts";
import { audienceOf } from "../run-secrets.ts";
import { projectFrom } from "../selection.ts";

interface Options {
  run?: string;
  force?: boolean;
  json?: boolean;
}

interface Uploaded {
  run: string;
  url?: string;
  unsent?: string;
}

export const register: Register = (command) => {
  command
    .option("--run <run>", "only this run (default: every run with something left to send)")
    .option("--force", "send logs even if some of the run's secrets are not set now, and so cannot be hidden")
    .option("--json", "print JSON")
    .action(async (options: Options) => {
      const project = projectFrom({});
      const { reports } = project.settings;
      const store = historyStoreOf(project, warn);
      const waiting = (): string[] =>
        listRuns(reports)
          .map((id) => join(reports, id))
          .filter((folder) => !liveOwner(folder))
          .filter((folder) => readLedger(folder)?.isComplete === false || new Outbox(folder).isWaiting);
      const runs: Uploaded[] = [];
      for (const folder of options.run ? [findRun(reports, options.run)] : waiting()) {
        runs.push(await upload(folder, project, store, options));
      }
      if (runs.some((run) => run.unsent)) process.exitCode = 1;
      if (options.json) return printJson({ runs });
      if (runs.length === 0) console.log("Nothing is waiting to be uploaded.");
      for (const { run, url, unsent } of runs)
        console.log(`${run}: ${unsent ?? `uploaded to ${url ?? store.location}`}`);
    });
};

async function upload(folder: string, project: Project, store: ObjectStore, { force }: Options): Promise<Uploaded> {
  const state = readJournal(folder);
  const run = state.header.id;
  if (liveOwner(folder)) throw new InputError(`run ${run} is still going, and uploads for itself`);
  if (isFetched(folder)) throw new InputError(`run ${run} ran on another disk: upload it from there`);
  const results = readStoredResults(folder);
  const save = (): void => {
    try {
      writeReports(folder, results);
    } catch (error) {
      throw new InputError(writeFailure(`the reports in ${folder}`, error));
    }
  };
  const outbox = new Outbox(folder);
  const hadRecord = outbox.isWaiting;
  const recordFault = hadRecord ? await deliverRecord(outbox, store) : undefined;
  if (results.run.history?.unsent && hadRecord && !recordFault) {
    results.run.history = { location: store.location, recorded: results.tests.flatMap(recordedTestOf).length };
  }

  const audience = audienceOf(state, folder, project);
  const delivery = new Delivery(
    { project, state, folder, audience, force, warn, signal: new AbortController().signal },
    store,
  );
  if (delivery.isShared) await delivery.finish(results, save);
  else if (hadRecord) save();
  else throw new InputError(`run ${run} has nowhere to go: set reporting.s3 in srtslurm.yaml`);
  const { url, unsent } = results.run.upload ?? {};
  return { run, url, unsent: [recordFault, unsent].filter(Boolean).join(" ") || undefined };
}

async function deliverRecord(outbox: Outbox, store: ObjectStore): Promise<string | undefined> {
  const fault = await outbox
    .deliver(store)
    .then(() => outbox.isWaiting && "it is meant for another history", messageOf);
  return fault ? `its record is not in ${store.location}: ${fault}.` : undefined;
}
