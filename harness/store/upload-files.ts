import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import picomatch from "picomatch";
import { glob } from "tinyglobby";
import { Redactor } from "../support/redact.ts";

export interface LocalFile {
  /** Relative to its folder. */
  name: string;
  path: string;
}

/** A job's plain files, without its tools' environments. Links are not followed: they may lead anywhere. */
export async function filesOfJob(dir: string, exclude: string[] = []): Promise<LocalFile[]> {
  if (!(await stat(dir)).isDirectory()) throw new Error(`${dir} is not a folder`);
  const names = await glob("**", { cwd: dir, dot: true, followSymbolicLinks: false, ignore: ["**/.tools/**"] });
  const isExcluded = picomatch(exclude, { bash: true, dot: true });
  return names.sort().flatMap((name) => (isExcluded(name) ? [] : { name, path: join(dir, name) }));
}

/** Copies those that hold a secret, with it hidden, for an upload by someone who no longer has the secrets. */
export async function keepHiddenCopies(
  files: LocalFile[],
  copies: string,
  secrets: string[],
  signal: AbortSignal,
): Promise<void> {
  for (const { name, path } of files) {
    const search = new Redactor(secrets);
    for await (const _ of search.stream(createReadStream(path, { signal }))) if (search.hasHidden) break;
    if (!search.hasHidden) continue;
    await mkdir(dirname(join(copies, name)), { recursive: true });
    const hidden = new Redactor(secrets).stream(createReadStream(path));
    await pipeline(hidden, createWriteStream(join(copies, name)), { signal });
  }
}

export function withHiddenCopies(files: LocalFile[], copies: string): LocalFile[] {
  return files.map(({ name, path }) => ({ name, path: existsSync(join(copies, name)) ? join(copies, name) : path }));
}
