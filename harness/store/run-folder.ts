import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";
import { JOURNAL_NAME } from "./journal.ts";

/** Its name is the run's ID: the time in UTC, so that names sort, and a random part, so that job names never clash. */
export function createRunFolder(reports: string, now: Date): { id: string; folder: string } {
  const time = now.toISOString().replace(/[-:]/g, "").slice(0, 15).replace("T", "-");
  const id = `${time}-${randomBytes(3).toString("hex")}`;
  mkdirSync(reports, { recursive: true });
  mkdirSync(join(reports, id));
  return { id, folder: join(reports, id) };
}

export function isRunId(text: string): boolean {
  return /^\d{8}-\d{6}-\w+$/.test(text);
}

export function markLatest(reports: string, id: string): void {
  const draft = join(reports, `.latest-${id}`);
  symlinkSync(id, draft);
  renameSync(draft, join(reports, "latest"));
}

/** Oldest first. */
export function listRuns(reports: string): string[] {
  const names = existsSync(reports) ? readdirSync(reports) : [];
  return names.filter((name) => name !== "latest" && existsSync(join(reports, name, JOURNAL_NAME))).sort();
}

/** The folder of a run given by its ID, by its path, or as `latest`. */
export function findRun(reports: string, run = "latest"): string {
  const folder = [join(reports, run), resolve(run)].find((each) => existsSync(join(each, JOURNAL_NAME)));
  if (folder) return realpathSync(folder);
  if (run === "latest") throw new InputError(`there is no run yet in ${reports}`);
  throw new InputError(`there is no run ${run} in ${reports}.${didYouMean(run, listRuns(reports))}`);
}

/** A file name for a test: readable, and different for different keys, also where case is ignored. */
export function slugOf(key: string): string {
  const readable = key.replace(/[^\w.-]+/g, "-").replace(/^[.-]+/, "");
  return `${readable.slice(0, 80)}-${createHash("sha256").update(key).digest("hex").slice(0, 6)}`;
}
