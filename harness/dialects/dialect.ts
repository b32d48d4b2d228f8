import type { Static, TObject } from "typebox";
import type { OWN_KEYS } from "../config/catalogue/recipe.ts";
import type { Findings } from "../config/findings.ts";
import type { Mapping } from "../config/tree.ts";
import type { Variant } from "../config/variant.ts";
import type { YamlFile } from "../config/yaml.ts";
import type { Case, LoadedCase } from "../model/case.ts";
import type { Job } from "../model/job.ts";
import type { Problem } from "../model/problem.ts";
import type { Reporting } from "../model/reporting.ts";
import type { LoadOptions } from "./options.ts";

/**
 * A format of config. `extends`, overrides, sweeps, `--set`, and the keys `thresholds`, `resilience` and `test`
 * are handled around it, so it only has to turn one merged config into a job.
 */
export interface Dialect {
  name: string;
  /** For files that are not YAML. Throws an InputError if one cannot be read. */
  syntax?: { extension: string; read(path: string): YamlFile };
  recognises(tree: Mapping): boolean;
  /** The dialect's own way to stand for several tests. What it returns must expand no further. */
  expand?(variant: Variant, warnings: Problem[], read: (path: string) => Mapping): Variant[];
  read(tree: Mapping, options: LoadOptions): Translation;
}

export type OwnKeys = Partial<Static<TObject<typeof OWN_KEYS>>>;

export interface Translation {
  /** Every problem so far, those of `check` included. */
  findings: Findings;
  /** As checked: a dialect's schema includes them. */
  own: Pick<OwnKeys, "thresholds" | "resilience" | "test" | "kubernetes">;
  name?: string;
  gpuType?: string;
  unsuited?: LoadedCase["unsuited"];
  /** Absent if it could not be read. */
  job?: Job;
  /** For the series key: the model as the config names it, not as a path of this machine. */
  model: { path?: string; precision?: string };
  secrets: Record<string, string>;
  reporting?: Reporting;
  /** What the dialect's own keys add. The user's `thresholds` follow these. */
  thresholds?: Case["thresholds"];
  /** In place of the usual ones, unless `test.headline_metrics` says otherwise. */
  headlineMetrics?: string[];
  labels?: Case["labels"];
  /** In place of the site's settings. The config's `kubernetes` goes over them. */
  pods?: Case["pods"];
  perfLabels?: Case["perfLabels"];
  /** What to store in place of the config as written, where that depends on more than its text. */
  stored?: Mapping;
}
