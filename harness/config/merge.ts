import { isNull, type Mapping, plainData, type Tree, treeAt, withEntry } from "./tree.ts";

/**
 * Maps merge, lists and scalars replace, and null deletes; but thresholds accumulate.
 * With `keepNulls`, a null that deletes nothing stays, as it would if its file stood alone.
 */
export function mergeConfigs(base: Mapping, over: Mapping, keepNulls = false): Mapping {
  const merged = mergeMaps(base, over, keepNulls);
  const [earlier, later] = [base.entries.get("thresholds"), over.entries.get("thresholds")];
  if (earlier?.kind !== "list" || later?.kind !== "list") return merged;
  const replaced = new Set(later.items.map(thresholdIdentity));
  const items = [...earlier.items.filter((item) => !replaced.has(thresholdIdentity(item))), ...later.items];
  return withEntry(merged, "thresholds", { ...later, items });
}

function mergeMaps(base: Mapping, over: Mapping, keepNulls: boolean): Mapping {
  const entries = new Map(base.entries);
  for (const [key, value] of over.entries) {
    const earlier = entries.get(key);
    if (isNull(value) && (!isNull(earlier) || !keepNulls)) entries.delete(key);
    else if (value.kind === "map" && earlier?.kind === "map") entries.set(key, mergeMaps(earlier, value, keepNulls));
    else entries.set(key, value);
  }
  return { ...over, entries };
}

/** Equal for two thresholds of which the later replaces the earlier. */
export function thresholdIdentity(threshold: Tree): string {
  const parts = ["metric", "at", "when", "best_within"].map((key) => treeAt(threshold, [key]));
  return JSON.stringify(parts.map((part) => (part && !isNull(part) ? canonical(plainData(part)) : [])));
}

function canonical(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return String(value);
  return Object.entries(value)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([key, child]) => [key, canonical(child)]);
}
