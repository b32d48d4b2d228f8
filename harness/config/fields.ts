// Types only. TypeBox's builders take a quarter of a second to import, and a field is plain JSON Schema anyway.
import type { Static, TArray, TObject, TOptional, TProperties, TSchema, TUnion, TUnsafe } from "typebox";
import type { ConfigValue } from "../model/config-value.ts";

/** The part of JSON Schema that the catalogue uses, and our own annotations. */
export interface Field {
  type?: "string" | "integer" | "number" | "boolean" | "array" | "object" | "null";
  description?: string;
  default?: unknown;
  enum?: readonly (string | number)[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  minLength?: number;
  minItems?: number;
  pattern?: string;
  items?: Field;
  properties?: Record<string, Field>;
  required?: readonly string[];
  additionalProperties?: Field | boolean;
  anyOf?: Field[];
  /** What to call a valid value, where the keywords above would say it badly. */
  expected?: string;
  /** Why the key has no effect. Setting it gives a warning. */
  noEffect?: string;
  /** What the key asks for that is not built. Setting it, to anything but false or its default, is an error. */
  unsupported?: string;
  /** Values that other tools know, refused by name. */
  unsupportedValues?: readonly string[];
  /** For a key of tau.yaml: which configs may have it, where that is not all of them. */
  status?: "reserved" | "workflow-only" | "direct-only" | "harness-only";
  /** For a key of schema 1: how schema 2 says it. */
  schema2?: string;
}

type Optional<P extends TProperties> = { [K in keyof P]: TOptional<P[K]> };

const ONE_LINE = "^[^\\u0000-\\u001f\\u007f]*$";

/** A field whose valid values have the type `T`. */
export const typed = <T>(field: Field) => field as TUnsafe<T>;

export const nothing = typed<null>({ type: "null" });
const text = typed<string>({ type: "string" });
export const flag = (description: string, more?: Field) => typed<boolean>({ type: "boolean", description, ...more });
export const integer = (description: string, more?: Field) =>
  typed<number>({ type: "integer", description, minimum: 0, ...more });
export const count = (description: string, more?: Field) => integer(description, { minimum: 1, ...more });
export const port = (description: string, more?: Field) => count(description, { maximum: 65_535, ...more });
export const number = (description: string, more?: Field) => typed<number>({ type: "number", description, ...more });
export const positive = (description: string, more?: Field) => number(description, { exclusiveMinimum: 0, ...more });
/** Any text, of any length. */
export const prose = (description: string, more?: Field) => typed<string>({ type: "string", description, ...more });
/** A name, a path or the like. A line break in one could end a directive and start a command. */
export const line = (description: string, more?: Field) =>
  prose(description, { minLength: 1, pattern: ONE_LINE, expected: "one line of text", ...more });

export function choice<const T extends string>(values: readonly T[], description: string, more?: Field): TUnsafe<T> {
  return typed<T>({ type: "string", enum: values, description, ...more });
}

export const list = <T extends TSchema>(items: T, description: string, more?: Field) =>
  ({ type: "array", items, description, ...more }) as unknown as TArray<T>;
export const words = (description: string, more?: Field) => list(text, description, more);
export const either = <T extends TSchema[]>(forms: [...T], description: string, more?: Field) =>
  ({ anyOf: forms, description, ...more }) as unknown as TUnion<T>;

/** A map whose keys are the user's. */
export function mapOf<T extends TSchema>(values: T, description: string, more?: Field) {
  return typed<Record<string, Static<T>>>({
    type: "object",
    additionalProperties: values,
    description,
    ...more,
  });
}

export const textMap = (description: string, more?: Field) => mapOf(text, description, more);
export const lineMap = (description: string, more?: Field) => mapOf(line("", { minLength: 0 }), description, more);
export const anything = (description: string, more?: Field) => typed<unknown>({ description, ...more });
/** Options that are handed on to another program. */
export const freeMap = (description: string, more?: Field) => mapOf(typed<ConfigValue>({}), description, more);

/** A list, or its only item by itself. Read it with `asList`. */
export const oneOrMore = <T extends TSchema>(item: T, description: string, more?: Field) =>
  either([item, list(item, "")], description, {
    expected: `${describeField(item as Field)}, or a list of them`,
    ...more,
  });

export function asList<T>(value: T | T[] | undefined): T[] {
  return value === undefined ? [] : Array.isArray(value) ? value : [value];
}

/** A map with known keys, all optional but those under `required`. */
export function section<P extends TProperties, R extends TProperties = Record<never, never>>(
  description: string,
  properties: P,
  { required, ...more }: Omit<Field, "required"> & { required?: R } = {},
): TObject<R & Optional<P>> {
  const object = { type: "object", description, properties: { ...required, ...properties }, ...more };
  const names = required ? { required: Object.keys(required) } : {};
  return { ...object, ...names, additionalProperties: false } as unknown as TObject<R & Optional<P>>;
}

const formsOfUnion = new WeakMap<Field, Field[]>();

/** The forms that a value may take. */
export function formsOf(field: Field): readonly Field[] {
  if (!field.anyOf) return [field];
  const forms = formsOfUnion.get(field) ?? field.anyOf.flatMap(formsOf);
  formsOfUnion.set(field, forms);
  return forms;
}

export function fieldAt(field: Field | undefined, path: readonly (string | number)[]): Field | undefined {
  return path.reduce(childField, field);
}

/** The field of a list's item, or of a map's key. */
export function childField(field: Field | undefined, step: string | number): Field | undefined {
  const type = typeof step === "number" ? "array" : "object";
  const form = field?.anyOf
    ? formsOf(field).find((each) => each.type === type)
    : field?.type === type
      ? field
      : undefined;
  if (typeof step === "number") return form?.items;
  if (form?.properties && Object.hasOwn(form.properties, step)) return form.properties[step];
  return typeof form?.additionalProperties === "object" ? form.additionalProperties : undefined;
}

/** Every key beneath a field, parents first. The keys of a list's items follow `[]`. */
export function keysOf(field: Field, prefix = ""): [key: string, field: Field][] {
  const found = formsOf(field).flatMap((form): [string, Field][] => {
    if (form.items) return keysOf(form.items, `${prefix}[]`);
    return Object.entries(form.properties ?? {}).flatMap(([name, child]): [string, Field][] => {
      const key = prefix ? `${prefix}.${name}` : name;
      return [[key, child], ...keysOf(child, key)];
    });
  });
  return [...new Map(found)];
}

/** What a valid value is, in words. */
export function describeField(field: Field): string {
  if (field.expected) return field.expected;
  if (field.anyOf) return [...new Set(field.anyOf.map(describeField))].join(", or ");
  if (field.enum) return field.enum.length > 1 ? `one of ${field.enum.join(", ")}` : String(field.enum[0]);
  switch (field.type) {
    case "integer":
      return `a whole number${describeRange(field)}`;
    case "number":
      return `a number${describeRange(field)}`;
    case "array":
      return field.minItems ? "a list that is not empty" : "a list";
    default:
      return { string: "text", boolean: "true or false", object: "a map", null: "null", any: "anything" }[
        field.type ?? "any"
      ];
  }
}

function describeRange({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Field): string {
  const limits = Object.entries({
    from: minimum,
    above: exclusiveMinimum,
    "up to": maximum,
    "and below": exclusiveMaximum,
  });
  return limits.map(([word, limit]) => (limit === undefined ? "" : ` ${word} ${limit}`)).join("");
}
