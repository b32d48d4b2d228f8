import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import pLimit from "p-limit";
import { glob } from "tinyglobby";
import type { S3Settings } from "../../model/reporting.ts";
import { FILE_LIST, fileListOf } from "../../reports/file-list.ts";
import { Destination } from "../../store/destination.ts";
import type { JobState, RunState } from "../../store/run-state.ts";
import { filesOfJob, keepHiddenCopies, type LocalFile, withHiddenCopies } from "../../store/upload-files.ts";
import { hiddenCopiesOf, type Ledger, readLedger, writeLedger } from "../../store/upload-ledger.ts";
import type { Project } from "../../suite/project.ts";
import { codeOf, messageOf, writeFailure } from "../../support/errors.ts";
import { redact } from "../../support/redact.ts";
import type { Audience } from "./audience.ts";

/** Of a run's own folder. */
const REPORT_FILES = ["*", "configs/*", "!owner.json", "!*.tmp"];

export interface UploadContext {
  project: Project;
  state: RunState;
  folder: string;
  audience: Audience;
  /** Aborted when uploads must stop. */
  signal: AbortSignal;
  warn(message: string): void;
  /** Send logs even if some of the run's secrets are no longer known. */
  force?: boolean;
}

/** A run's folders on their way to S3. What is not sent stays on disk, and the ledger says so. */
export class Uploads {
  readonly #context: UploadContext;
  readonly #ledger: Ledger;
  readonly #destinations = new Map<string, Destination>();
  readonly #fewAtOnce = pLimit(2);
  /** Jobs that an earlier process submitted, with secrets that this one may lack. */
  readonly #inherited: Set<string>;
  /** Every job asks, and only a further test can change the answer. */
  #reportPlaces: { testCount: number; places: Destination[] } | undefined;

