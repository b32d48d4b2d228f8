import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { glob } from "tinyglobby";

/** A job's folder also holds its script, which quotes the rules, and results, which quote the model. */
const LOG_NAMES = ["**/*.{log,out,err}", "**/*.{log,out,err}.{txt,[0-9]*}", "**/*{stdout,stderr}*", "**/*log*.txt"];

/** The files named, and the logs under the folders named, each once and in that order. A job may have left none. */
export async function logsAt(paths: string[]): Promise<string[]> {
  const logs = new Map<string, string>();
  for (const path of paths) {
    const stats = await stat(path).catch(() => undefined);
    const inside = stats?.isDirectory() ? await glob(LOG_NAMES, { cwd: path, followSymbolicLinks: false }) : [];
    for (const file of stats?.isFile() ? [path] : inside.sort().map((name) => join(path, name))) {
      if (!logs.has(resolve(file))) logs.set(resolve(file), file);
    }
  }
  return [...logs.values()];
}
