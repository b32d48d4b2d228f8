import { FORM_KEYS, RECIPE } from "./catalogue/recipe.ts";
import { SITE } from "./catalogue/site.ts";
import { describeField, type Field, keysOf } from "./fields.ts";

/** What `disagg explain` and the reference page say of a key. */
export interface KeyEntry {
  key: string;
  /** `site` is srtslurm.yaml. */
  file: "config" | "site";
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
  return [...entriesOf(config as Field, "config"), ...entriesOf(SITE as Field, "site")];
}

function entriesOf(root: Field, file: KeyEntry["file"]): KeyEntry[] {
  return keysOf(root).map(([key, field]) => {
    const { description = "", schema2, noEffect, unsupported } = field;
    return {
      key,
      file,
      type: describeField(field),
      default: field.default,
      description,
      schema2,
      noEffect,
      unsupported,
    };
  });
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
