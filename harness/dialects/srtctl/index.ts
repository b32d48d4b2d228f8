import { RECIPE } from "../../config/catalogue/recipe.ts";
import { applyEdit, type Edit, parseEdits } from "../../config/edits.ts";
import { splitSelector, VariantLoader } from "../../config/extends.ts";
import { ConfigError, inOrder } from "../../config/problems.ts";
import type { Mapping } from "../../config/tree.ts";
import type { LoadedCase } from "../../model/case.ts";
import type { Problem } from "../../model/problem.ts";
import type { LoadOptions } from "../options.ts";
import { loadVariant } from "./case.ts";
import { expandOverrides, mergeRecipes, withEngineAsMap } from "./overrides.ts";
import { expandSweeps } from "./sweep.ts";

/** The cases of an srtctl recipe. Throws an InputError if it cannot be expanded. */
export function loadRecipes(file: string, baseId: string, options: LoadOptions): LoadedCase[] {
  const { path } = splitSelector(file);
  const edits = parseEdits(options.set, options.unset, path);
  const warnings: Problem[] = [];
  const loader = new VariantLoader({
    expand: (tree, beneath) => expandOverrides(tree, beneath, edits, warnings),
    merge: (base, over) => mergeRecipes(base, over, true),
    sweep: (variants) => expandSweeps(variants, warnings),
  });
  const variants = loader.load(file, (tree) => edits.reduce(edit, tree));

  if (!variants.some(({ tree }) => isRecipe(tree))) {
    const message = "not a config: it has none of a recipe's sections, such as engine, roles or benchmark";
    throw new ConfigError({ file: path, line: 1, message });
  }

  const seen = new Set<string>();
  return variants.map((variant) => {
    const id = variant.label ? `${baseId}:${variant.label}` : baseId;
    if (seen.has(id)) throw new ConfigError({ file: path, message: `two variants have the ID ${id}` });
    seen.add(id);
    const loaded = loadVariant(variant, { id, file, files: loader.files, variantNames: loader.names, options });
    return { ...loaded, warnings: inOrder([...loader.warnings, ...warnings, ...loaded.warnings]) };
  });
}

function isRecipe(tree: Mapping): boolean {
  return [...tree.entries.keys()].some((key) => Object.hasOwn(RECIPE.properties, key));
}

function edit(tree: Mapping, change: Edit): Mapping {
  return applyEdit(change.path[0] === "engine" && change.path.length > 1 ? withEngineAsMap(tree) : tree, change);
}
