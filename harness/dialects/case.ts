import { applyEdit } from "../config/edits.ts";
import { asList } from "../config/fields.ts";
import { mergePodSettings, ownPodSettings, podSettingsOf } from "../config/pod-settings.ts";
import { inOrder } from "../config/problems.ts";
import { redact } from "../config/secrets.ts";
import { readResilience, readTestSettings } from "../config/test-settings.ts";
import { readThresholds, withOwnThresholds } from "../config/thresholds.ts";
import type { Tree } from "../config/tree.ts";
import type { Variant } from "../config/variant.ts";
import { writeYaml } from "../config/write-yaml.ts";
import type { Case, LoadedCase, Source } from "../model/case.ts";
import type { Dialect } from "./dialect.ts";
import type { LoadOptions } from "./options.ts";
import { seriesKeyOf } from "./series-key.ts";

export interface VariantContext {
  id: string;
  file: string;
  files: Source["files"];
  /** Of all the file's variants. */
  variantNames: Set<string>;
  options: LoadOptions;
}

export function loadVariant(dialect: Dialect, variant: Variant, context: VariantContext): LoadedCase {
  const { id, file, files, variantNames, options } = context;
  const translation = dialect.read(variant.tree, options);
  const { own, findings, job, model, gpuType, secrets, name = id, stored = variant.tree, reporting = {} } = translation;
  const storedNames = asList(own.test?.variant);
  const named = { ...variant, names: [...variant.names, ...storedNames] };
  const allNames = storedNames.length > 0 ? new Set([...variantNames, ...storedNames]) : variantNames;
  const thresholds = readThresholds(own.thresholds ?? [], named, allNames, findings);
  const settings = readTestSettings(own.test ?? {}, findings);
  const ownPods = ownPodSettings(own, options.site, findings);

  const errors = inOrder(findings.errors);
  const loaded: LoadedCase = {
    id,
    file,
    name,
    tags: asList(own.test?.tags),
    gpuType,
    errors,
    warnings: findings.warnings,
  };
  if (translation.unsuited) loaded.unsuited = translation.unsuited;
  if (!job || errors.length > 0) return loaded;

  const variables = Object.fromEntries(settings.requiresEnv.map((each) => [each, options.env[each]]));
  const testCase: Case = {
    id,
    name,
    source: sourceOf(dialect.name, files, { ...named, tree: stored }),
    thresholds: [...(translation.thresholds ?? []), ...thresholds],
    ...(translation.headlineMetrics && { headlineMetrics: translation.headlineMetrics }),
    ...(translation.perfLabels && { perfLabels: translation.perfLabels }),
    ...(translation.labels && { labels: translation.labels }),
    ...settings,
    resilience: readResilience(own.resilience ?? {}),
    needs: asList(own.test?.needs),
    get seriesKey() {
      return seriesKeyOf(job, model, variables);
    },
    pods: mergePodSettings(translation.pods ?? podSettingsOf(options.site), ownPods),
    job,
    secrets,
    reporting: () => reporting,
    locate: findings.locate,
  };
  return { case: testCase, ...loaded };
}

/** Apart from the case, whose other getters would otherwise keep the tree alive. Only a run needs the text. */
function sourceOf(dialect: string, files: Source["files"], variant: Variant): Source {
  return {
    dialect,
    files,
    get resolved() {
      return standAlone(variant);
    },
  };
}

function standAlone(variant: Variant): string {
  const tree = withOwnThresholds(variant);
  const { origin } = tree;
  const items = [...new Set(variant.names)].map((value): Tree => ({ kind: "scalar", value, origin }));
  const names = { path: ["test", "variant"], value: { kind: "list", items, origin } as const };
  return writeYaml(redact(items.length > 0 ? applyEdit(tree, names) : tree));
}
