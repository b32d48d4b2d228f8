import type { ConfigValue } from "../model/config-value.ts";
import { childField, type Field, formsOf } from "./fields.ts";
import { isNull, type Scalar, type Tree } from "./tree.ts";

const NUMBER = /^[-+]?(\d+(_\d+)*\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i;

/** Plain data, each value read as the type that its field calls for. What cannot be is left for validation. */
export function coerce(tree: Tree, field: Field | undefined): unknown {
  if (!field || !(field.type || field.anyOf)) return freeValue(tree);
  if (tree.kind === "scalar") return coerceScalar(tree, formsOf(field));
  if (tree.kind === "list") return tree.items.map((item, index) => coerce(item, childField(field, index)));
  const entries: [string, unknown][] = [];
  for (const [key, child] of tree.entries) {
    const own = childField(field, key);
    // Among options and variables, `exclusive:` with nothing after it is an empty value.
    const blank = child.kind === "scalar" && child.plain === "";
    if (blank && field.additionalProperties && own?.type === "string") entries.push([key, ""]);
    else if (!isNull(child) || !own || takesNull(own)) entries.push([key, coerce(child, own)]);
  }
  return Object.fromEntries(entries);
}

function takesNull(field: Field): boolean {
  return formsOf(field).some(({ type }) => type === undefined || type === "null");
}

function coerceScalar({ value, plain }: Scalar, forms: readonly Field[]): unknown {
  if (value === null) return null;
  const text = plain ?? String(value);
  const word = value === Number.POSITIVE_INFINITY ? "inf" : text.trim();
  const takes = (type: Field["type"]) => forms.some((form) => form.type === type && !form.enum);
  for (const form of forms) {
    const named = form.enum?.find((each) => each === word || simplify(String(each)) === simplify(word));
    if (named !== undefined) return named;
  }
  if (takes("integer") || takes("number")) {
    if (typeof value === "number") return value;
    if (NUMBER.test(word)) return Number(word.replaceAll("_", ""));
  }
  if (takes("boolean") && /^(true|yes|y|on|1)$/i.test(word)) return true;
  if (takes("boolean") && /^(false|no|n|off|0)$/i.test(word)) return false;
  return takes("string") ? text : value;
}

function simplify(word: string): string {
  return word.toLowerCase().replace(/[-_]/g, "");
}

/** Where no field says what is meant, `yes` and `1_000` mean what they do to srtctl, which reads YAML 1.1. */
function freeValue(tree: Tree): ConfigValue {
  if (tree.kind === "list") return tree.items.map(freeValue);
  if (tree.kind === "map") return Object.fromEntries([...tree.entries].map(([key, child]) => [key, freeValue(child)]));
  const { value, plain } = tree;
  if (plain === undefined) return value;
  if (typeof value === "number") return speltNumber(value, plain);
  if (/^(yes|Yes|YES|on|On|ON)$/.test(plain)) return true;
  if (/^(no|No|NO|off|Off|OFF)$/.test(plain)) return false;
  if (!/^-?[1-9]\d*(_\d+)+(\.\d+)?$/.test(plain)) return value;
  const digits = plain.replaceAll("_", "");
  return speltNumber(Number(digits), digits);
}

function speltNumber(value: number, plain: string): ConfigValue {
  if (!Number.isFinite(value)) return plain.replace(".", "").toLowerCase();
  const wholeFloat = Number.isInteger(value) && plain.includes(".");
  if (!JSON_NUMBER.test(plain)) return wholeFloat ? { $number: value.toFixed(1) } : value;
  const wouldChange = wholeFloat || /e/i.test(`${plain}${value}`) || Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return wouldChange ? { $number: plain } : value;
}
