import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { SCHEDULERS, type SchedulerName } from "../model/case.ts";
import { describeProblem, type Problem } from "../model/problem.ts";
import { parseDuration } from "../support/duration.ts";
import { InputError, messageOf, UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";
import { isSecret } from "../support/secrets.ts";
import { ConfigError } from "./problems.ts";
import { isNull, mapChildren, plainData, problemFrom, type Tree, textOf } from "./tree.ts";
import { readYaml } from "./yaml.ts";

const FILE_NAME = "disagg.yaml";
const DEFAULT_BATCH_SIZE = 5;
const ORDERS = ["longest", "list"] as const;

/** Throws what it expected. Relative paths start at `base`. */
type Reader<T> = (value: unknown, base: string) => T;

function expected(what: string): never {
  throw new Error(`expected ${what}`);
}

const words: Reader<string> = (value) => (typeof value === "object" ? expected("text") : String(value).trim());
const path: Reader<string> = (value, base) => resolve(base, words(value, base));
const lines: Reader<string[]> = (value, base) =>
  Array.isArray(value) ? value.map((each) => words(each, base)) : words(value, base).split(/\s*\n\s*/);
const integer: Reader<number> = (value) =>
  /^[-+]?\d+$/.test(String(value).trim()) ? Number(value) : expected("a whole number");
const seconds: Reader<number> = (value) => parseDuration(String(value)) ?? expected("a time such as 90s, 20m or 2h");
const flag: Reader<boolean> = (value) => {
  if (/^(1|true|yes|on)$/i.test(String(value))) return true;
  return /^(0|false|no|off)$/i.test(String(value)) ? false : expected("true or false");
};
const scheduler: Reader<SchedulerName> = (value) =>
  SCHEDULERS.find((name) => name === String(value).toLowerCase()) ?? expected("slurm, kubernetes or local");
const labels: Reader<Record<string, string>> = (value, base) => {
  const isMapping = typeof value === "object" && value !== null && !Array.isArray(value);
  const pairs = isMapping ? Object.entries(value).map((pair) => pair.join("=")) : lines(value, base);
  return Object.fromEntries(pairs.map((pair) => pair.match(/^([^=]+)=(.*)$/s)?.slice(1) ?? expected("KEY=VALUE")));
};
const folderName: Reader<string> = (value) =>
  /^\w[\w.-]*$/.test(String(value)) ? String(value) : expected("a name of letters, digits, ., _ and -");

const address: Reader<string> = (value) =>
  /^https?:\/\/[^\s/@]+(\/\S*)?$/.test(String(value)) && URL.canParse(String(value))
    ? String(value)
    : expected("an http:// or https:// address, without a password");
const store: Reader<string> = (value, base) => {
  if (!/^\w+:\/\//.test(String(value))) return path(value, base);
  const isBucket = /^s3:\/\/[\w.-]+(\/|$)/.test(String(value));
  return isBucket ? String(value).replace(/\/+$/, "") : expected("a folder, or s3://BUCKET/PREFIX");
};

const READERS = {
  configs: path,
  reports: path,
  history: store,
  testlist: words,
  batch_size: integer,
  max_nodes: integer,
  order: (value) => ORDERS.find((name) => name === String(value).toLowerCase()) ?? expected("longest or list"),
  scheduler,
  gpu_type: (value, base) => words(value, base).toLowerCase(),
  poll_interval: (value, base) => seconds(value, base) || expected("a time above zero"),
  queue_timeout: seconds,
  result_timeout: seconds,
  node: words,
  node_image: words,
  triage_rules: path,
  image: lines,
  set: lines,
  unset: lines,
  label: labels,
  simulate: flag,
  // Or the ID of a run other than the latest.
  resume: (value, base) => (/^\d{8}-/.test(String(value)) ? words(value, base) : flag(value, base)),
  // `all` also reruns a missed threshold, to label it.
  confirm: (value, base) => (/^all$/i.test(String(value)) ? ("all" as const) : flag(value, base)),
  no_record: flag,
  track: folderName,
  s3_web_url: address,
  webhook_url: address,
  ai_url: address,
  ai_model: words,
  github_api_url: address,
} satisfies Record<string, Reader<unknown>>;

export type SettingName = keyof typeof READERS;
type Given = { [Name in SettingName]?: ReturnType<(typeof READERS)[Name]> };
type Optional =
  | "testlist"
  | "scheduler"
  | "gpu_type"
  | "poll_interval"
  | "node"
  | "node_image"
  | "triage_rules"
  | "s3_web_url"
  | "webhook_url";

/** Times are in seconds. `root` is the project's folder. */
export type Settings = Required<Omit<Given, Optional>> &
  Pick<Given, Optional> & {
    root: string;
    hasDefaultHistory: boolean;
  };

/** From a flag, else `DISAGG_<NAME>`, else `disagg.yaml` here or above, else the default. */
export function loadSettings(
  cwd: string,
  env: NodeJS.ProcessEnv,
  flags: Partial<Record<SettingName, unknown>>,
  warn: (message: string) => void,
): Settings {
  const file = findFile(cwd);
  const root = file ? dirname(file) : cwd;
  const given: Given = {
    ...(file && fromFile(file, warn)),
    ...fromTrtllmVariables(env, cwd),
    ...fromEnvironment(env, cwd, warn),
    ...fromFlags(flags, cwd),
  };
  const reports = given.reports ?? join(root, "reports");
  return {
    root,
    configs: defaultConfigs(root),
    reports,
    history: join(reports, "history"),
    hasDefaultHistory: given.history === undefined,
    batch_size: DEFAULT_BATCH_SIZE,
    max_nodes: 0,
    order: "longest",
    queue_timeout: 12 * 3600,
    result_timeout: 30,
    image: [],
    set: [],
    unset: [],
    label: {},
    simulate: false,
    resume: false,
    confirm: true,
    no_record: false,
    track: "main",
    ai_url: "https://openrouter.ai/api/v1",
    ai_model: "openrouter/auto",
    github_api_url: "https://api.github.com",
    ...given,
  };
}

function defaultConfigs(root: string): string {
  return ["configs", "test_configs"].map((name) => join(root, name)).find(existsSync) ?? join(root, "configs");
}

/** The variables by which TensorRT-LLM's harnesses find their configs. */
function fromTrtllmVariables({ DISAGG_CONFIG_FOLDER, WORK_DIR }: NodeJS.ProcessEnv, cwd: string): Given {
  if (DISAGG_CONFIG_FOLDER) return { configs: resolve(cwd, DISAGG_CONFIG_FOLDER) };
  const configs = WORK_DIR && resolve(cwd, WORK_DIR, "test_configs");
  return configs && existsSync(configs) ? { configs } : {};
}

function findFile(folder: string): string | undefined {
  if (existsSync(join(folder, FILE_NAME))) return join(folder, FILE_NAME);
  const isProjectRoot = existsSync(join(folder, "package.json")) || dirname(folder) === folder;
  return isProjectRoot ? undefined : findFile(dirname(folder));
}

function read(name: string, value: unknown, base: string): Given {
  if (value === undefined || value === null || value === "") return {};
  try {
    return { [name]: READERS[name as SettingName](value, base) };
  } catch (error) {
    // An address may be a credential, or hold one.
    if (name.endsWith("_url") || isSecret("", String(value))) throw error;
    throw new Error(`${messageOf(error)}, got ${JSON.stringify(value)}`);
  }
}

function fromFlags(flags: Record<string, unknown>, cwd: string): Given {
  const given: Given = {};
  for (const name of Object.keys(READERS)) {
    try {
      Object.assign(given, read(name, flags[name], cwd));
    } catch (error) {
      throw new UsageError(`--${name.replaceAll("_", "-")}: ${messageOf(error)}`);
    }
  }
  return given;
}

function fromEnvironment(env: NodeJS.ProcessEnv, cwd: string, warn: (message: string) => void): Given {
  const given: Given = {};
  for (const name of Object.keys(READERS)) {
    const variable = `DISAGG_${name.toUpperCase()}`;
    try {
      Object.assign(given, read(name, env[variable], cwd));
    } catch (error) {
      if (name !== "batch_size") throw new InputError(`${variable}: ${messageOf(error)}`);
      warn(`${variable}: ${messageOf(error)}; using ${DEFAULT_BATCH_SIZE}`);
      given.batch_size = DEFAULT_BATCH_SIZE;
    }
  }
  return given;
}

function fromFile(file: string, warn: (message: string) => void): Given {
  const { tree, warnings } = readYaml(file);
  for (const warning of warnings) warn(describeProblem(warning));
  if (isNull(tree)) return {};
  if (tree.kind !== "map") throw new ConfigError({ file, message: 'expected lines of the form "setting: value"' });
  const given: Given = {};
  const problems: Problem[] = [];
  for (const [name, value] of tree.entries) {
    try {
      if (!Object.hasOwn(READERS, name)) throw new Error(`unknown setting.${didYouMean(name, Object.keys(READERS))}`);
      Object.assign(given, read(name, plainData(asWritten(value)), dirname(file)));
    } catch (error) {
      problems.push(problemFrom(value.origin, name, messageOf(error)));
    }
  }
  if (problems.length > 0) throw new ConfigError(...problems);
  return given;
}

/** The track `1.10` is not `1.1`, and the commit `123e456` is no number. Readers take text, as from a variable. */
function asWritten(tree: Tree): Tree {
  if (tree.kind !== "scalar") return mapChildren(tree, asWritten);
  return typeof tree.value === "number" ? { ...tree, value: textOf(tree) ?? "" } : tree;
}
