import type { Location, Problem } from "../model/problem.ts";

/** Where a value was written: in a file (at its key, if it has one), or by a flag such as `--set a.b`. */
export type Origin = Location | { file: string; flag: string };

export interface Scalar {
  kind: "scalar";
  value: string | number | boolean | null;
  /** As written, if it had no quotes: `1.0` and `yes` mean different things to different keys. */
  plain?: string;
  origin: Origin;
}

export interface List {
  kind: "list";
  items: Tree[];
  origin: Origin;
}

export interface Mapping {
  kind: "map";
  entries: ReadonlyMap<string, Tree>;
  origin: Origin;
}

/** A YAML value that remembers where each part came from. Never changed in place, so parts are freely shared. */
export type Tree = Scalar | List | Mapping;

export type Path = readonly (string | number)[];

export function isNull(tree: Tree | undefined): boolean {
  return tree === undefined || (tree.kind === "scalar" && tree.value === null);
}

function childOf(tree: Tree | undefined, step: string | number): Tree | undefined {
  if (tree?.kind === "map") return tree.entries.get(String(step));
  return tree?.kind === "list" && typeof step === "number" ? tree.items.at(step) : undefined;
}

export function treeAt(tree: Tree | undefined, path: Path): Tree | undefined {
  return path.reduce(childOf, tree);
}

/** A scalar as its author spelt it. */
export function textOf(tree: Tree | undefined): string | undefined {
  return tree?.kind === "scalar" && tree.value !== null ? (tree.plain ?? String(tree.value)) : undefined;
}

export function plainData(tree: Tree): unknown {
  if (tree.kind === "scalar") return tree.value;
  if (tree.kind === "list") return tree.items.map(plainData);
  return Object.fromEntries([...tree.entries].map(([key, child]) => [key, plainData(child)]));
}

/** A copy with one key set, or removed if there is no value. */
export function withEntry(map: Mapping, key: string, value: Tree | undefined): Mapping {
  const entries = new Map(map.entries);
  if (value) entries.set(key, value);
  else entries.delete(key);
  return { ...map, entries };
}

export function filterEntries(map: Mapping, keep: (key: string, value: Tree) => boolean): Mapping {
  return { ...map, entries: new Map([...map.entries].filter(([key, value]) => keep(key, value))) };
}

export function mapChildren<T extends Tree>(tree: T, change: (child: Tree, step: string | number) => Tree): T {
  if (tree.kind === "scalar") return tree;
  if (tree.kind === "list") return { ...tree, items: tree.items.map(change) };
  const entries = new Map<string, Tree>();
  for (const [key, child] of tree.entries) entries.set(key, change(child, key));
  return { ...tree, entries };
}

/** A copy without the value at `path`, which need not exist. */
export function without<T extends Tree>(tree: T, path: Path): T {
  const [first, ...rest] = path;
  if (first === undefined || !treeAt(tree, path)) return tree;
  const step = tree.kind === "list" && Number(first) < 0 ? tree.items.length + Number(first) : first;
  if (rest.length > 0) return mapChildren(tree, (child, each) => (each === step ? without(child, rest) : child));
  if (tree.kind === "list") return { ...tree, items: tree.items.filter((_, index) => index !== step) };
  return withEntry(tree as Mapping, String(step), undefined) as T;
}

export function formatPath(path: Path): string {
  const steps = path.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^[^.[\]"']+$/.test(step) ? `.${step}` : step.includes('"') ? `.'${step}'` : `."${step}"`;
  });
  return steps.join("").replace(/^\./, "");
}

/** The steps of `a.b[0]."c.d"`; undefined if it is malformed. */
export function parsePath(text: string): Path | undefined {
  const steps = [...`.${text}`.matchAll(/\.(?:"([^"]*)"|'([^']*)'|([^.[\]"']+))|\[(-?\d+)\]/gy)];
  if (steps.reduce((length, [whole]) => length + whole.length, 0) !== text.length + 1) return undefined;
  return steps.map(([, double, single, bare, index]) => double ?? single ?? bare ?? Number(index));
}

/** Where the key stands, or else the nearest section that holds it. */
export function originAt(tree: Tree, path: Path): Origin {
  const [step, ...rest] = path;
  const child = step === undefined ? undefined : childOf(tree, step);
  return child ? originAt(child, rest) : tree.origin;
}

export function problemFrom(origin: Origin, key: string | undefined, message: string): Problem {
  const named = key ? { key } : {};
  if ("flag" in origin) return { file: origin.file, ...named, message: `${message} (from ${origin.flag})` };
  return { ...origin, ...named, message };
}

export function problemAt(tree: Tree, path: Path, message: string): Problem {
  return problemFrom(originAt(tree, path), formatPath(path), message);
}
