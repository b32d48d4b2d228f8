// Has Ajv compile the large schemas ahead of time. Part of build.mjs, after dist/ has the catalogue.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import standaloneCode from "ajv/dist/standalone/index.js";
import { transform } from "esbuild";
import { RECIPE } from "../dist/config/catalogue/recipe.js";
import { SITE } from "../dist/config/catalogue/site.js";
import { TAU } from "../dist/config/catalogue/tau.js";
import { builtValidatorPath, newAjv } from "../dist/config/violations.js";
import { CONFIG } from "../dist/dialects/trtllm/catalogue.js";

/** Left out, so that fields which differ only in these share their code. */
const NOTES = ["description", "default", "expected", "noEffect", "unsupported", "schema2", "status"];

for (const schema of [RECIPE, SITE, TAU, CONFIG]) {
  const ajv = newAjv();
  const { code } = await transform(standaloneCode(ajv, ajv.compile(factored(schema))), { minify: true });
  const path = builtValidatorPath(schema);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, code);
}

/** Each distinct field becomes one small function, which Node compiles only if a config has that key. */
function factored(root) {
  const names = new Map();
  const refer = (field) => {
    if (typeof field !== "object") return field;
    const text = JSON.stringify(rulesOf(field));
    if (!names.has(text)) names.set(text, `f${names.size}`);
    return { $ref: `#/$defs/${names.get(text)}` };
  };
  const rulesOf = ({ properties, items, anyOf, additionalProperties, ...own }) => ({
    ...Object.fromEntries(Object.entries(own).filter(([keyword]) => !NOTES.includes(keyword))),
    properties: properties && Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, refer(each)])),
    items: refer(items),
    anyOf: anyOf?.map(refer),
    additionalProperties: refer(additionalProperties),
  });
  const top = JSON.parse(JSON.stringify(rulesOf(root)));
  return { ...top, $defs: Object.fromEntries([...names].map(([text, name]) => [name, JSON.parse(text)])) };
}
