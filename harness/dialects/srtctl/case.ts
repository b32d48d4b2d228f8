import { RECIPE } from "../../config/catalogue/recipe.ts";
import { check } from "../../config/check.ts";
import { applyEdit } from "../../config/edits.ts";
import { asList } from "../../config/fields.ts";
import { Findings } from "../../config/findings.ts";
import { inOrder } from "../../config/problems.ts";
import { redact } from "../../config/secrets.ts";
import { readResilience, readTestSettings } from "../../config/test-settings.ts";
import { readThresholds, withOwnThresholds } from "../../config/thresholds.ts";
import type { Tree } from "../../config/tree.ts";
import type { Variant } from "../../config/variant.ts";
import { writeYaml } from "../../config/yaml.ts";
import type { Case, LoadedCase, Source } from "../../model/case.ts";
import type { LoadOptions } from "../options.ts";
import { seriesKeyOf } from "../series-key.ts";
import { gpuTypeOf, modelPathOf, readJob } from "./job.ts";
import { Reading } from "./reading.ts";
import { locate, respell } from "./spelling.ts";

export interface VariantContext {
  id: string;
  file: string;
  files: Source["files"];
  /** Of all the file's variants. */
  variantNames: Set<string>;
  options: LoadOptions;
}

export function loadVariant(variant: Variant, { id, file, files, variantNames, options }: VariantContext): LoadedCase {
  const { tree } = variant;
  const checked = check(tree, RECIPE);
  const recipe = checked.value;
  const findings = new Findings((key) => locate(tree, key), checked.refused);
  // All else depends on the engine, so a guess at it would only give errors that are not there.
  const engineKnown = !["engine", "engine.type", "backend.type"].some((key) => checked.refused.includes(key));
  if (engineKnown) findings.errors.push(...respell(recipe, tree));

  const reading = new Reading(recipe, findings, options);
  const job = engineKnown ? readJob(reading, tree) : undefined;
  const storedNames = asList(recipe.test?.variant);
  const named = { ...variant, names: [...variant.names, ...storedNames] };
  const allNames = storedNames.length > 0 ? new Set([...variantNames, ...storedNames]) : variantNames;
  const thresholds = readThresholds(recipe.thresholds ?? [], named, allNames, findings);
  const settings = readTestSettings(recipe.test ?? {}, findings);

  const name = recipe.name ?? id;
  const errors = inOrder([...checked.errors, ...findings.errors]);
  const warnings = [...checked.warnings, ...findings.warnings];
  const loaded = { id, file, name, tags: asList(recipe.test?.tags), gpuType: gpuTypeOf(reading), errors, warnings };
  if (!job || errors.length > 0) return loaded;

  const model = { path: modelPathOf(reading), precision: recipe.model?.precision?.toLowerCase() };
  const variables = Object.fromEntries(settings.requiresEnv.map((each) => [each, options.env[each]]));
  let seriesKey: Case["seriesKey"] | undefined;
  // The two getters cost as much as reading the file, and only a run needs them.
  const testCase: Case = {
    id,
    name,
    source: {
      dialect: "srtctl",
      files,
      get resolved() {
        return standAlone(named);
      },
    },
    thresholds,
    ...settings,
    resilience: readResilience(recipe.resilience ?? {}),
    needs: [],
    get seriesKey() {
      seriesKey ??= seriesKeyOf(job, model, variables);
      return seriesKey;
    },
    job,
    secrets: reading.secrets.values,
    locate: findings.locate,
  };
  return { ...loaded, case: testCase };
}

function standAlone(variant: Variant): string {
  const tree = withOwnThresholds(variant);
  const { origin } = tree;
  const items = [...new Set(variant.names)].map((value): Tree => ({ kind: "scalar", value, origin }));
  const names = { path: ["test", "variant"], value: { kind: "list", items, origin } as const };
  return writeYaml(redact(items.length > 0 ? applyEdit(tree, names) : tree));
}
