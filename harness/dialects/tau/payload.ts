import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { messageOf } from "../../support/errors.ts";
import type { Reading } from "./reading.ts";

const MIB = 1024 * 1024;
/** More than this cannot shrink into a ConfigMap, and is not worth reading. */
const LARGEST = 16 * MIB;
const NEVER_SHIPPED = [".git", ".venv", "venv", "node_modules", "__pycache__", "*.pyc", ".env", ".env.*"];

export function ownScript(name: string): Buffer {
  return readFileSync(new URL(`./scripts/${name}`, import.meta.url));
}

/** Undefined if it cannot be had, which stops a submission but not a plan. */
export function readScript(reading: Reading, key: string, path: string): Buffer | undefined {
  return attempt(reading, key, path, () => {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > MIB) throw new Error("it is over 1 MiB");
    return readFileSync(path);
  });
}

/** As Ray takes a remote working directory: one folder in a zip. The same files give the same bytes. */
export function zipFolder(reading: Reading, folder: string): { names: string[]; zip: Buffer } | undefined {
  const excludes = [...NEVER_SHIPPED, ...(reading.config.run?.working_dir_excludes ?? [])];
  const ignore = excludes
    .map((glob) => glob.replace(/\/$/, ""))
    .map((glob) => (glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`))
    .flatMap((glob) => [glob, `${glob}/**`]);
  return attempt(reading, "run.working_dir", folder, () => {
    if (!statSync(folder).isDirectory()) throw new Error("it is not a folder");
    const names = globSync("**", { cwd: folder, dot: true, ignore, followSymbolicLinks: false }).sort();
    if (names.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0) > LARGEST) {
      throw new Error("it is over 16 MiB: add to run.working_dir_excludes");
    }
    const { zipSync }: typeof import("fflate") = createRequire(import.meta.url)("fflate");
    const files = names.map((name) => [`project/${name}`, readFileSync(join(folder, name))]);
    return { names, zip: Buffer.from(zipSync(Object.fromEntries(files), { mtime: "2000-01-01T00:00" })) };
  });
}

function attempt<T>({ unfilled }: Reading, key: string, path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const isAbsent = (error as NodeJS.ErrnoException).code === "ENOENT";
    unfilled.push({
      key,
      message: `${path} ${isAbsent ? "does not exist" : `cannot be shipped: ${messageOf(error)}`}`,
    });
    return undefined;
  }
}
