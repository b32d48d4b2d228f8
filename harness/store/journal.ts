import { closeSync, fstatSync, fsyncSync, ftruncateSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, InputError, writeFailure } from "../support/errors.ts";
import { type Entry, type RunHeader, RunState } from "./run-state.ts";

export const JOURNAL_NAME = "journal.jsonl";
const FORMAT = 1;

export interface Journal {
  readonly state: RunState;
  /** Takes effect even if it cannot be stored yet. */
  note(entry: Entry, durably?: boolean): void;
  /** On disk when this returns. Otherwise it throws, and has no effect. */
  commit(entry: Entry): void;
}

/** One JSON entry a line, only ever appended to. */
export class FileJournal implements Journal {
  readonly state: RunState;
  /** Hears of each entry once it has taken effect. */
  listener: ((entry: Entry) => void) | undefined;
  readonly #path: string;
  readonly #warn: (message: string) => void;
  #unwritten = "";

  private constructor(folder: string, state: RunState, warn: (message: string) => void) {
    this.#path = join(folder, JOURNAL_NAME);
    this.state = state;
    this.#warn = warn;
  }

  static create(folder: string, run: RunHeader, warn: (message: string) => void): FileJournal {
    const journal = new FileJournal(folder, new RunState(run), warn);
    journal.commit({ type: "run", format: FORMAT, run });
    const directory = openSync(folder, "r");
    try {
      fsyncSync(directory);
    } catch {
      // Some network file systems refuse, and need none.
    } finally {
      closeSync(directory);
    }
    return journal;
  }

  static reopen(folder: string, warn: (message: string) => void): FileJournal {
    const journal = new FileJournal(folder, readJournal(folder), warn);
    // A torn last line must not swallow the next entry.
    if (readFileSync(journal.#path).at(-1) !== 10) journal.#unwritten = "\n";
    return journal;
  }

  note(entry: Entry, durably = false): void {
    this.state.apply(entry);
    const wasBehind = this.#unwritten.length > 1;
    try {
      this.#write(lineOf(entry), durably);
    } catch (error) {
      this.#unwritten += lineOf(entry);
      if (!wasBehind) this.#warn(`${writeFailure(this.#path, error)}. Running jobs are still followed.`);
    }
    this.listener?.(entry);
  }

  commit(entry: Entry): void {
    this.#write(lineOf(entry), true);
    this.state.apply(entry);
    this.listener?.(entry);
  }

  /** Throws if some entries are still not stored. */
  flush(): void {
    this.#write("", true);
  }

  #write(line: string, durably: boolean): void {
    const file = openSync(this.#path, "a");
    const { size } = fstatSync(file);
    try {
      writeFileSync(file, this.#unwritten + line);
      if (durably) fsyncSync(file);
      this.#unwritten = "";
    } catch (error) {
      ftruncateSync(file, size);
      throw error;
    } finally {
      closeSync(file);
    }
  }
}

function lineOf(entry: Entry): string {
  return `${JSON.stringify({ at: new Date().toISOString(), ...entry })}\n`;
}

export function readJournal(folder: string): RunState {
  const path = join(folder, JOURNAL_NAME);
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    throw codeOf(error) === "ENOENT" ? new InputError(`${folder} is not a run: it has no ${JOURNAL_NAME}`) : error;
  }
  const [first, ...entries] = text.split("\n").flatMap(parseLine);
  if (first?.type !== "run") throw new InputError(`${path} does not start with a run's header`);
  if (first.format > FORMAT) {
    throw new InputError(`${path} has format ${first.format}, from a later release: upgrade disagg-harness to read it`);
  }
  const state = new RunState(first.run);
  for (const entry of entries) state.apply(entry);
  return state;
}

/** When a harness last took the run forward. Cleaning up after it does not. */
export function lastProgressAt(folder: string): string | undefined {
  const entries = readFileSync(join(folder, JOURNAL_NAME), "utf8").split("\n").flatMap(parseLine);
  return entries.findLast(({ type }) => ["test", "intent", "started", "outcome", "verdict"].includes(type))?.at;
}

/** A line torn by a crash records a step that was not taken, or one that will be found again. */
function parseLine(line: string): (Entry & { at: string })[] {
  try {
    const entry = JSON.parse(line);
    return typeof entry?.type === "string" ? [entry] : [];
  } catch {
    return [];
  }
}
