import { OWN_KEYS } from "../../config/catalogue/recipe.ts";
import type { Edit } from "../../config/edits.ts";
import { mergeConfigs } from "../../config/merge.ts";
import { ConfigError } from "../../config/problems.ts";
import { filterEntries, isNull, type Mapping, problemAt, textOf, treeAt, withEntry } from "../../config/tree.ts";
import { asLabel, deriveVariant, limitCases, type Variant } from "../../config/variant.ts";
import type { Problem } from "../../model/problem.ts";
import { nearest } from "../../support/nearest.ts";
import { zipRows } from "./zip.ts";

const OVERRIDE = /^(zip_)?override_/;
const BESIDE_BASE = ["schema", ...Object.keys(OWN_KEYS)];

/** A file's variants, over what it extends: the file itself if it is plain, else its overrides and then its zip rows. */
export function expandOverrides(
  file: Mapping,
  beneath: Variant | undefined,
  edits: Edit[],
  warnings: Problem[],
): Variant[] {
  const parent = beneath ?? { tree: { ...file, entries: new Map() }, label: "", names: [] };
  const keys = [...file.entries.keys()].filter((key) => OVERRIDE.test(key)).sort();
  // What a file extends can stand in for `base`, with the file's other keys over it.
  const plain = filterEntries(file, (key) => key !== "lock" && !OVERRIDE.test(key));
  const hasBase = file.entries.has("base");
  if (!hasBase && !beneath && keys[0]) throw new ConfigError(problemAt(file, [keys[0]], "needs a `base` beside it"));
  const base = mergeRecipes(parent.tree, hasBase ? baseOf(plain, warnings) : plain, true);
  if (keys.length === 0) return [deriveVariant(parent, base, "", hasBase ? ["base"] : [])];

  const baseName = textOf(treeAt(base, ["name"]));
  const variantOf = (over: Mapping, suffix: string, ownName: boolean, label: string, names: string[]) => {
    const merged = mergeRecipes(base, over, false);
    const name = { kind: "scalar", value: `${baseName}_${suffix}`, origin: over.origin } as const;
    const named = ownName || baseName === undefined ? merged : withEntry(merged, "name", name);
    return deriveVariant(parent, named, asLabel(label), names);
  };

  const variants: Variant[] = [{ ...deriveVariant(parent, base, "base"), onRequest: "base" }];
  const taken = new Set(["base", ...keys]);
  for (const key of keys) {
    const over = mapAt(file, key);
    const suffix = key.replace(OVERRIDE, "");
    if (key.startsWith("override_")) variants.push(variantOf(over, suffix, over.entries.has("name"), key, [key]));
    else {
      const rows = zipRows(over, key, edits);
      limitCases(variants.length - 1 + rows.length, over.origin, key);
      const named = treeAt(over, ["name"])?.kind === "list";
      for (const [index, row] of rows.entries()) {
        const name = named ? asLabel(textOf(treeAt(row, ["name"])) ?? "") : "";
        const label = name && !taken.has(name) ? name : `${key}_${index}`;
        taken.add(label);
        variants.push(variantOf(row, `${suffix}_${index}`, named, label, [key, `${key}[${index}]`, `${key}_${index}`]));
      }
    }
  }
  limitCases(variants.length - 1, file.origin);
  return variants;
}

/** `base`, with the keys that may stand beside it. */
function baseOf(file: Mapping, warnings: Problem[]): Mapping {
  const errors: Problem[] = [];
  for (const key of file.entries.keys()) {
    if (key === "base" || BESIDE_BASE.includes(key)) continue;
    // srtctl ignores these, but a mistyped `thresholds` must not leave a test without limits.
    const meant = nearest(key, [...BESIDE_BASE, "extends"]);
    if (meant) errors.push(problemAt(file, [key], `unknown key. Did you mean ${meant}?`));
    else warnings.push(problemAt(file, [key], "has no effect beside `base`: move it inside, or name it override_…"));
  }
  if (errors.length > 0) throw new ConfigError(...errors);
  const base = withEntry(mapAt(file, "base"), "lock", undefined);
  const beside = filterEntries(
    file,
    (key) => BESIDE_BASE.includes(key) && !(key === "schema" && base.entries.has(key)),
  );
  return { ...mergeConfigs(base, beside, true), origin: base.origin };
}

function mapAt(file: Mapping, key: string): Mapping {
  const value = file.entries.get(key) ?? file;
  if (value.kind === "map") return value;
  if (isNull(value)) return { kind: "map", entries: new Map(), origin: value.origin };
  throw new ConfigError(problemAt(file, [key], "expected a map of keys"));
}

/** A map of settings over `engine: T` keeps the type. */
export function mergeRecipes(base: Mapping, over: Mapping, keepNulls: boolean): Mapping {
  const addsSettings = treeAt(over, ["engine"])?.kind === "map";
  return mergeConfigs(addsSettings ? withEngineAsMap(base) : base, over, keepNulls);
}

/** `engine: T` as `engine: {type: T}`. */
export function withEngineAsMap(tree: Mapping): Mapping {
  const engine = tree.entries.get("engine");
  if (engine?.kind !== "scalar" || isNull(engine)) return tree;
  return withEntry(tree, "engine", { kind: "map", entries: new Map([["type", engine]]), origin: engine.origin });
}
