import { existsSync } from "node:fs";
import { basename, isAbsolute, relative, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { InputError } from "../support/errors.ts";

export interface ConfigFile {
  path: string;
  /** The ID of its test, before any variant. */
  id: string;
}

/** The tests' files under a folder, in order. Names that start with `_` are shared parts. */
export function discover(folder: string, configsFolder: string): ConfigFile[] {
  if (!existsSync(folder)) throw new InputError(`the configs folder ${folder} does not exist`);
  const ignore = ["**/_*", "**/_*/**", "**/node_modules/**", "**/srtslurm.yaml", "**/pyproject.toml"];
  // What TensorRT-LLM's harness keeps, and leaves behind, beside its configs.
  if (basename(resolve(folder)) === "test_configs") ignore.push("templates/**", "**/*-temp.yaml");
  return globSync("**/*.{yaml,yml,toml}", { cwd: folder, ignore, caseSensitiveMatch: false })
    .sort()
    .map((name) => `${folder.replace(/\/$/, "")}/${name}`)
    .map((path) => ({ path, id: idOf(path, configsFolder, folder) }));
}

/** The path under the configs folder without its extension. For a file elsewhere, the path under `otherwise`. */
export function idOf(path: string, configsFolder: string, otherwise: string): string {
  const under = [configsFolder, otherwise]
    .map((folder) => relative(folder, resolve(path)))
    .find((each) => !each.startsWith("../") && !isAbsolute(each));
  return cleanId(under ?? basename(path));
}

/** Spaces and brackets would trip up shells and `-t`. */
export function cleanId(path: string): string {
  return path.replace(/\.(ya?ml|toml)(?=$|:)/i, "").replace(/[\s[\]]+/g, "_");
}
