import { FORM_KEYS, RECIPE } from "./catalogue/recipe.ts";
import { SITE } from "./catalogue/site.ts";
import { SHARED_KEYS, TAU } from "./catalogue/tau.ts";
import { describeField, type Field, fieldAt, keysOf } from "./fields.ts";
import { parsePath } from "./tree.ts";

/** What `disagg explain` and the reference page say of a key. */
export interface KeyEntry {
  key: string;
  /** `site` is srtslurm.yaml, and `tau` is tau.yaml. */
  file: "config" | "site" | "tau";
  /** For a key of tau.yaml. */
  status?: string;
  type: string;
  default?: unknown;
  description: string;
  /** For a key of schema 1, how schema 2 says it. */
  schema2?: string;
  noEffect?: string;
  unsupported?: string;
}

export function keyEntries(): KeyEntry[] {
  const config = { properties: { ...FORM_KEYS, ...RECIPE.properties } };
  const tau = entriesOf(TAU as Field, "tau").filter(({ key }) => !(key.replace(/[.[].*/, "") in SHARED_KEYS));
  return [...entriesOf(config as Field, "config"), ...entriesOf(SITE as Field, "site"), ...tau];
}

function entriesOf(root: Field, file: KeyEntry["file"]): KeyEntry[] {
  return keysOf(root).map(([key, field]) => {
    const { description = "", schema2, noEffect, unsupported } = field;
    return {
      key,
      file,
      ...(file === "tau" && { status: statusOf(root, key) }),
      type: describeField(field),
      default: field.default,
      description,
      schema2,
      noEffect,
      unsupported,
    };
  });
}

/** A section's status holds for its keys. */
function statusOf(root: Field, key: string): string {
  const path = parsePath(key.replaceAll("[]", "[0]")) ?? [];
  const fields = path.map((_, index) => fieldAt(root, path.slice(0, index + 1)));
  const own = fields.map((field) => field?.status ?? (field?.unsupported ? "refused" : field?.noEffect && "ignored"));
  return own.findLast(Boolean) ?? "supported";
}

/** The description, with what else a user must know of the key. */
export function describeEntry({ description, schema2, noEffect, unsupported }: KeyEntry): string {
  const sentences = [
    description,
    schema2 && `Schema 1; schema 2 has ${schema2.includes(" ") || schema2.includes("`") ? schema2 : `\`${schema2}\``}.`,
    noEffect && `Has no effect: ${noEffect}.`,
    unsupported && `Not supported: ${unsupported}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

export function describeDefault(value: unknown): string {
  return Array.isArray(value) ? value.join(", ") : String(value);
}
