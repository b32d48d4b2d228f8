import { applyEdit, type Edit, parseEdits } from "../config/edits.ts";
import { splitSelector, VariantLoader } from "../config/extends.ts";
import { ConfigError, inOrder } from "../config/problems.ts";
import type { Mapping } from "../config/tree.ts";
import { readYaml, type YamlFile } from "../config/yaml.ts";
import type { Case, LoadedCase } from "../model/case.ts";
import type { Problem } from "../model/problem.ts";
import { InputError } from "../support/errors.ts";
import { loadVariant } from "./case.ts";
import { cloudai } from "./cloudai/index.ts";
import type { Dialect } from "./dialect.ts";
import type { LoadOptions } from "./options.ts";
import { srtctl } from "./srtctl/index.ts";
import { expandOverrides, mergeRecipes, withEngineAsMap } from "./srtctl/overrides.ts";
import { expandSweeps } from "./srtctl/sweep.ts";
import { tau } from "./tau/index.ts";
import { trtllm } from "./trtllm/index.ts";

export type { LoadOptions } from "./options.ts";

/** The first that recognises a config reads it. srtctl is last: other formats share some of its keys. */
const DIALECTS: Dialect[] = [cloudai, trtllm, tau, srtctl];

/** A file's variants, valid or not. `file` may end in `:selector`. One that cannot be expanded gives one case. */
export function loadCases(file: string, baseId: string, options: LoadOptions): LoadedCase[] {
  try {
    return loadFile(file, baseId, options);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const errors = error instanceof ConfigError ? error.problems : [{ message: error.message }];
    const { selector } = splitSelector(file);
    const id = selector === undefined ? baseId : `${baseId}:${selector}`;
    return [{ id, file, name: id, tags: [], isUnexpanded: true, errors, warnings: [] }];
  }
}

function loadFile(file: string, baseId: string, options: LoadOptions): LoadedCase[] {
  const { path } = splitSelector(file);
  const edits = parseEdits(options.set, options.unset, path);
  const warnings: Problem[] = [];
  const loader: VariantLoader = new VariantLoader({
    read: readFile,
    expand: (tree, beneath) => expandOverrides(tree, beneath, edits, warnings),
    merge: (base, over) => mergeRecipes(base, over, true),
    sweep: (variants) =>
      expandSweeps(variants, warnings).flatMap(
        (each) => dialectOf(each.tree)?.expand?.(each, warnings, (other) => loader.read(other)) ?? each,
      ),
  });
  const variants = loader.load(file, (tree) => edits.reduce(edit, tree));

  if (!variants.some(({ tree }) => dialectOf(tree))) {
    const message = "not a config: it has none of a recipe's sections, such as engine, roles or benchmark";
    throw new ConfigError({ file: path, line: 1, message });
  }

  const seen = new Set<string>();
  return variants.map((variant) => {
    const id = variant.label ? `${baseId}:${variant.label}` : baseId;
    if (seen.has(id)) throw new ConfigError({ file: path, message: `two variants have the ID ${id}` });
    seen.add(id);
    if (options.only && !id.match(options.only)) return { id, file, name: id, tags: [], errors: [], warnings: [] };
    const context = { id, file, files: loader.files, variantNames: loader.names, options };
    const loaded = loadVariant(dialectOf(variant.tree) ?? srtctl, variant, context);
    // Variants share most of their trees, so only a file's single one is worth it.
    if (options.isCompact && loaded.case && variants.length === 1) dropTree(loaded.case, file, baseId, options);
    return { ...loaded, warnings: inOrder([...loader.warnings, ...warnings, ...loaded.warnings]) };
  });
}

/** The tree is most of a case's memory. The few problems that are found later get their lines from the file again. */
function dropTree(testCase: Case, file: string, baseId: string, options: LoadOptions): void {
  let locate: Case["locate"] | undefined;
  testCase.source = { ...testCase.source };
  testCase.locate = (key) => {
    locate ??= loadCases(file, baseId, { ...options, isCompact: false })[0]?.case?.locate;
    return locate?.(key) ?? { file, key };
  };
}

function dialectOf(tree: Mapping): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.recognises(tree));
}

function readFile(path: string): YamlFile {
  const syntax = DIALECTS.find((each) => each.syntax && path.toLowerCase().endsWith(each.syntax.extension))?.syntax;
  return syntax ? syntax.read(path) : readYaml(path);
}

function edit(tree: Mapping, change: Edit): Mapping {
  return applyEdit(change.path[0] === "engine" && change.path.length > 1 ? withEngineAsMap(tree) : tree, change);
}
