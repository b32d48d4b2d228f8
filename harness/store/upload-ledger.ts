import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFileAtomically } from "../support/atomic-file.ts";

const FOLDER = "uploads";

/** How far a run's upload has got. */
export interface Ledger {
  isComplete: boolean;
  /** The names of the secrets that its jobs could have printed. */
  secrets: string[];
  /** By job. `prepared`: its files that hold a secret have copies that hide it. */
  jobs: Record<string, "prepared" | "sent">;
}

/** Undefined if the run had nothing to upload. */
export function readLedger(run: string): Ledger | undefined {
  try {
    const { isComplete, secrets, jobs } = JSON.parse(readFileSync(join(run, FOLDER, "state.json"), "utf8"));
    return { isComplete, secrets: [...secrets], jobs: { ...jobs } };
  } catch {
    return undefined;
  }
}

export function writeLedger(run: string, ledger: Ledger): void {
  writeFileAtomically(join(run, FOLDER, "state.json"), JSON.stringify({ format: 1, ...ledger }));
}

export function hiddenCopiesOf(run: string, job: string): string {
  return join(run, FOLDER, job);
}
