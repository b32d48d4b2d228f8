import { ENGINE_KEYS } from "../../config/catalogue/engine.ts";
import { RECIPE, type Recipe } from "../../config/catalogue/recipe.ts";
import { type Field, keysOf } from "../../config/fields.ts";
import { placeAt } from "../../config/findings.ts";
import { type Mapping, type Path, parsePath, problemAt, treeAt } from "../../config/tree.ts";
import type { Problem } from "../../model/problem.ts";

/** The keys of schema 1 that schema 2 only spells differently. */
const RENAMED = keysOf(RECIPE as Field).flatMap(([old, { schema2 }]) =>
  schema2 && /^[\w.]+$/.test(schema2) ? [{ from: old.split("."), to: schema2.split(".") }] : [],
);

/** Where else a key that the planner asks about may stand. */
const EQUIVALENT = [
  ["engine", "backend"],
  ["engine.type", "engine"],
  ["roles", "resources"],
  ["roles.prefill", "resources.prefill_nodes"],
  ["roles.decode", "resources.decode_nodes"],
  ["roles.agg", "resources.agg_nodes"],
  ["profiling.agg", "profiling.aggregated"],
  ["frontend.placement.node", "frontend.dedicated_node"],
  ["benchmark.placement.node", "benchmark.client_dedicated_node"],
  ["services", "backend.mooncake_kv_store"],
  ["services", "infra"],
].map(([to = "", from = ""]) => ({ from: from.split("."), to: to.split(".") }));

type Data = Record<string, unknown>;

/** Moves the keys of schema 1 to where schema 2 has them. `infra` and `mooncake_kv_store` stay where they are. */
export function respell(recipe: Recipe, tree: Mapping): Problem[] {
  const errors: Problem[] = [];
  if (typeof recipe.engine === "string") recipe.engine = { type: recipe.engine };
  const { backend, frontend, benchmark } = recipe;
  const engine = recipe.engine?.type ?? backend?.type ?? "sglang";
  if (backend?.kv_events_config === true) backend.kv_events_config = { prefill: true, decode: true };
  for (const other of Object.keys(ENGINE_KEYS).filter((name) => name !== engine)) {
    const key = `${other}_config`;
    if (!backend || !(key in backend)) continue;
    errors.push(problemAt(tree, ["backend", key], `is for ${other}, but the engine is ${engine}`));
    delete (backend as Data)[key];
  }

  const put = (to: string[], value: unknown, from: string[]) => {
    const parent = to
      .slice(0, -1)
      .reduce((data, key) => Object.assign(data, { [key]: data[key] ?? {} })[key] as Data, recipe as Data);
    const key = to.at(-1) ?? "";
    if (parent[key] === undefined || parent[key] === value) parent[key] = value;
    else errors.push(problemAt(tree, from, `${to.join(".")} is the same setting in schema 2. Give only one of them`));
  };
  if (frontend?.dedicated_node && frontend.orchestrator_placement === "head")
    frontend.orchestrator_placement = undefined;
  if (benchmark?.client_dedicated_node && benchmark.client_placement === "head") benchmark.client_placement = undefined;
  for (const { from, to } of RENAMED) {
    const value = from.reduce((data: unknown, key) => (data as Data | undefined)?.[key], recipe);
    if (value !== undefined) put(to, value, from);
  }
  for (const [section, key] of [
    ["frontend", "dedicated_node"],
    ["benchmark", "client_dedicated_node"],
  ] as const) {
    const settings = recipe[section];
    if (!settings || !(settings as Data)[key]) continue;
    const node = settings.placement?.node ?? "dedicated";
    if (node !== "dedicated")
      errors.push(problemAt(tree, [section, key], `the node would stand idle: the ${section} is placed on ${node}`));
    settings.placement = { node: "dedicated" };
  }
  return errors;
}

/** A key of schema 2 as this file spells it, or would. */
function spell(tree: Mapping, key: string): Path {
  const path: (string | number)[] = [];
  for (const step of parsePath(key) ?? [key]) {
    path.push(treeAt(tree, path)?.kind === "list" && /^\d+$/.test(String(step)) ? Number(step) : step);
  }
  if (treeAt(tree, path)) return path;
  const others = (table: typeof RENAMED) =>
    table
      .filter(({ to }) => to.every((step, depth) => step === path[depth]))
      .map(({ from, to }) => ({ from, whole: [...from, ...path.slice(to.length)] }));
  const written = [...others(RENAMED), ...others(EQUIVALENT)].find(({ whole }) => treeAt(tree, whole));
  if (written) return written.whole;
  if (tree.entries.has("roles") || tree.entries.has("engine") || treeAt(tree, ["schema"])) return path;
  const nearest = others(RENAMED);
  return (nearest.find(({ from }) => treeAt(tree, from.slice(0, 2))) ?? nearest[0])?.whole ?? path;
}

export function locate(tree: Mapping, key: string): Omit<Problem, "message"> {
  return placeAt(tree, spell(tree, key));
}