  constructor(context: UploadContext) {
    this.#context = context;
    this.#ledger = readLedger(context.folder) ?? { isComplete: false, secrets: [], jobs: {} };
    this.#inherited = new Set(context.state.jobs.keys());
    context.signal.addEventListener("abort", () => {
      for (const destination of this.#destinations.values()) destination.close();
    });
  }

  /** Where the reports go: the site's bucket, or else each that a config names. */
  get reportPlaces(): Destination[] {
    const { project, state, audience } = this.#context;
    if (this.#reportPlaces?.testCount === state.tests.size) return this.#reportPlaces.places;
    const site = project.site.reporting?.s3;
    const named = site ? [site] : [...state.tests.keys()].flatMap((key) => audience.reportingOf(key).s3 ?? []);
    const places = [...new Set(named.map((s3) => this.#destination(s3)))];
    this.#reportPlaces = { testCount: state.tests.size, places };
    return places;
  }

  mark(isComplete: boolean): void {
    const secrets = [...new Set([...this.#ledger.secrets, ...this.#context.audience.secretNames])];
    this.#record({ isComplete, secrets });
  }

  /** Undefined until it is uploaded. */
  placeOf(job: JobState): { url: string; link: string } | undefined {
    const { s3 } = this.#context.audience.reportingOf(job.key);
    if (!s3 || this.#ledger.jobs[job.name] !== "sent") return undefined;
    const destination = this.#destination(s3);
    return { url: destination.url(pathOf(job)), link: destination.link(pathOf(job), FILE_LIST) };
  }

  /** Throws if it is not sent. */
  async sendJob(job: JobState): Promise<void> {
    const { s3 } = this.#context.audience.reportingOf(job.key);
    if (s3 && this.#ledger.jobs[job.name] !== "sent") await this.#fewAtOnce(() => this.#sendJob(job, s3));
  }

  /** Sends the jobs that are left, and says why for each that is still not sent. */
  async sendRemainingJobs(): Promise<string[]> {
    for (const destination of this.#destinations.values()) destination.tryAgain();
    const jobs = [...this.#context.state.jobs.values()].filter((job) => !job.withdrawn);
    const attempts = await Promise.allSettled(jobs.map((job) => this.sendJob(job)));
    return attempts.flatMap((attempt) => (attempt.status === "rejected" ? messageOf(attempt.reason) : []));
  }

  async sendReports(): Promise<void> {
    const { folder, audience } = this.#context;
    const files = (await glob(REPORT_FILES, { cwd: folder })).map((name) => ({ name, path: join(folder, name) }));
    const sent = await Promise.allSettled(this.reportPlaces.map((place) => place.send("", files, audience.secrets)));
    for (const each of sent) if (each.status === "rejected") throw each.reason;
  }

  async #sendJob(job: JobState, s3: S3Settings): Promise<void> {
    const { folder, audience, signal, warn } = this.#context;
    const { secrets } = audience;
    signal.throwIfAborted();
    if (!job.ended) throw new Error("a job has not ended: see disagg cleanup");
    const copies = hiddenCopiesOf(folder, job.name);
    const isPrepared = this.#ledger.jobs[job.name] === "prepared";
    if (!isPrepared && this.#inherited.has(job.name)) this.#demandSecrets();
    const found = await filesOfJob(job.dir, s3.exclude).catch((error) => {
      if (codeOf(error) !== "ENOENT") throw error;
    });
    if (!found) return warn(`${job.dir} is gone, so it is not uploaded`);

    const destination = this.#destination(s3);
    const files = isPrepared ? withHiddenCopies(found, copies) : found;
    try {
      const unreadable = await destination.send(pathOf(job), files, secrets);
      for (const { path } of unreadable) warn(`${path} cannot be read, so it is not uploaded`);
      const names = files.flatMap((file) => (unreadable.includes(file) ? [] : redact(file.name, secrets)));
      await destination.sendText(pathOf(job) + FILE_LIST, fileListOf(`${job.key}, job ${job.jobId}`, names));
    } catch (error) {
      if (!isPrepared) await this.#prepare(job, files, copies);
      throw error;
    }
    this.#record({ jobs: { ...this.#ledger.jobs, [job.name]: "sent" } });
    await rm(copies, { recursive: true, force: true });
  }

  async #prepare(job: JobState, files: LocalFile[], copies: string): Promise<void> {
    try {
      await keepHiddenCopies(files, copies, this.#context.audience.secrets, this.#context.signal);
      this.#record({ jobs: { ...this.#ledger.jobs, [job.name]: "prepared" } });
    } catch {
      // The later upload then asks for the secrets.
      await rm(copies, { recursive: true, force: true });
    }
  }

  #demandSecrets(): void {
    const known = this.#context.audience.secretNames;
    const lost = this.#ledger.secrets.filter((name) => !known.includes(name));
    if (lost.length === 0 || this.#context.force) return;
    throw new Error(`the logs may hold secrets that are not set now (${lost.join(", ")}): set them, or give --force`);
  }

  #record(change: Partial<Ledger>): void {
    try {
      writeLedger(this.#context.folder, Object.assign(this.#ledger, change));
    } catch (error) {
      this.#context.warn(writeFailure("the record of what is uploaded", error));
    }
  }

  #destination(s3: S3Settings): Destination {
    const { project, state, signal } = this.#context;
    const { bucket, prefix, endpoint_url } = s3;
    const name = JSON.stringify([bucket, prefix, endpoint_url]);
    // The setting is the address of one bucket.
    const isMain = bucket === (project.site.reporting?.s3 ?? s3).bucket;
    const destination =
      this.#destinations.get(name) ??
      new Destination(s3, state.header, project.env, isMain ? project.settings.s3_web_url : undefined);
    if (signal.aborted) destination.close();
    this.#destinations.set(name, destination);
    return destination;
  }
}

/** As in a run's folder, also where the site's `output_dir` holds it. */
function pathOf({ dir }: JobState): string {
  return `jobs/${basename(dirname(dir))}/${basename(dir)}/`;
}
