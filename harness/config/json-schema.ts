import { FORM_KEYS, RECIPE } from "./catalogue/recipe.ts";
import { SITE } from "./catalogue/site.ts";
import { TAU } from "./catalogue/tau.ts";
import type { Field } from "./fields.ts";

type Schema = Record<string, unknown>;

const DRAFT = "http://json-schema.org/draft-07/schema#";
/** Text that the loader reads as another type, or that a sweep fills in. */
const STANDS_FOR = {
  number: "^[-+]?[\\d_.]+([eE][-+]?\\d+)?$|\\{.+\\}",
  boolean: "^([Yy]es|[Nn]o|[Oo]n|[Oo]ff|[Tt]rue|[Ff]alse)$|\\{.+\\}",
  other: "\\{.+\\}",
};

/** The JSON Schema of a config file, for editors. */
export function configSchema(): Schema {
  const { "override_*": override, "zip_override_*": zip, base, ...forms } = FORM_KEYS as Record<string, Field>;
  const [recipe = {}, tau = {}] = [RECIPE, TAU].map((root) => (root as Field).properties);
  const either = (key: string): Field => ({ ...recipe[key], anyOf: [recipe[key] ?? {}, tau[key] ?? {}] });
  const shared = { engine: either("engine"), resilience: either("resilience") };
  const variant = forEditors({ ...(RECIPE as Field), properties: { ...tau, ...recipe, ...shared, ...forms } });
  const asVariant = (field: Field | undefined) => ({
    description: field?.description,
    anyOf: [{ $ref: "#/definitions/variant" }, { type: "null" }],
  });
  const keys = Object.keys(variant.properties as Schema).map((key) => [
    key,
    { $ref: `#/definitions/variant/properties/${key}` },
  ]);
  return {
    $schema: DRAFT,
    title: "disagg-harness config",
    type: "object",
    properties: { ...Object.fromEntries(keys), base: asVariant(base) },
    patternProperties: {
      "^override_": asVariant(override),
      "^zip_override_": { type: "object", description: zip?.description },
    },
    additionalProperties: false,
    definitions: { variant },
  };
}

export function siteSchema(): Schema {
  return { $schema: DRAFT, title: "srtslurm.yaml", ...forEditors(SITE as Field) };
}

/** An editor sees the file as written: before values are read as their keys' types, and before null deletes. */
function forEditors(field: Field): Schema {
  const {
    expected,
    noEffect,
    unsupported,
    unsupportedValues,
    schema2,
    status,
    description,
    default: fallback,
    ...rules
  } = field;
  const { properties, items, anyOf, additionalProperties: values } = rules;
  const notes = {
    ...(description && { description }),
    ...(status && { "x-status": status }),
    ...(fallback !== undefined && { default: fallback }),
    ...((noEffect ?? unsupported) && {
      deprecationMessage: noEffect ? `Has no effect: ${noEffect}` : `Not supported: ${unsupported}`,
    }),
  };
  if (anyOf) return { ...notes, anyOf: anyOf.map(forEditors) };
  if (rules.type === undefined) return notes;
  if (rules.type === "null") return { type: "null" };
  if (rules.enum) {
    return {
      ...notes,
      anyOf: [
        { enum: [...rules.enum, null] },
        { type: "string", pattern: `${anyCase(rules.enum)}|${STANDS_FOR.other}` },
      ],
    };
  }
  if (rules.type === "string") {
    return {
      ...rules,
      ...notes,
      type: ["string", "number", "boolean", "null"],
      ...(rules.pattern && { pattern: `${rules.pattern}|${STANDS_FOR.other}` }),
    };
  }
  return {
    ...rules,
    ...notes,
    type: [rules.type, "string", "null"],
    pattern:
      STANDS_FOR[
        rules.type === "integer" || rules.type === "number" ? "number" : rules.type === "boolean" ? "boolean" : "other"
      ],
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, forEditors(child)])),
    }),
    ...(items && { items: forEditors(items) }),
    ...(typeof values === "object" && { additionalProperties: forEditors(values) }),
  };
}

function anyCase(words: readonly (string | number)[]): string {
  const spell = (word: string) =>
    word.replace(/[a-z]|[-_]/gi, (each) =>
      /[-_]/.test(each) ? "[-_]?" : `[${each.toLowerCase()}${each.toUpperCase()}]`,
    );
  return `^(${words.map((word) => spell(String(word))).join("|")})$`;
}
