import type { Static } from "typebox";
import { anything, line, oneOrMore, section, typed } from "../fields.ts";
import { accuracy, benchmark } from "./benchmark.ts";
import { backend, engine, roles } from "./engine.ts";
import { dynamo, frontend, healthCheck, infra } from "./frontend.ts";
import { JOB_KEYS } from "./job.ts";
import { resilience, test, thresholds } from "./judgement.ts";
import { kubernetes } from "./kubernetes.ts";
import { identity, observability, profiling, telemetry } from "./observation.ts";
import { reporting } from "./reporting.ts";
import { services } from "./services.ts";

/** What the harness adds to a recipe. Every dialect takes `thresholds`, `resilience` and `test`. */
export const OWN_KEYS = { thresholds, accuracy, resilience, test, kubernetes };

/** Keys that say how a file becomes variants. They are gone by the time that a variant is checked. */
export const FORM_KEYS = {
  extends: oneOrMore(line(""), "Files to merge this one over, relative to it. `path:selector` picks variants."),
  base: anything(
    "A config that the overrides beside it are merged over. It runs only if selected, or if there are none.",
  ),
  "override_*": anything("A variant: maps merge over `base`, lists and other values replace, and null deletes."),
  "zip_override_*": anything("A table of variants: each list in it is a column."),
  sweep: anything("Lists of values for `{name}` placeholders. Every combination runs, unless `mode` is `zip`."),
  lock: anything("What srtctl recorded of a run. Set aside, so that a lock file is itself a config."),
};

/** One variant, in either schema. */
export const RECIPE = section("A config.", {
  schema: typed<1 | 2>({
    type: "integer",
    enum: [1, 2],
    default: 1,
    description: "The version of srtctl's format, which sets launch defaults. The keys of both are read under either.",
  }),
  name: line("The job's name. The test's ID if absent."),
  ...OWN_KEYS,
  benchmark,
  engine,
  roles,
  frontend,
  dynamo,
  services,
  health_check: healthCheck,
  ...JOB_KEYS,
  profiling,
  telemetry,
  observability,
  identity,
  reporting,
  backend,
  infra,
});

export type Recipe = Static<typeof RECIPE>;
