import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { JobHandle, JobReport } from "../../model/job-report.ts";
import { writeFileAtomically } from "../../support/atomic-file.ts";
import { codeOf } from "../../support/errors.ts";
import { STATE_FOLDER } from "../script/folder.ts";
import type { Place } from "./kubectl.ts";

export const NOTES_FOLDER = join(STATE_FOLDER, "kubernetes");

/** Written before anything is created. */
export interface Address extends Place {
  name: string;
  kind: string;
  nodes: number;
  isSupervised: boolean;
  ttlSeconds: number;
  hasComputeDomain?: boolean;
  secretsToHide?: { secret: string; key: string }[];
}

export interface Fault {
  state: string;
  reason: string;
  node?: string;
}

/** What polls have seen, since Pods and events vanish. Times are epoch milliseconds. */
export interface Memory {
  createdAt?: number;
  startedAt?: number;
  nodes: string[];
  fault?: Fault;
  /** When a Pod was first seen to be in trouble. */
  troubleSince?: number;
  /** When a container was first seen failing to start. Not the Pod's age: a large image takes long to pull. */
  failingSince?: number;
}

/** A file each, so that `disagg status` cannot write over what the harness has just noted. */
interface Notes {
  address: Address;
  memory: Memory;
  cancelled: true;
  /** When its files were first asked for. */
  fetching: number;
  /** Its files are in its folder, and its objects may go. */
  final: { report: JobReport; at: number };
}

export function readNote<Name extends keyof Notes>({ dir }: JobHandle, name: Name): Notes[Name] | undefined {
  try {
    return JSON.parse(readFileSync(join(dir, NOTES_FOLDER, `${name}.json`), "utf8"));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

export function writeNote<Name extends keyof Notes>({ dir }: JobHandle, name: Name, note: Notes[Name]): void {
  writeFileAtomically(join(dir, NOTES_FOLDER, `${name}.json`), JSON.stringify(note));
}

/** For what must go on regardless: a full disk must not hide a job or keep it alive, and `status` may only read. */
export function tryToNote<Name extends keyof Notes>(job: JobHandle, name: Name, note: Notes[Name]): void {
  try {
    writeNote(job, name, note);
  } catch {
    // The cluster is asked again.
  }
}
