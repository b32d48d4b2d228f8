import { type Field, fieldAt } from "../../config/fields.ts";
import { intendedKey } from "../../config/suggest.ts";
import { filterEntries, type Mapping, mapChildren, type Path, problemAt, type Tree } from "../../config/tree.ts";
import type { Problem } from "../../model/problem.ts";
import { CONFIG } from "./catalogue.ts";

/** A mistake in these could leave a test without its limits. */
const STRICT = /^(thresholds|resilience|test|metadata\.accuracy)\b/;

/**
 * The config without the keys that nothing reads, and a warning for each. TensorRT-LLM's harness never checked its
 * keys, so its files have many. A key that comes from a flag, or may be meant as a limit, stays and is refused.
 */
export function withoutUnknownKeys(root: Mapping): { tree: Mapping; warnings: Problem[] } {
  const warnings: Problem[] = [];
  const isKept = (path: Path, value: Tree): boolean => {
    if (fieldAt(CONFIG as Field, path) || "flag" in value.origin || STRICT.test(path.join("."))) return true;
    const meant = intendedKey(CONFIG as Field, path);
    if (meant && STRICT.test(meant)) return true;
    warnings.push(problemAt(root, path, `has no effect: unknown key.${meant ? ` Did you mean ${meant}?` : ""}`));
    return false;
  };
  const prune = (tree: Tree, path: Path): Tree => {
    const field = fieldAt(CONFIG as Field, path);
    if (tree.kind !== "map" || !field?.properties) return tree;
    const known = filterEntries(tree, (key, value) => isKept([...path, key], value));
    return mapChildren(known, (child, key) => prune(child, [...path, key]));
  };
  return { tree: prune(root, []) as Mapping, warnings };
}
