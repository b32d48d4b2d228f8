import { statSync } from "node:fs";
import { loadCases } from "../dialects/index.ts";
import type { LoadedCase } from "../model/case.ts";
import { discover, idOf } from "./discover.ts";
import { loadOptionsOf, type Project } from "./project.ts";

/** The tests of a folder, a file or `FILE:variant`. */
export function loadPath(path: string, project: Project): LoadedCase[] {
  const { configs } = project.settings;
  const files = statSync(path, { throwIfNoEntry: false })?.isDirectory()
    ? discover(path, configs)
    : [{ path, id: idOf(path.replace(/(\.(?:ya?ml|toml)):.*$/i, "$1"), configs, project.cwd) }];
  return files.flatMap((file) => loadCases(file.path, file.id, loadOptionsOf(project)));
}
