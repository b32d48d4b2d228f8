import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Source } from "../model/case.ts";
import type { Problem } from "../model/problem.ts";
import { InputError } from "../support/errors.ts";
import { ConfigError } from "./problems.ts";
import { isNull, type Mapping, type Origin, problemFrom, type Tree, textOf, treeAt, without } from "./tree.ts";
import { deriveVariant, describeMiss, limitCases, selectVariants, type Variant } from "./variant.ts";
import type { YamlFile } from "./yaml.ts";

const MAX_NESTING = 64;
const MAX_INCLUSIONS = 1000;

/** How a dialect's files become variants. */
export interface Expansion {
  read(path: string): YamlFile;
  /** The file's own variants, each merged over `beneath`, which is what it extends. */
  expand(tree: Mapping, beneath: Variant | undefined): Variant[];
  merge(base: Mapping, over: Mapping): Mapping;
  /** Left until all is merged and edited. */
  sweep(variants: Variant[]): Variant[];
}

/** `recipe.yaml:override_a`, unless a file has that very name. */
export function splitSelector(given: string): { path: string; selector?: string } {
  const [, path, selector] = /^(.+):([^:/]+)$/.exec(given) ?? [];
  return path === undefined || existsSync(given) ? { path: given } : { path, selector };
}

/** Reads a file and all that it extends. Throws an InputError if it cannot be expanded. */
export class VariantLoader {
  readonly files: Source["files"] = [];
  readonly warnings: Problem[] = [];
  /** The names of all variants, those that a selector left out included. */
  readonly names = new Set<string>();
  readonly #parsed = new Map<string, YamlFile>();
  readonly #expansion: Expansion;
  #inclusions = 0;

  constructor(expansion: Expansion) {
    this.#expansion = expansion;
  }

  load(given: string, edit: (tree: Mapping) => Mapping): Variant[] {
    const { path, selector } = splitSelector(given);
    const variants = this.#variantsOf(path, []).filter(({ onRequest }) => !onRequest || selector === onRequest);
    const edited = variants.map((variant) => ({ ...variant, tree: edit(variant.tree) }));
    return this.#select(this.#note(this.#expansion.sweep(edited)), selector, (message) => ({ file: path, message }));
  }

  #select(variants: Variant[], selector: string | undefined, blame: (message: string) => Problem): Variant[] {
    const chosen = selectVariants(variants, selector);
    if (chosen.length > 0) return chosen.map((variant) => ({ ...variant, onRequest: undefined }));
    throw new ConfigError(blame(describeMiss(selector ?? "", variants.map(({ label }) => label).filter(Boolean))));
  }

  #note(variants: Variant[]): Variant[] {
    for (const name of variants.flatMap(({ names }) => names)) this.names.add(name);
    return variants;
  }

  /** One file as it is written, which from now on counts among `files`. */
  read(path: string): Mapping {
    const absolute = resolve(path);
    let file = this.#parsed.get(absolute);
    if (!file) {
      file = this.#expansion.read(path);
      this.#parsed.set(absolute, file);
      this.files.push({ path: absolute, sha256: createHash("sha256").update(file.text).digest("hex") });
      this.warnings.push(...file.warnings);
    }
    if (file.tree.kind === "map") return file.tree;
    const message = isNull(file.tree) ? "the file is empty" : "not a config: expected a map of keys";
    throw new ConfigError({ file: path, line: 1, message });
  }

  #variantsOf(path: string, chain: string[]): Variant[] {
    const tree = this.read(path);
    const places = [["extends"], ["base", "extends"]];
    const references = places.flatMap((place) => {
      const value = treeAt(tree, place);
      return value?.kind === "list" ? value.items : value && !isNull(value) ? [value] : [];
    });
    const own = places.reduce((rest, place) => without(rest, place), tree);
    const [first, ...others] = references.map((reference) => this.#parents(reference, path, [...chain, path]));
    if (!first) return this.#note(this.#expansion.expand(own, undefined));

    const beneath = others.reduce((lower, upper) => this.#combine(lower, upper, tree.origin), first);
    const variants: Variant[] = [];
    for (const parent of beneath) {
      const expanded = this.#expansion.expand(own, parent);
      limitCases(selectVariants(expanded, undefined).length * beneath.length, tree.origin, "extends");
      variants.push(...expanded);
    }
    return this.#note(variants);
  }

  #combine(lower: Variant[], upper: Variant[], origin: Origin): Variant[] {
    limitCases(lower.length * upper.length, origin, "extends");
    return lower.flatMap((base) =>
      upper.map((over) => deriveVariant(base, this.#expansion.merge(base.tree, over.tree), over.label, over.names)),
    );
  }

  #parents(reference: Tree, from: string, chain: string[]): Variant[] {
    const blame = (message: string) => problemFrom(reference.origin, "extends", message);
    const written = textOf(reference);
    if (!written) throw new ConfigError(blame("expected a path, or a list of paths"));
    const { path, selector } = splitSelector(isAbsolute(written) ? written : join(dirname(from), written));
    if (!existsSync(path)) throw new ConfigError(blame(`${path} does not exist`));
    const real = realpathSync.native(path);
    if (chain.some((earlier) => realpathSync.native(earlier) === real)) {
      throw new ConfigError(blame(`extends cycle: ${[...chain, path].join(" -> ")}`));
    }
    if (chain.length > MAX_NESTING) throw new ConfigError(blame(`extends is nested deeper than ${MAX_NESTING}`));
    if (++this.#inclusions > MAX_INCLUSIONS) {
      throw new ConfigError(blame(`extends explosion: files are included over ${MAX_INCLUSIONS} times`));
    }

    let variants: Variant[];
    try {
      variants = this.#variantsOf(path, chain);
    } catch (error) {
      throw error instanceof InputError && !(error instanceof ConfigError)
        ? new ConfigError(blame(error.message))
        : error;
    }
    if (selectVariants(variants, selector).length === 0) variants = this.#note(this.#expansion.sweep(variants));
    const chosen = this.#select(variants, selector, blame);
    // A file that picks one variant is that variant.
    return selector !== undefined && chosen.length === 1 ? chosen.map((only) => ({ ...only, label: "" })) : chosen;
  }
}
