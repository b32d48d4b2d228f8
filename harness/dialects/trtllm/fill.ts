import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { applyEdit } from "../../config/edits.ts";
import { ConfigError } from "../../config/problems.ts";
import { isNull, type Mapping, mapChildren, problemAt, type Tree, textOf, treeAt } from "../../config/tree.ts";
import type { LoadOptions } from "../options.ts";

export const PLACEHOLDER = /<[a-z][a-z_]*>/i;

const VARIABLE_LISTS = [
  ...["worker", "ctx_worker", "gen_worker", "server", "client"].map((whose) => `environment.${whose}_env_var`),
  "benchmark.env_var",
  "accuracy.env_var",
];
const DRAFT_MODELS = ["ctx", "gen"].flatMap((side) =>
  ["speculative_model", "speculative_model_dir"].map((name) => `worker_config.${side}.speculative_config.${name}`),
);
const MOUNTED = ["WORK_DIR", "MODEL_DIR", "LLM_MODELS_ROOT", "DATASET_DIR", "REPO_DIR", "HF_HOME_DIR"];

/**
 * The config with what the variables and the site file say written into it, so that it stands alone.
 * `--set` wins, then a variable, then the file's own value, then the site's.
 */
export function fill(written: Mapping, options: LoadOptions): Mapping {
  const filler = new Filler(written);
  const { env, site } = options;
  const folder = (...names: string[]) => names.map((name) => env[name] && resolve(env[name])).find(Boolean);
  const under = (root: string | undefined, path: string | undefined) =>
    root && path ? resolve(root, path) : undefined;

  for (const key of VARIABLE_LISTS) filler.splitVariables(key);
  filler.set("slurm.partition", env.SLURM_PARTITION, site.default_partition);
  filler.set("slurm.account", env.SLURM_ACCOUNT, site.default_account);
  filler.set("environment.container_image", env.CONTAINER_IMAGE, site.containers?.trtllm && "trtllm");
  filler.set("benchmark.sa_bench_dir", folder("SA_BENCH_DIR"));
  filler.set("metadata.gpu_type", options.gpuType ?? env.GPU_TYPE, site.default_gpu_type);

  const models = folder("MODEL_DIR", "LLM_MODELS_ROOT");
  const names = ["metadata.model_dir_name", "metadata.model_name"].map((key) => filler.value(key));
  const alias = names.find((name) => name && Object.hasOwn(site.model_paths ?? {}, name));
  const [inModels, inSite] = [under(models, names[0]), alias && site.model_paths?.[alias]];
  // The successor finds a model's folder in a table of its own, so `model_dir_name` may name none.
  const isElsewhere = inSite && inModels && filler.value("benchmark.rules") === "perf_sanity" && !existsSync(inModels);
  filler.set("environment.model_path", isElsewhere ? undefined : inModels, inSite);

  for (const key of DRAFT_MODELS) {
    // A name that is no folder there may be one on the Hugging Face hub.
    const draft = under(models, filler.value(key));
    if (draft && existsSync(draft)) filler.set(key, draft);
  }

  const own = filler.value("benchmark.dataset_file") ?? filler.value("environment.dataset_file");
  const dataset = filler.value("metadata.dataset_file") ?? (own && !isAbsolute(own) ? own : undefined);
  filler.set("benchmark.dataset_file", under(folder("DATASET_DIR", "LLM_MODELS_ROOT"), dataset));

  fillInstall(filler, env);
  const repository = folder("REPO_DIR", "LLM_ROOT") ?? filler.value("environment.trtllm_repo");
  filler.anchor((key) => key === "custom_config" || key === "load_balancer", "<repo_path>");
  filler.replace("<repo_path>", repository);
  filler.replace("<hf_home_path>", folder("HF_HOME_DIR", "HF_HOME"));
  if (filler.value("accuracy.env_var.HF_HOME")) filler.set("accuracy.env_var.HF_HOME", folder("HF_HOME_DIR"));

  // A task's file spells the models' folder as this name, and gets the values of lm_eval's variables.
  if (hasTaskFile(written)) {
    filler.set("accuracy.env_var.LLM_MODELS_ROOT", undefined, folder("LLM_MODELS_ROOT", "MODEL_DIR"));
  }

  const wheel = filler.value("environment.trtllm_wheel_path");
  const folders = [...MOUNTED.map((name) => folder(name)), repository, wheel && dirname(wheel)];
  const mounts = [...new Set(folders)].flatMap((path) => (path ? `${path}:${path}` : []));
  if (filler.value("metadata.model_name")?.includes("kimi-k2")) mounts.push("tmpfs:/dev/shm:size=640G");
  // A file's own mounts are for its own paths, and go with them.
  filler.set("environment.container_mount", models && mounts.join(","), mounts.join(","));
  return filler.finish();
}

