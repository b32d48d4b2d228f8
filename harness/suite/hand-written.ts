import { join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { globSync } from "tinyglobby";
import type { Settings } from "../config/settings.ts";
import { isHandWritten } from "../model/hand-written.ts";
import type { ConfigFile } from "./discover.ts";
import type { ListEntry } from "./test-list.ts";

export interface HandWrittenSelection {
  files: ConfigFile[];
  leftOut: number;
  /** The entries that name no such file. */
  otherEntries: ListEntry[];
}

/** Without a list, all those under the configs folder. A list must ask by the extension: they may start any job. */
export function selectHandWritten(entries: ListEntry[] | undefined, { configs, root }: Settings): HandWrittenSelection {
  if (entries && !entries.some(({ pattern }) => isHandWritten(pattern))) {
    return { files: [], leftOut: 0, otherEntries: entries };
  }
  const ignore = ["**/_*", "**/_*/**", "**/node_modules/**"];
  const all = globSync("**/*.disagg.{ts,mts,js,mjs}", { cwd: configs, ignore }).sort();
  const matching = ({ pattern }: ListEntry): string[] => {
    if (!isHandWritten(pattern)) return [];
    const isMatch = picomatch(pattern, { bash: true });
    return all.filter((id) => id === pattern || id === relative(configs, resolve(root, pattern)) || isMatch(id));
  };
  const asked = entries ? [...new Set(entries.filter((entry) => !entry.excludes).flatMap(matching))] : all;
  const unwanted = entries?.filter((entry) => entry.excludes || entry.skip !== undefined).flatMap(matching) ?? [];
  const files = asked.filter((id) => !unwanted.includes(id)).map((id) => ({ id, path: join(configs, id) }));
  const otherEntries = entries?.filter((entry) => matching(entry).length === 0) ?? [];
  return { files, leftOut: asked.length - files.length, otherEntries };
}
