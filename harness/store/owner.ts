import { existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join } from "node:path";
import { codeOf, InputError } from "../support/errors.ts";

// While a run has this file it may have jobs. While the file is kept fresh, a harness is looking after them.
const OWNER_FILE = "owner.json";
const HEARTBEAT_MS = 10_000;
const STALE_MS = 120_000;

export interface Owner {
  host: string;
  pid: number;
  /** Tells the process from a later one with its number. Linux only. */
  birth?: string;
}

export interface Ownership {
  /** `settled`: no job of the run can still be live. */
  release(settled: boolean): void;
}

export function takeOwnership(folder: string): Ownership {
  const path = join(folder, OWNER_FILE);
  const owner = liveOwner(folder);
  if (owner) {
    throw new InputError(`run ${basename(folder)} is still going, as process ${owner.pid} on ${owner.host}`);
  }
  // Written in place: on a full disk, a file that already has its block can still be taken over.
  const record = JSON.stringify({ host: hostname(), pid: process.pid, birth: birthOf(process.pid) }).padEnd(300);
  writeFileSync(path, record, { flag: existsSync(path) ? "r+" : "wx" });
  const touch = (time: Date): void => {
    try {
      utimesSync(path, time, time);
    } catch {
      // The journal reports a folder that cannot be written.
    }
  };
  const heartbeat = setInterval(() => touch(new Date()), HEARTBEAT_MS).unref();
  return {
    release(settled) {
      clearInterval(heartbeat);
      if (settled) rmSync(path, { force: true });
      else touch(new Date(0));
    },
  };
}

export function liveOwner(folder: string): Owner | undefined {
  try {
    const path = join(folder, OWNER_FILE);
    const owner: Owner = JSON.parse(readFileSync(path, "utf8"));
    const { mtimeMs } = statSync(path);
    // A harness that is suspended has no heartbeat, and will still go on.
    if (owner.host === hostname() && owner.birth && mtimeMs > 0) {
      return isAlive(owner.pid) && (birthOf(owner.pid) ?? owner.birth) === owner.birth ? owner : undefined;
    }
    const isFresh = Date.now() - mtimeMs < STALE_MS;
    return isFresh && (owner.host !== hostname() || isAlive(owner.pid)) ? owner : undefined;
  } catch {
    return undefined;
  }
}

/** Its harness went away without accounting for every job. */
export function isAbandoned(folder: string): boolean {
  return existsSync(join(folder, OWNER_FILE)) && !liveOwner(folder);
}

function birthOf(pid: number): string | undefined {
  try {
    const startTicks = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ")[19];
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()}/${startTicks}`;
  } catch {
    return undefined;
  }
}

function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
