import type { Static, TSchema } from "typebox";
import type { Problem } from "../model/problem.ts";
import { didYouMean } from "../support/nearest.ts";
import { mentionsSecret } from "../support/secrets.ts";
import { coerce } from "./coerce.ts";
import { childField, describeField, type Field, fieldAt, formsOf } from "./fields.ts";
import { inOrder } from "./problems.ts";
import { intendedKey } from "./suggest.ts";
import { formatPath, isNull, type Path, problemAt, type Tree, textOf, treeAt } from "./tree.ts";
import { type Violation, violationsOf } from "./violations.ts";

export interface Checked<T> {
  /** Without whatever was refused, so that the rest can still be looked at. A refused item leaves a hole in its list. */
  value: T;
  errors: Problem[];
  warnings: Problem[];
  /** The keys that were refused, or seem to have been meant. Their absence from `value` is no further error. */
  refused: string[];
}

/** Reads a map as `schema`'s type, and reports every problem with its line. An empty document is an empty map. */
export function check<T extends TSchema>(tree: Tree, schema: T): Checked<Static<T>> {
  const root = schema as Field;
  const result: Checked<unknown> = { value: {}, errors: [], warnings: [], refused: [] };
  if (tree.kind === "map") {
    result.value = coerce(tree, root);
    const faults = faultsOf(violationsOf(result.value, root), tree, root);
    for (const { path, message, meant } of [...faults, ...notices(tree, root, result.warnings)]) {
      result.errors.push(problemAt(tree, path, message));
      result.refused.push(formatPath(path), formatPath(remove(result.value, root, path)), ...(meant ? [meant] : []));
    }
  } else if (!isNull(tree))
    result.errors.push(problemAt(tree, [], `expected a map of keys, got ${describe(tree, [])}`));
  return { ...result, errors: inOrder(result.errors) } as Checked<Static<T>>;
}

interface Fault {
  path: Path;
  message: string;
  meant?: string;
}

/** One fault a key. Each form that a value did not take is blamed too, and each union above a fault. */
function faultsOf(violations: Violation[], tree: Tree, root: Field): Fault[] {
  const above = new Set(violations.flatMap(({ path }) => path.map((_, end) => formatPath(path.slice(0, end)))));
  const distinct = new Map(violations.map((each) => [formatPath(each.path), each]));
  return [...distinct].flatMap(([key, { isMissing, path }]): Fault[] => {
    if (above.has(key)) return [];
    const field = fieldAt(root, path);
    if (field && isMissing) return [{ path, message: `is required: ${describeField(field)}` }];
    if (field) return [{ path, message: wrongValue(field, treeAt(tree, path), path) }];
    const written = treeAt(tree, path);
    const meant = intendedKey(root, path, written?.kind === "map" ? [...written.entries.keys()] : []);
    return [{ path, message: `unknown key.${meant ? ` Did you mean ${meant}?` : ""}`, meant }];
  });
}

function wrongValue(field: Field, tree: Tree | undefined, path: Path): string {
  const text = textOf(tree) ?? "";
  const forms = formsOf(field);
  const names = forms.flatMap((form) => form.enum ?? []).map(String);
  if (forms.some((form) => form.unsupportedValues?.includes(text))) {
    return `${text} is not supported. Use ${describeField(field)}`;
  }
  return `expected ${describeField(field)}; got ${describe(tree, path)}.${text && didYouMean(text, names)}`;
}

function describe(tree: Tree | undefined, path: Path): string {
  if (tree?.kind === "list") return tree.items.length > 0 ? "a list" : "an empty list";
  if (tree?.kind === "map") return "a map";
  const text = textOf(tree);
  if (text === undefined) return "nothing";
  if (mentionsSecret(text) || mentionsSecret(path.join(" "))) return "another value";
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

/** Warns of keys that have no effect, and returns those that ask for what is not built. */
function notices(whole: Tree, root: Field, warnings: Problem[]): Fault[] {
  const faults: Fault[] = [];
  const visit = (tree: Tree, field: Field, path: Path): void => {
    if (field.noEffect || field.unsupported) {
      const value = coerce(tree, field);
      const empty = typeof value === "object" && Object.keys(value ?? {}).length === 0;
      if (empty || value === field.default) return;
      if (!field.unsupported) warnings.push(problemAt(whole, path, `has no effect: ${field.noEffect}`));
      else if (value !== false) faults.push({ path, message: `not supported: ${field.unsupported}` });
    } else if (tree.kind !== "scalar" && !field.additionalProperties) {
      for (const [step, child] of tree.kind === "map" ? tree.entries : tree.items.entries()) {
        const own = childField(field, step);
        if (own) visit(child, own, [...path, step]);
      }
    }
  };
  visit(whole, root, []);
  return faults;
}

/** Takes a value out, with every section that cannot do without it. Returns what went. */
function remove(data: unknown, root: Field, path: Path): Path {
  const [parentPath, step] = [path.slice(0, -1), path.at(-1) ?? ""];
  const parentField = fieldAt(root, parentPath) ?? {};
  const needed = formsOf(parentField).some((form) => form.required?.includes(String(step)));
  const inListOfValues = typeof step === "number" && fieldAt(root, path)?.type !== "object";
  if (parentPath.length > 0 && (needed || inListOfValues)) return remove(data, root, parentPath);
  type Node = Record<string | number, unknown> | undefined;
  const parent = parentPath.reduce((node, each) => node?.[each] as Node, data as Node);
  if (parent) delete parent[step];
  return path;
}
