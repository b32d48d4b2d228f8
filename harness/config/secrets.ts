import { type ConfigMap, type ConfigValue, isConfigMap } from "../model/config-value.ts";
import type { Env } from "../model/job.ts";
import { isSecret, isSecretOption } from "../support/secrets.ts";
import { mapChildren, type Tree, textOf } from "./tree.ts";

/** Takes the secrets out of a config's maps, and leaves references to them. */
export class SecretKeeper {
  /** By the names that the references use. A secret written as `$NAME` is the submitter's, and is not here. */
  readonly values: Record<string, string> = {};

  env(variables: Record<string, string>): Env {
    const entries = Object.entries(variables).map(([name, value]) => [
      name,
      isSecret(name, value) ? { ref: "secret", name: this.#keep(name, value) } : value,
    ]);
    return Object.fromEntries(entries);
  }

  options(map: ConfigMap): ConfigMap {
    return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, this.#option(key, value)]));
  }

  #option(key: string, value: ConfigValue): ConfigValue {
    if (typeof value === "string") return isSecretOption(key, value) ? { $secret: this.#keep(key, value) } : value;
    if (Array.isArray(value)) return value.map((item) => this.#option(key, item));
    return isConfigMap(value) ? this.options(value) : value;
  }

  #keep(key: string, value: string): string {
    const named = variableNamedBy(value);
    if (named) return named;
    const stem = `DISAGG_SECRET_${asVariable(key).toUpperCase()}`;
    let name = stem;
    for (let copy = 2; (this.values[name] ?? value) !== value; copy++) name = `${stem}_${copy}`;
    this.values[name] = value;
    return name;
  }
}

/** They hold paths and the names of Kubernetes objects, however their keys read: `/etc/passwd`, `HF_TOKEN: hub:token`. */
const ONLY_NAMES = new Set(["env_secret", "image_pull_secrets", "container_mounts", "mount_types"]);

/** The same config with each secret written as `$NAME`. */
export function redact(tree: Tree, key = "", inEnvironment = false): Tree {
  if (tree.kind !== "scalar" && ONLY_NAMES.has(key)) return tree;
  if (tree.kind === "list") return mapChildren(tree, (item) => redact(item, key));
  if (tree.kind === "map") return mapChildren(tree, (child, name) => redact(child, String(name), isEnvironment(key)));
  const text = textOf(tree) ?? "";
  const secret = inEnvironment ? isSecret(key, text) : mayBeSecret(tree.value) && isSecretOption(key, text);
  if (!secret || variableNamedBy(text)) return tree;
  const name = inEnvironment ? asVariable(key) : asVariable(key).toUpperCase();
  return { kind: "scalar", value: `$${name}`, origin: tree.origin };
}

/** An option's number is a setting, but a long run of digits is a key that YAML took for a number. */
function mayBeSecret(value: unknown): boolean {
  return typeof value === "string" || (typeof value === "number" && value >= 10_000_000);
}

function isEnvironment(key: string): boolean {
  return /^env$|environment$|env_vars?$/.test(key);
}

export function variableNamedBy(value: string): string | undefined {
  const [, bare, braced] = /^\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})$/.exec(value) ?? [];
  return bare ?? braced;
}

function asVariable(key: string): string {
  return key.replace(/\W/g, "_");
}
