import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Static } from "typebox";
import type { Problem } from "../model/problem.ts";
import { InputError } from "../support/errors.ts";
import { SITE } from "./catalogue/site.ts";
import { check } from "./check.ts";
import { ConfigError, inOrder } from "./problems.ts";
import { readTimeLimit } from "./time-limit.ts";
import { problemAt, treeAt } from "./tree.ts";
import { expandVariables } from "./variables.ts";
import { readYaml } from "./yaml.ts";

/** `srtslurm.yaml`, with `srtctl_root` and `output_dir` made absolute. Its `reporting` may hold secrets. */
export type Site = Static<typeof SITE> & { file?: string };

/** Throws an InputError that lists every problem. */
export function loadSite(cwd: string, env: NodeJS.ProcessEnv): { site: Site; warnings: Problem[] } {
  const file = findSite(cwd, env);
  if (file === undefined) return { site: {}, warnings: [] };
  const { tree, warnings } = readYaml(file);
  const checked = check(tree, SITE);
  const site: Site = { ...checked.value, file };
  if (site.default_time_limit !== undefined) {
    const limit = readTimeLimit(site.default_time_limit, treeAt(tree, ["default_time_limit"]));
    if (typeof limit !== "number") checked.errors.push(problemAt(tree, ["default_time_limit"], limit.message));
  }
  for (const key of ["srtctl_root", "output_dir"] as const) {
    const unset = (name: string) => checked.errors.push(problemAt(tree, [key], `$${name} is not set`));
    if (site[key] !== undefined) site[key] = resolve(dirname(file), expandVariables(site[key], env, unset));
  }
  if (checked.errors.length > 0) throw new ConfigError(...inOrder(checked.errors));
  return { site, warnings: inOrder([...warnings, ...checked.warnings]) };
}

function findSite(cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  if (!env.SRTSLURM_CONFIG) {
    return [".", "..", "../.."].map((folder) => join(resolve(cwd, folder), "srtslurm.yaml")).find(existsSync);
  }
  const file = resolve(cwd, env.SRTSLURM_CONFIG);
  if (!existsSync(file)) throw new InputError(`SRTSLURM_CONFIG names ${file}, which does not exist`);
  return file;
}
