// A validator for the keywords of `Field`. Loading a general one and compiling the catalogue would double the start-up.
import type { Field } from "./fields.ts";
import type { Path } from "./tree.ts";

export interface Violation {
  path: Path;
  isMissing?: boolean;
}

const patterns = new Map<string, RegExp>();

/** Every place where JSON Schema would refuse the value. A union that no form fits has the violations of them all. */
export function violationsOf(value: unknown, root: Field): Violation[] {
  const found: Violation[] = [];
  const path: (string | number)[] = [];

  const visitChild = (step: string | number, child: unknown, field: Field): void => {
    path.push(step);
    visit(child, field);
    path.pop();
  };

  const visitUnion = (each: unknown, forms: Field[]): void => {
    const before = found.length;
    for (const form of forms) {
      const count = found.length;
      visit(each, form);
      if (found.length > count) continue;
      found.length = before;
      return;
    }
  };

  const visitMap = (map: Record<string, unknown>, { properties, required, additionalProperties }: Field): void => {
    for (const key of required ?? []) if (map[key] === undefined) found.push({ path: [...path, key], isMissing: true });
    for (const key of Object.keys(map)) {
      const field = properties && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
      if (field === false) found.push({ path: [...path, key] });
      else if (typeof field === "object") visitChild(key, map[key], field);
    }
  };

  const visit = (each: unknown, field: Field): void => {
    if (!fitsByItself(each, field)) found.push({ path: [...path] });
    if (field.anyOf) visitUnion(each, field.anyOf);
    if (typeof each !== "object" || each === null) return;
    if (!Array.isArray(each)) visitMap(each as Record<string, unknown>, field);
    else if (field.items) for (const [index, item] of each.entries()) visitChild(index, item, field.items);
  };

  visit(value, root);
  return found;
}

function fitsByItself(value: unknown, field: Field): boolean {
  if (field.type && !hasType(value, field.type)) return false;
  if (field.enum && !field.enum.includes(value as string | number)) return false;
  if (typeof value === "number") return !Number.isFinite(value) || isInRange(value, field);
  if (typeof value !== "string") return !Array.isArray(value) || value.length >= (field.minItems ?? 0);
  return value.length >= (field.minLength ?? 0) && (!field.pattern || patternOf(field.pattern).test(value));
}

function hasType(value: unknown, type: Field["type"]): boolean {
  if (typeof value === "number")
    return type === "integer" ? Number.isInteger(value) : type === "number" && Number.isFinite(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

function isInRange(value: number, { minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Field): boolean {
  const isAbove = value >= (minimum ?? -Infinity) && value > (exclusiveMinimum ?? -Infinity);
  return isAbove && value <= (maximum ?? Infinity) && value < (exclusiveMaximum ?? Infinity);
}

function patternOf(source: string): RegExp {
  const pattern = patterns.get(source) ?? new RegExp(source, "u");
  patterns.set(source, pattern);
  return pattern;
}
