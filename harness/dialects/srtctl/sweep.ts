import { createHash } from "node:crypto";
import { benchmark } from "../../config/catalogue/benchmark.ts";
import { applyEdit } from "../../config/edits.ts";
import { ConfigError } from "../../config/problems.ts";
import {
  filterEntries,
  formatPath,
  isNull,
  type List,
  type Mapping,
  mapChildren,
  type Path,
  plainData,
  problemAt,
  problemFrom,
  type Tree,
  textOf,
  treeAt,
  without,
} from "../../config/tree.ts";
import { asLabel, deriveVariant, limitCases, type Variant } from "../../config/variant.ts";
import type { Problem } from "../../model/problem.ts";
import { commonLength, itemOf } from "./zip.ts";

interface Parameter {
  name: string;
  key: string;
  list: List;
}

interface Sweep {
  parameters: Parameter[];
  zipped: boolean;
  size: number;
}

/** A variant for each point of each `sweep` and `benchmark.sweep`. */
export function expandSweeps(variants: Variant[], warnings: Problem[]): Variant[] {
  return [["sweep"], ["benchmark", "sweep"]].reduce((current, path) => {
    const sweeps = current.map(({ tree }) => readSweep(tree, path));
    const swept = current.find((_, index) => sweeps[index]);
    const total = sweeps.reduce((sum, sweep) => sum + (sweep?.size ?? 1), 0);
    if (swept) limitCases(total, (treeAt(swept.tree, path) ?? swept.tree).origin, formatPath(path));
    return current.flatMap((variant, index) => {
      const bare = { ...variant, tree: without(variant.tree, path) };
      const sweep = sweeps[index];
      return sweep ? pointsOf(bare, sweep, path.length > 1, warnings) : [bare];
    });
  }, variants);
}

function readSweep(tree: Mapping, path: Path): Sweep | undefined {
  const sweep = treeAt(tree, path);
  if (!sweep || isNull(sweep)) return undefined;
  if (sweep.kind !== "map")
    throw new ConfigError(problemAt(tree, path, "expected a map from names to lists of values"));
  const nested = sweep.entries.get("parameters");
  const written = textOf(sweep.entries.get("mode"))?.toLowerCase();
  // A bare top-level sweep is srtctl's product. Its documented form, with `parameters`, zips by default.
  const mode = written ?? (nested?.kind === "map" || path.length > 1 ? "zip" : "grid");
  if (mode !== "zip" && mode !== "grid")
    throw new ConfigError(problemAt(tree, [...path, "mode"], "expected zip or grid"));
  const flat = filterEntries(
    sweep,
    (key, value) => !(key === "mode" && written) && !(value === nested && value.kind === "map"),
  );
  const parameters = [
    ...parametersOf(flat, path),
    ...(nested?.kind === "map" ? parametersOf(nested, [...path, "parameters"]) : []),
  ];
  if (parameters.length === 0) return undefined;
  const empty = parameters.find(({ list }) => list.items.length === 0);
  if (empty) throw new ConfigError(problemFrom(empty.list.origin, empty.key, "has no values, so nothing would run"));
  const size =
    mode === "zip" ? commonLength(parameters) : parameters.reduce((all, { list }) => all * list.items.length, 1);
  return { parameters, zipped: mode === "zip", size };
}

function parametersOf(map: Mapping, path: Path): Parameter[] {
  return [...map.entries].map(([name, value]) => {
    const key = formatPath([...path, name]);
    if (value.kind === "list") return { name, key, list: value };
    if (value.kind === "map" || isNull(value))
      throw new ConfigError(problemFrom(value.origin, key, "expected a list of values"));
    return { name, key, list: { kind: "list", items: [value], origin: value.origin } };
  });
}

function pointsOf(variant: Variant, sweep: Sweep, setsBenchmark: boolean, warnings: Problem[]): Variant[] {
  const used = new Set<string>();
  const labels = new Set<string>();
  const name = textOf(treeAt(variant.tree, ["name"]));
  const points = Array.from({ length: sweep.size }, (_, index) => {
    const values = valuesAt(sweep, index);
    let tree = fill(variant.tree, values, used) as Mapping;
    for (const [key, value] of values) {
      const setByFlag = "flag" in (treeAt(tree, ["benchmark", key])?.origin ?? {});
      if (!setsBenchmark || !Object.hasOwn(benchmark.properties, key) || setByFlag) continue;
      tree = applyEdit(tree, { path: ["benchmark", key], value });
      used.add(key);
    }
    const label = labelOf(values);
    if (labels.has(label)) {
      throw new ConfigError(
        problemFrom(sweep.parameters[0]?.list.origin ?? tree.origin, "sweep", `${label} comes twice`),
      );
    }
    labels.add(label);
    if (name !== undefined) {
      const value = `${textOf(treeAt(tree, ["name"]))}_${label}`;
      tree = applyEdit(tree, { path: ["name"], value: { kind: "scalar", value, origin: tree.origin } });
    }
    return deriveVariant(variant, tree, label);
  });
  for (const { name, key, list } of sweep.parameters) {
    if (!used.has(name)) warnings.push(problemFrom(list.origin, key, `has no effect: no value holds {${name}}`));
  }
  return points;
}

/** In a grid, the last parameter changes fastest. */
function valuesAt({ parameters, zipped, size }: Sweep, index: number): Map<string, Tree> {
  let stride = size;
  return new Map(
    parameters.map(({ name, list }) => {
      stride /= list.items.length;
      return [name, itemOf(list, zipped ? index : Math.floor(index / stride) % list.items.length)];
    }),
  );
}

/** Made of the values alone, so that editing a list renames no other point. */
function labelOf(values: Map<string, Tree>): string {
  const text = [...values].map(([name, value]) => `${name}${asText(value, "x")}`).join("_");
  const label = asLabel(text);
  if (label === text && label.length <= 100) return label;
  return `${label.slice(0, 100)}-${createHash("sha256").update(text).digest("hex").slice(0, 6)}`;
}

function asText(value: Tree, separator: string): string {
  if (value.kind === "list") return value.items.map((item) => asText(item, separator)).join(separator);
  return textOf(value) ?? JSON.stringify(plainData(value));
}

/** A placeholder that is a whole value takes the parameter's type; one inside text becomes text. */
function fill(tree: Tree, values: Map<string, Tree>, used: Set<string>): Tree {
  const take = (name: string) => {
    used.add(name);
    return values.get(name);
  };
  if (tree.kind === "map" && tree.entries.size === 1) {
    // Without quotes, YAML reads {name} as a map.
    for (const [name, child] of tree.entries) if (isNull(child) && values.has(name)) return take(name) ?? tree;
  }
  if (tree.kind !== "scalar") return mapChildren(tree, (child) => fill(child, values, used));
  if (typeof tree.value !== "string" || !tree.value.includes("{")) return tree;
  const whole = /^\{[^{}]+\}$/.test(tree.value) ? take(tree.value.slice(1, -1)) : undefined;
  if (whole) return whole;
  const value = tree.value.replace(/\{([^{}]+)\}/g, (placeholder, name: string) => {
    const found = take(name);
    return found ? asText(found, ",") : placeholder;
  });
  return { kind: "scalar", value, origin: tree.origin };
}
