import { RECIPE } from "../../config/catalogue/recipe.ts";
import { check } from "../../config/check.ts";
import { Findings } from "../../config/findings.ts";
import { treeAt } from "../../config/tree.ts";
import type { Dialect } from "../dialect.ts";
import { sweepLists } from "../list-sweep.ts";
import { gpuTypeOf, modelPathOf, readJob } from "./job.ts";
import { Reading } from "./reading.ts";
import { locate, respell } from "./spelling.ts";

const SWEPT_IF_LISTS = ["backend", "model_cfg"].map((key) => ["benchmark", key]);

/** srtctl's recipes, which are also the harness's own format. */
export const srtctl: Dialect = {
  name: "srtctl",
  recognises: (tree) => [...tree.entries.keys()].some((key) => Object.hasOwn(RECIPE.properties, key)),
  expand: (variant) => sweepLists(variant, SWEPT_IF_LISTS),
  read(tree, options) {
    const checked = check(tree, RECIPE);
    const recipe = checked.value;
    const findings = new Findings((key) => locate(tree, key), checked);
    // All else depends on the engine, so a guess at it would only give errors that are not there.
    const engineKnown = !["engine", "engine.type", "backend.type"].some((key) => checked.refused.includes(key));
    if (engineKnown) findings.errors.push(...respell(recipe, tree));

    const reading = new Reading(recipe, findings, options);
    const job = engineKnown ? readJob(reading, treeAt(tree, ["slurm", "time_limit"])) : undefined;
    return {
      findings,
      own: recipe,
      name: recipe.name,
      gpuType: gpuTypeOf(reading),
      job,
      model: { path: job && modelPathOf(reading), precision: recipe.model?.precision?.toLowerCase() },
      secrets: reading.secrets.values,
      reporting: reading.recipe.reporting,
    };
  },
};