function hasTaskFile(config: Mapping): boolean {
  const tasks = treeAt(config, ["accuracy", "tasks"]);
  const places = [config.entries.get("accuracy"), ...(tasks?.kind === "map" ? tasks.entries.values() : [])];
  return places.some((place) => place && treeAt(place, ["extra_kwargs", "custom_config"]));
}

function fillInstall(filler: Filler, { INSTALL_MODE, TRTLLM_WHEEL_PATH, REPO_DIR }: NodeJS.ProcessEnv): void {
  const mode = INSTALL_MODE?.trim().toLowerCase() || undefined;
  if (mode && !["none", "wheel", "source"].includes(mode)) {
    throw new ConfigError({ message: `INSTALL_MODE: expected none, wheel or source; got ${INSTALL_MODE}` });
  }
  const sources = [
    ["wheel", "environment.trtllm_wheel_path", TRTLLM_WHEEL_PATH, "<trtllm_wheel_path>"],
    ["source", "environment.trtllm_repo", REPO_DIR, "<repo_path>"],
  ] as const;
  for (const [kind, key, path, placeholder] of sources) {
    if (mode === kind) filler.set(key, path && resolve(path), placeholder);
    else if (mode || !filler.value(key)) filler.clear(key);
  }
}

class Filler {
  #tree: Mapping;
  readonly #isStored: boolean;

  constructor(tree: Mapping) {
    this.#tree = tree;
    this.#isStored = textOf(treeAt(tree, ["metadata", "filled"])) === "true";
  }

  /** Undefined if it is empty or a placeholder. */
  value(key: string): string | undefined {
    const text = textOf(this.#at(key));
    return text && !PLACEHOLDER.test(text) ? text : undefined;
  }

  set(key: string, variable: string | undefined, fallback?: string): void {
    const own = this.value(key);
    const isOpen = !this.#isStored || PLACEHOLDER.test(textOf(this.#at(key)) ?? "");
    const value = variable || own || fallback;
    if (isOpen && !this.#isFromFlag(key) && value && value !== own) this.#put(key, value);
  }

  clear(key: string): void {
    if (!this.#isStored && !this.#isFromFlag(key) && this.#at(key)) this.#put(key, "");
  }

  replace(placeholder: string, value: string | undefined): void {
    if (value) this.#rewrite((text) => text.replaceAll(placeholder, () => value));
  }

  /** Puts `root` before the relative paths under such keys. */
  anchor(isPathKey: (key: string) => boolean, root: string): void {
    this.#rewrite((text, key) => (isPathKey(key) && /^[^/<]/.test(text) ? join(root, text) : text));
  }

  /** As a map, a secret among them is kept out of the stored config, and `--set` can reach each. */
  splitVariables(key: string): void {
    const tree = this.#at(key);
    if (tree?.kind !== "scalar" || isNull(tree)) return;
    const words: string[] = (textOf(tree) ?? "").match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
    const entries = words.map((word): [string, Tree] => {
      const [, name, value = ""] = /^([A-Za-z_]\w*)=(.*)$/s.exec(word) ?? [];
      if (name) return [name, { kind: "scalar", value: value.replace(/^(["'])(.*)\1$/s, "$2"), origin: tree.origin }];
      const message = `expected NAME=VALUE pairs, but word ${words.indexOf(word) + 1} is not one`;
      throw new ConfigError(problemAt(this.#tree, key.split("."), message));
    });
    const value: Tree = { kind: "map", entries: new Map(entries), origin: tree.origin };
    this.#tree = applyEdit(this.#tree, { path: key.split("."), value });
  }

  finish(): Mapping {
    this.#put("metadata.filled", true);
    return this.#tree;
  }

  #at(key: string): Tree | undefined {
    return treeAt(this.#tree, key.split("."));
  }

  #isFromFlag(key: string): boolean {
    return "flag" in (this.#at(key)?.origin ?? {});
  }

  #put(key: string, value: string | boolean): void {
    const path = key.split(".");
    const section = this.#at(path[0] ?? "");
    // The check refuses it, with its line.
    if (section && !isNull(section) && section.kind !== "map") return;
    const { origin } = this.#at(key) ?? section ?? this.#tree;
    this.#tree = applyEdit(this.#tree, { path, value: { kind: "scalar", value, origin } });
  }

  #rewrite(change: (text: string, key: string) => string): void {
    const visit = (tree: Tree, key: string | number): Tree => {
      if (tree.kind !== "scalar") return mapChildren(tree, visit);
      const value = typeof tree.value === "string" ? change(tree.value, String(key)) : tree.value;
      return value === tree.value ? tree : { kind: "scalar", value, origin: tree.origin };
    };
    this.#tree = visit(this.#tree, "") as Mapping;
  }
}
