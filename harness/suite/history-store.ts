import { dirname, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { historyUnder } from "../config/reporting.ts";
import { loadCases } from "../dialects/index.ts";
import type { S3Settings } from "../model/reporting.ts";
import { type ObjectStore, openStore } from "../store/object-store.ts";
import { readTextFile } from "../support/text-file.ts";
import { discover } from "./discover.ts";
import type { Project } from "./project.ts";

const YAML_PATH = /(?:[:[,]|- )\s*["']?([^\s"':[,-][^\n"':[,]*\.ya?ml)\b/gi;

/** Where the `history` setting says; else under the prefix of `reporting.s3`; else in the reports folder. */
export function historyStoreOf(project: Project, warn: (message: string) => void): ObjectStore {
  const { settings, site, env } = project;
  if (!settings.hasDefaultHistory && !settings.history.startsWith("s3://")) return openStore(settings.history);
  const named = site.reporting?.s3 ? [site.reporting.s3] : destinationsOfConfigs(project);
  if (!settings.hasDefaultHistory) {
    const sameBucket = named.find(({ bucket }) => `${settings.history}/`.startsWith(`s3://${bucket}/`));
    return openStore(settings.history, sameBucket ?? site.reporting?.s3, env);
  }
  const [first] = named;
  const places = [...new Set(named.map(historyUnder))];
  if (places.length > 1) {
    warn(
      `the history stays on this disk, since the configs name several places. Set history to one: ${places.join(", ")}`,
    );
  }
  return first && places.length === 1 ? openStore(historyUnder(first), first, env) : openStore(settings.history);
}

/** Of all the project's configs, so that every command and every selection has the same history. */
function destinationsOfConfigs({ settings: { configs }, site, env }: Project): S3Settings[] {
  // Loading every config is slow, and few projects need it.
  if (!mayNameBucket(globSync("**/*.{yaml,yml}", { cwd: configs, absolute: true }))) return [];
  const options = { site, env, images: [], set: [], unset: [] };
  const cases = discover(configs, configs).flatMap(({ path, id }) => loadCases(path, id, options));
  return cases.flatMap((each) => each.case?.reporting?.().s3 ?? []);
}

/** By their text alone, and that of each YAML file that they may extend. */
function mayNameBucket(configs: string[]): boolean {
  const files = new Set(configs);
  for (const file of files) {
    const text = textOf(file);
    if (/\bbucket["']?\s*:/.test(text)) return true;
    if (!text.includes("extends")) continue;
    for (const [, path = ""] of text.matchAll(YAML_PATH)) files.add(resolve(dirname(file), path));
  }
  return false;
}

function textOf(file: string): string {
  try {
    return readTextFile(file);
  } catch {
    return "";
  }
}
