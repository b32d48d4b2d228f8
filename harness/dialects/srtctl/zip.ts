import { OWN_KEYS } from "../../config/catalogue/recipe.ts";
import type { Edit } from "../../config/edits.ts";
import { ConfigError } from "../../config/problems.ts";
import {
  formatPath,
  type List,
  type Mapping,
  mapChildren,
  type Path,
  problemFrom,
  type Tree,
} from "../../config/tree.ts";
import { limitCases } from "../../config/variant.ts";

/** The harness's own lists, which srtctl has never seen, are not columns. */
const NEVER_COLUMNS = new Set([...Object.keys(OWN_KEYS), "benchmark.results", "benchmark.patterns"]);

/** The rows of a `zip_override_` group, each an ordinary override. */
export function zipRows(group: Mapping, key: string, edits: Edit[]): Mapping[] {
  const columns = columnsOf(group, []);
  if (columns.length === 0) throw new ConfigError(problemFrom(group.origin, key, "has no list to make rows of"));
  const rows = commonLength(columns.map(({ path, list }) => ({ key: formatPath([key, ...path]), list })));
  limitCases(rows, group.origin, key);
  // An edit makes its column one value. Rows that then differ in nothing are one job.
  const edited = (path: Path) => edits.some((edit) => edit.path.every((step, depth) => step === path[depth]));
  const differ = columns.some(({ path, list }) => list.items.length > 1 && !edited(path));
  const lists = new Set<Tree>(columns.map(({ list }) => list));
  const slice = (tree: Tree, row: number): Tree =>
    tree.kind === "list"
      ? lists.has(tree)
        ? itemOf(tree, row)
        : tree
      : mapChildren(tree, (child) => slice(child, row));
  return Array.from({ length: differ ? rows : 1 }, (_, row) => slice(group, row) as Mapping);
}

function columnsOf(tree: Tree, path: Path): { path: Path; list: List }[] {
  if (tree.kind === "scalar" || NEVER_COLUMNS.has(formatPath(path))) return [];
  if (tree.kind === "list") return [{ path, list: tree }];
  return [...tree.entries].flatMap(([key, child]) => columnsOf(child, [...path, key]));
}

/** The length that the columns share. One of a single value repeats. */
export function commonLength(columns: { key: string; list: List }[]): number {
  const first = columns.find(({ list }) => list.items.length > 1);
  const length = first?.list.items.length ?? 1;
  const problems = columns.flatMap(({ key, list }) => {
    if (list.items.length === 0) return [problemFrom(list.origin, key, "an empty list gives no rows")];
    if (list.items.length === 1 || list.items.length === length) return [];
    const message = `has ${list.items.length} values, but ${first?.key} has ${length}. Columns have one length, or one value`;
    return [problemFrom(list.origin, key, message)];
  });
  if (problems.length > 0) throw new ConfigError(...problems);
  return length;
}

export function itemOf(column: List, row: number): Tree {
  return column.items[column.items.length === 1 ? 0 : row] ?? column;
}
