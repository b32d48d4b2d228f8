import { UsageError } from "../support/errors.ts";
import { ConfigError } from "./problems.ts";
import {
  formatPath,
  isNull,
  type Mapping,
  type Origin,
  type Path,
  parsePath,
  problemFrom,
  type Tree,
  withEntry,
  without,
} from "./tree.ts";
import { parseYaml } from "./yaml.ts";

/** A `--set`, or without a value an `--unset`. */
export interface Edit {
  path: Path;
  value?: Tree;
}

/** All sets come before all unsets. Throws a UsageError for a malformed one. */
export function parseEdits(set: string[], unset: string[], file: string): Edit[] {
  const sets = set.map((argument): Edit => {
    const [, key, text] = /^((?:"[^"]*"|'[^']*'|[^="'])+)=(.*)$/s.exec(argument) ?? [];
    if (key === undefined || text === undefined)
      throw new UsageError("--set takes KEY=VALUE, such as benchmark.isl=1024");
    const path = pathFrom("--set", key);
    return { path, value: valueFrom(text, { file, flag: `--set ${formatPath(path)}` }) };
  });
  return [...sets, ...unset.map((key) => ({ path: pathFrom("--unset", key) }))];
}

function pathFrom(flag: string, key: string): Path {
  const path = parsePath(key.trim());
  if (!path) throw new UsageError(`${flag} ${key}: expected a key such as roles.decode.gpus or thresholds[0].min`);
  return path;
}

/** YAML, except that a map stays text, so that JSON can be passed to a flag; so does whatever is not YAML. */
function valueFrom(text: string, origin: Origin): Tree {
  const asText: Tree = { kind: "scalar", value: text, origin };
  try {
    const { tree } = parseYaml(text, origin.file, origin);
    if (tree.kind !== "scalar") return tree.kind === "list" ? tree : asText;
    // Nor is part of a command lost as a comment, or a line break folded.
    const whole = tree.value === null ? /^(null|~)$/i.test(text) : tree.plain === text.trim() || /^["']/.test(text);
    return whole ? tree : asText;
  } catch (error) {
    if (error instanceof ConfigError) return asText;
    throw error;
  }
}

export function applyEdit(tree: Mapping, { path, value }: Edit): Mapping {
  return value ? (set(tree, path, 0, value) as Mapping) : without(tree, path);
}

function set(tree: Tree | undefined, path: Path, depth: number, value: Tree): Tree {
  const step = path[depth];
  if (step === undefined) return value;
  const refuse = (reason: string) =>
    new ConfigError(problemFrom(value.origin, formatPath(path), `${formatPath(path.slice(0, depth))} ${reason}`));
  if (typeof step === "number") {
    if (tree?.kind !== "list") throw refuse("is not a list");
    if (!tree.items.at(step)) throw refuse(`has no item ${step}: it has ${tree.items.length}, counted from 0`);
    return { ...tree, items: tree.items.with(step, set(tree.items.at(step), path, depth + 1, value)) };
  }
  const map: Tree = tree && !isNull(tree) ? tree : { kind: "map", entries: new Map(), origin: value.origin };
  if (map.kind !== "map") throw refuse(map.kind === "list" ? "is a list: give an index, as in [0]" : "is not a map");
  return withEntry(map, step, set(map.entries.get(step), path, depth + 1, value));
}
