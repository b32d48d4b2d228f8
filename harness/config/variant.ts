import picomatch from "picomatch";
import { didYouMean } from "../support/nearest.ts";
import { ConfigError } from "./problems.ts";
import { type Mapping, type Origin, problemFrom } from "./tree.ts";

const MAX_CASES = 10_000;

/** One of the configs that a file stands for. */
export interface Variant {
  tree: Mapping;
  /** What follows the colon in its ID; empty if it is the file's only one. */
  label: string;
  /** All that a selector or `when.variant` may call it: its key, its group, its label. */
  names: string[];
  /** Runs only when it is selected by this name. */
  onRequest?: string;
}

/** A variant that is derived from `parent`, and also answers to its names. */
export function deriveVariant(parent: Variant, tree: Mapping, label: string, otherNames: string[] = []): Variant {
  const joined = [parent.label, label].filter(Boolean).join("_");
  const names = [...new Set([...parent.names, ...otherNames, label, joined])].filter(Boolean);
  return { ...parent, tree, label: joined, names };
}

/** Text as part of an ID: no spaces, no brackets, nothing that a glob or a test list would act on. */
export function asLabel(text: string): string {
  return text.replace(/[^\p{L}\p{N}_.+=@-]+/gu, "-");
}

export function matchesName(names: Iterable<string>, glob: string): boolean {
  return [...names].some((name) => name === glob || (/[*?{]/.test(glob) && picomatch.isMatch(name, glob)));
}

export function selectVariants(variants: Variant[], selector: string | undefined): Variant[] {
  return variants.filter(({ names, onRequest }) => {
    if (selector === undefined) return !onRequest;
    return onRequest ? selector === onRequest : matchesName(names, selector);
  });
}

export function describeMiss(wanted: string, names: string[]): string {
  if (names.length === 0) return `no variant matches ${wanted}: the file has no variants`;
  const shown = `${names.slice(0, 12).join(", ")}${names.length > 12 ? ", …" : ""}`;
  return `no variant matches ${wanted}.${didYouMean(wanted, names)} There are: ${shown}`;
}

/** Call it before making that many. */
export function limitCases(count: number, origin: Origin, key?: string): void {
  if (count <= MAX_CASES) return;
  throw new ConfigError(problemFrom(origin, key, `this gives ${count} cases, over the limit of 10,000 from one file`));
}
