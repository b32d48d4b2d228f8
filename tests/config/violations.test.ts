import { existsSync } from "node:fs";
import { Ajv, type ErrorObject } from "ajv";
import fc from "fast-check";
import { expect, test } from "vitest";
import { RECIPE } from "../../harness/config/catalogue/recipe.ts";
import { SITE } from "../../harness/config/catalogue/site.ts";
import { type Field, formsOf } from "../../harness/config/fields.ts";
import { builtValidatorPath, violationsOf } from "../../harness/config/violations.ts";

const ANY = [null, true, -1, 0, 0.5, 1, 100, 70_000, Infinity, "", "x", "5%", "a\nb", [], [1], ["x"], {}, { x: 1 }];

/** Values of about the field's shape, right and wrong. */
function near(field: Field): fc.Arbitrary<unknown> {
  const shaped = formsOf(field).flatMap((form): fc.Arbitrary<unknown>[] => {
    if (form.enum) return [fc.constantFrom(...form.enum)];
    if (form.items) return [fc.array(near(form.items), { maxLength: 2 })];
    if (typeof form.additionalProperties === "object") return [fc.record({ key: near(form.additionalProperties) })];
    const entries = Object.entries(form.properties ?? {}).map(([key, child]) =>
      fc.tuple(fc.constant(key), near(child)),
    );
    return entries.length > 0 ? [fc.array(fc.oneof(...entries), { maxLength: 5 }).map(Object.fromEntries)] : [];
  });
  return fc.oneof(fc.constantFrom(...ANY), ...shaped.map((arbitrary) => ({ arbitrary, weight: 4 })));
}

function pointerOf({ instancePath, params }: ErrorObject): string {
  const key = params.additionalProperty ?? params.missingProperty;
  return key === undefined ? instancePath : `${instancePath}/${key}`;
}

/** Ajv also blames each union above a fault. */
const deepest = (pointers: string[]) =>
  new Set(pointers.filter((own) => !pointers.some((each) => each.startsWith(`${own}/`))));

test.each([
  ["a recipe", RECIPE],
  ["a site", SITE],
])("the built validator finds the faults of %s that its schema gives", (_, schema) => {
  expect(existsSync(builtValidatorPath(schema))).toBe(true);
  const validate = new Ajv({ allErrors: true, strict: false, strictNumbers: true }).compile(schema);
  const property = fc.property(near(schema as Field), (value) => {
    validate(value);
    const found = violationsOf(value, schema as Field).map(({ path }) => path.map((step) => `/${step}`).join(""));
    expect(deepest(found)).toEqual(deepest((validate.errors ?? []).map(pointerOf)));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});
