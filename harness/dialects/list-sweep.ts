import { posix } from "node:path";
import { applyEdit } from "../config/edits.ts";
import { ConfigError } from "../config/problems.ts";
import { formatPath, type List, type Path, problemAt, type Tree, textOf, treeAt } from "../config/tree.ts";
import { asLabel, deriveVariant, limitCases, type Variant } from "../config/variant.ts";
import { isSecret } from "../support/secrets.ts";

/** A variant for each combination of the lists at these paths. The last changes fastest. */
export function sweepLists(variant: Variant, paths: Path[]): Variant[] {
  return paths.reduce(
    (variants, path) => {
      const list = treeAt(variant.tree, path);
      if (list?.kind !== "list") return variants;
      limitCases(variants.length * list.items.length, list.origin, formatPath(path));
      const labels = labelsOf(list, path, (message) => new ConfigError(problemAt(variant.tree, path, message)));
      return variants.flatMap((each) =>
        labels.map((label, index) =>
          deriveVariant(each, applyEdit(each.tree, { path, value: list.items[index] as Tree }), label),
        ),
      );
    },
    [variant],
  );
}

/** Made of the values, so that editing a list renames no other variant. A file goes by its name, where that is enough. */
function labelsOf(list: List, path: Path, refuse: (message: string) => Error): string[] {
  const key = String(path.at(-1));
  const values = list.items.flatMap((item) => textOf(item) ?? []);
  if (values.length === 0 || values.length < list.items.length) throw refuse("a sweep needs one plain value or more");
  if (values.some((value) => isSecret(key, value))) throw refuse("a secret cannot be swept: it would show in the ID");
  const short = values.map((value) => (value.includes("/") ? posix.parse(value).name : value));
  const distinct = [short, values].map((each) => each.map(asLabel)).find((each) => new Set(each).size === each.length);
  if (!distinct) throw refuse("two of its values would give the same ID");
  return distinct.map((value) => `${asLabel(key)}=${value}`);
}
