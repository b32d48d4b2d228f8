import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { Ajv, ValidateFunction } from "ajv";
import type { Field } from "./fields.ts";
import type { Path } from "./tree.ts";

export interface Violation {
  path: Path;
  isMissing: boolean;
}

const require = createRequire(import.meta.url);
const validators = new WeakMap<Field, ValidateFunction>();

/** Every place where the schema refuses the value. A union that no form fits has the violations of them all. */
export function violationsOf(value: unknown, root: Field): Violation[] {
  const isValid = validatorOf(root);
  if (isValid(value)) return [];
  return (isValid.errors ?? []).map(({ instancePath, keyword, params }) => {
    const key: string | undefined = params.additionalProperty ?? params.missingProperty;
    const path = pathOf(instancePath, value);
    return { path: key === undefined ? path : [...path, key], isMissing: keyword === "required" };
  });
}

/** Loading Ajv and compiling a large schema would double a command's start-up, so the build does that for them. */
function validatorOf(root: Field): ValidateFunction {
  let validator = validators.get(root);
  if (!validator) {
    const built = builtValidatorPath(root);
    validator = (existsSync(built) ? require(built) : newAjv().compile(root)) as ValidateFunction;
    validators.set(root, validator);
  }
  return validator;
}

/** Named by the schema's content, so that it is never a stale one. */
export function builtValidatorPath(root: Field): string {
  const digest = createHash("sha256").update(JSON.stringify(root)).digest("hex").slice(0, 16);
  return fileURLToPath(new URL(`../../dist/validators/${digest}.cjs`, import.meta.url));
}

export function newAjv(): Ajv {
  const library = require("ajv") as typeof import("ajv");
  const quickToStart = { meta: false, validateSchema: false, messages: false, inlineRefs: false };
  return new library.Ajv({
    allErrors: true,
    strict: false,
    strictNumbers: true,
    code: { source: true },
    ...quickToStart,
  });
}

function pathOf(pointer: string, value: unknown): Path {
  let parent = value;
  return pointer
    .split("/")
    .slice(1)
    .map((written) => {
      const step = Array.isArray(parent) ? Number(written) : written.replaceAll("~1", "/").replaceAll("~0", "~");
      parent = (parent as Record<string, unknown>)[step];
      return step;
    });
}
