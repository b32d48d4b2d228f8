import { Ajv, type ErrorObject, type ValidateFunction } from "ajv";
import type { Static, TSchema } from "typebox";
import type { Problem } from "../model/problem.ts";
import { didYouMean } from "../support/nearest.ts";
import { mentionsSecret } from "../support/secrets.ts";
import { coerce } from "./coerce.ts";
import { childField, describeField, type Field, fieldAt, formsOf } from "./fields.ts";
import { inOrder } from "./problems.ts";
import { intendedKey } from "./suggest.ts";
import { formatPath, isNull, type Path, problemAt, type Tree, textOf, treeAt } from "./tree.ts";

export interface Checked<T> {
  /** Without whatever was refused, so that the rest can still be looked at. A refused item leaves a hole in its list. */
  value: T;
  errors: Problem[];
  warnings: Problem[];
  /** The keys that were refused, or seem to have been meant. Their absence from `value` is no further error. */
  refused: string[];
}

const validators = new WeakMap<object, ValidateFunction>();
const outlines = new WeakMap<Field, Field>();
let ajv: Ajv | undefined;

/** Reads a map as `schema`'s type, and reports every problem with its line. An empty document is an empty map. */
export function check<T extends TSchema>(tree: Tree, schema: T): Checked<Static<T>> {
  const root = schema as Field;
  const result: Checked<unknown> = { value: {}, errors: [], warnings: [], refused: [] };
  if (tree.kind === "map") {
    result.value = coerce(tree, root);
    const faults = faultsOf(errorsIn(result.value, root), tree, root);
    for (const { path, message, meant } of [...faults, ...notices(tree, root, [], result.warnings, tree)]) {
      result.errors.push(problemAt(tree, path, message));
      result.refused.push(formatPath(path), formatPath(remove(result.value, root, path)), ...(meant ? [meant] : []));
    }
  } else if (!isNull(tree))
    result.errors.push(problemAt(tree, [], `expected a map of keys, got ${describe(tree, [])}`));
  return { ...result, errors: inOrder(result.errors) } as Checked<Static<T>>;
}

/** A section at a time, so that only those in use are compiled: compiling them all would double the start-up. */
function errorsIn(value: unknown, root: Field): ErrorObject[] {
  const sections = Object.entries(root.properties ?? {});
  const outline = outlines.get(root) ?? { ...root, properties: Object.fromEntries(sections.map(([key]) => [key, {}])) };
  outlines.set(root, outline);
  const errors = validate(value, outline);
  for (const [key, field] of sections) {
    const section = (value as Record<string, unknown>)[key];
    if (section === undefined) continue;
    const own = validate(section, field);
    errors.push(...own.map((error) => ({ ...error, instancePath: `/${key}${error.instancePath}` })));
  }
  return errors;
}

function validate(value: unknown, field: Field): ErrorObject[] {
  const quickToStart = { meta: false, validateSchema: false, messages: false, code: { optimize: false } };
  ajv ??= new Ajv({ allErrors: true, strict: false, strictNumbers: true, ...quickToStart });
  const isValid = validators.get(field) ?? ajv.compile(field);
  validators.set(field, isValid);
  return isValid(value) ? [] : [...(isValid.errors ?? [])];
}

interface Fault {
  path: Path;
  message: string;
  meant?: string;
}

/** One fault a key. Ajv also blames each form that a value did not take, and each union above a fault. */
function faultsOf(errors: ErrorObject[], tree: Tree, root: Field): Fault[] {
  const located = errors.map(({ instancePath, keyword, params }) => {
    const key: string | undefined = params.additionalProperty ?? params.missingProperty;
    return { keyword, path: [...pathOf(instancePath, tree), ...(key === undefined ? [] : [key])] };
  });
  const above = new Set(located.flatMap(({ path }) => path.map((_, end) => formatPath(path.slice(0, end)))));
  const distinct = new Map(located.map((error) => [formatPath(error.path), error]));
  return [...distinct].flatMap(([key, { keyword, path }]): Fault[] => {
    if (above.has(key)) return [];
    const field = fieldAt(root, path);
    if (field && keyword === "required") return [{ path, message: `is required: ${describeField(field)}` }];
    if (field) return [{ path, message: wrongValue(field, treeAt(tree, path), path) }];
    const meant = intendedKey(root, path);
    return [{ path, message: `unknown key.${meant ? ` Did you mean ${meant}?` : ""}`, meant }];
  });
}

function pathOf(pointer: string, tree: Tree): Path {
  const path: (string | number)[] = [];
  for (const step of pointer.split("/").slice(1)) {
    path.push(treeAt(tree, path)?.kind === "list" ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~"));
  }
  return path;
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
function notices(tree: Tree, field: Field, path: Path, warnings: Problem[], root: Tree): Fault[] {
  if (field.noEffect || field.unsupported) {
    const value = coerce(tree, field);
    const empty = typeof value === "object" && Object.keys(value ?? {}).length === 0;
    if (empty || value === field.default) return [];
    if (field.unsupported) return value === false ? [] : [{ path, message: `not supported: ${field.unsupported}` }];
    warnings.push(problemAt(root, path, `has no effect: ${field.noEffect}`));
    return [];
  }
  if (tree.kind === "scalar" || field.additionalProperties) return [];
  return [...(tree.kind === "map" ? tree.entries : tree.items.entries())].flatMap(([step, child]) => {
    const own = childField(field, step);
    return own ? notices(child, own, [...path, step], warnings, root) : [];
  });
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
