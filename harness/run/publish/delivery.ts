import type { RunResults } from "../../reports/results.ts";
import type { ObjectStore } from "../../store/object-store.ts";
import { putReplay } from "../../store/replays.ts";
import { RunIndexes } from "../../store/run-index.ts";
import { unlessAborted } from "../../support/background.ts";
import { messageOf } from "../../support/errors.ts";
import { plural } from "../../support/plural.ts";
import { redact } from "../../support/redact.ts";
import { type UploadContext, Uploads } from "./uploads.ts";

/** All that a run leaves for other machines: its uploads, and in the history its verdicts and a way to replay it. */
export class Delivery {
  readonly uploads: Uploads;
  readonly indexes: RunIndexes;
  readonly #context: UploadContext;
  readonly #store: ObjectStore;

  constructor(context: UploadContext, store: ObjectStore) {
    this.#context = context;
    this.#store = store;
    this.uploads = new Uploads(context);
    this.indexes = new RunIndexes(store, context.state.header.track);
  }

  /** The run is meant to outlive this disk. */
  get isShared(): boolean {
    return this.#store.location.startsWith("s3://") || this.uploads.reportPlaces.length > 0;
  }

  get isRecorded(): boolean {
    return this.#context.state.header.record && !this.#context.project.settings.no_record;
  }

  /** Sends what is left, and adds to the results where it is, or that it is not. `save` rewrites the reports. */
  async finish(results: RunResults, save: () => void): Promise<void> {
    const { signal, audience, state } = this.#context;
    const unsent: string[] = [];
    const attempt = async (what: string, work: Promise<unknown>): Promise<boolean> => {
      const failure = await unlessAborted(
        work.then(() => "", messageOf),
        signal,
      );
      if (failure !== "") unsent.push(`${what} (${signal.aborted ? "interrupted" : failure})`);
      return failure === "";
    };
    const failures = await this.uploads.sendRemainingJobs();
    if (failures.length > 0) {
      unsent.push(`${plural(failures.length, "job folder")} (${signal.aborted ? "interrupted" : failures[0]})`);
    }
    this.#addLinks(results);
    await Promise.all([
      attempt("the run's verdicts and stored configs", this.#putInHistory(results)),
      // A link is not worth a warning of its own: an unreadable history has had one.
      unlessAborted(this.#linkLastGoodRuns(results), signal).catch(() => {}),
    ]);

    const settle = (url: string | undefined): void => {
      const advice = `All is kept on this disk. Finish with: npx disagg upload --run ${state.header.id}`;
      const message = redact(`not uploaded: ${unsent.join("; ")}. ${advice}`, audience.secrets);
      results.run.upload = { url, ...(unsent.length > 0 && { unsent: message }) };
      save();
    };
    const [place] = this.uploads.reportPlaces;
    settle(place?.link("", "report.html"));
    if (place && !(await attempt("the reports", this.uploads.sendReports()))) settle(undefined);
    this.uploads.mark(unsent.length === 0);
  }

  putIndex({ run, tests }: RunResults): Promise<void> {
    return this.indexes.put({
      run: run.id,
      cluster: run.cluster,
      gpuType: this.#context.state.header.gpuType,
      tests: tests.map(({ id, status, attempts }) => ({ id, status, logsUrl: attempts.at(-1)?.logsUrl })),
    });
  }

  /** The index goes last, so that whoever finds a run by it can also replay it. */
  async #putInHistory(results: RunResults): Promise<void> {
    const { folder, project, audience } = this.#context;
    await putReplay(this.#store, { id: results.run.id, folder, root: project.settings.root }, audience.secrets);
    if (this.isRecorded) await this.putIndex(results);
  }

  #addLinks({ tests }: RunResults): void {
    const jobs = new Map([...this.#context.state.jobs.values()].map((job) => [job.dir, job]));
    for (const attempt of tests.flatMap((test) => test.attempts)) {
      const job = jobs.get(attempt.dir);
      attempt.logsUrl = (job && this.uploads.placeOf(job))?.link;
    }
  }

  async #linkLastGoodRuns({ tests }: RunResults): Promise<void> {
    for (const { id, history } of tests) {
      if (!history?.lastGood) continue;
      const index = await this.indexes.of(history.lastGood.run);
      history.lastGood.logsUrl = index?.tests.find((test) => test.id === id)?.logsUrl;
    }
  }
}
