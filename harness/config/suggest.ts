import { nearest } from "../support/nearest.ts";
import { type Field, fieldAt, formsOf, keysOf } from "./fields.ts";
import { formatPath, type Path } from "./tree.ts";

/** The valid key that an unknown one most likely stands for: a misspelling, the section of its `children`, or a key of another. */
export function intendedKey(root: Field, path: Path, children: string[] = []): string | undefined {
  const parent = path.slice(0, -1);
  const name = String(path.at(-1)).replaceAll("-", "_");
  const siblings = formsOf(fieldAt(root, parent) ?? {}).flatMap((form) => Object.keys(form.properties ?? {}));
  const sibling = nearest(name, siblings);
  const beside = sibling === undefined ? undefined : formatPath([...parent, sibling]);
  if (sibling !== undefined && Math.abs(sibling.length - name.length) <= 1 && name.length > 3) return beside;

  const section = beside === undefined ? sectionWith(keysOf(root), children) : undefined;
  if (section) return section;

  const keys = keysOf(root).map(([key]) => ({ key, last: key.slice(key.lastIndexOf(".") + 1) }));
  const names = keys.map(({ last }) => last);
  const wanted = names.includes(name) ? name : beside ? undefined : nearest(name, names);
  const distance = (key: string) => key.split(".").filter((step) => !path.includes(step)).length;
  const elsewhere = keys.filter(({ last }) => last === wanted).map(({ key }) => key);
  return elsewhere.sort((a, b) => distance(a) - distance(b))[0] ?? beside;
}

/** The one section that has all these keys. `kubernetes` repeats those of tau's own sections, which come first. */
function sectionWith(sections: [key: string, field: Field][], names: string[]): string | undefined {
  const [first, ...others] = sections
    .filter(([, { properties }]) => properties && names.every((name) => Object.hasOwn(properties, name)))
    .map(([key]) => key);
  return names.length > 0 && others.every((key) => key === "kubernetes") ? first : undefined;
}
