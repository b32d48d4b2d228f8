import { relative, resolve } from "node:path";
import picomatch from "picomatch";
import type { Settings } from "../config/settings.ts";
import { type LoadOptions, loadCases } from "../dialects/index.ts";
import type { LoadedCase } from "../model/case.ts";
import { groupBy } from "../support/group-by.ts";
import { readTextFile } from "../support/text-file.ts";
import { type ConfigFile, cleanId, discover } from "./discover.ts";
import { isPytestId, pytestIdsLike, pytestMatcher } from "./pytest-ids.ts";

/** The configs folder, of which a file is loaded only when an entry may mean it. */
export class Library {
  readonly #settings: Settings;
  readonly #options: LoadOptions;
  readonly #files: Map<string, ConfigFile[]>;
  readonly #loaded = new Map<string, LoadedCase[]>();
  readonly #byId = new Map<string, LoadedCase>();
  #matchPytestId: ReturnType<typeof pytestMatcher> | undefined;

  constructor(settings: Settings, options: LoadOptions) {
    this.#settings = settings;
    this.#options = options;
    this.#files = groupBy(discover(settings.configs, settings.configs), ({ id }) => id);
  }

  all(): LoadedCase[] {
    return [...this.#files.keys()].flatMap((id) => this.#load(id));
  }

  /** Unless `onlyCertain`, also the broken files that may hold a match: dropping one in silence would be a false green. */
  matching(written: string, onlyCertain = false): LoadedCase[] {
    const tag = written.match(/^tag:\s*(.+)$/)?.[1];
    if (tag) return this.all().filter((test) => test.tags.includes(tag) || (!onlyCertain && mayHideTag(test, tag)));

    const aliased = this.#aliased(written);
    if (aliased.length > 0 || isPytestId(written)) return aliased;

    const pattern = this.#asId(written);
    const [, filePattern = "", variantPattern] = pattern.match(/^([^:]*)(?::(.*))?$/s) ?? [];
    if (this.#files.has(filePattern)) return this.#variants(filePattern, variantPattern, onlyCertain);
    if (!/[*?{]/.test(pattern)) {
      const inFolder = [...this.#files.keys()].filter((id) => id.startsWith(`${pattern.replace(/\/$/, "")}/`));
      return inFolder.flatMap((id) => this.#load(id));
    }
    // `*` crosses `/` and `:` alike: an ID is a name, not a path.
    const isMatch = picomatch(pattern, { bash: true, dot: true });
    const fixedStart = filePattern.replace(/[*?{].*$/s, "");
    const fits = (id: string, test: LoadedCase) =>
      isMatch(id) || isMatch(test.id) || (!onlyCertain && mayHideVariant(test, pattern));
    return [...this.#files.keys()]
      .filter((id) => id.startsWith(fixedStart))
      .flatMap((id) => this.#load(id).filter((test) => fits(id, test)));
  }

  namesLike(pattern: string): string[] {
    if (isPytestId(pattern)) return pytestIdsLike(pattern, [...this.#files.values()].flat());
    if (pattern.startsWith("tag:")) return this.all().flatMap((test) => test.tags.map((tag) => `tag:${tag}`));
    return [...this.#files.keys(), ...[...this.#loaded.values()].flat().map((test) => test.id)];
  }

  /** By the ID that pytest gave it, unless a test has that very ID here. */
  #aliased(written: string): LoadedCase[] {
    if (this.#files.has(written)) return [];
    this.#matchPytestId ??= pytestMatcher([...this.#files.values()].flat());
    const { files, variant, name } = this.#matchPytestId(written);
    const [file, twin] = files;
    if (!file) return [];
    if (twin) {
      const message = `${written} fits ${twin.path} too: name one of them by its path`;
      return [
        { id: written, file: file.path, name: written, tags: [], errors: [{ file: file.path, message }], warnings: [] },
      ];
    }
    const tests = variant ? loadCases(`${file.path}:${variant}`, file.id, this.#options) : this.#load(file.id);
    // Several variants would share the one name.
    return tests.length === 1 && name ? tests.map((test) => ({ ...test, listing: { alias: name } })) : tests;
  }

  /** People also paste paths. */
  #asId(written: string): string {
    const slashed = written.replaceAll("\\", "/");
    const under = relative(this.#settings.configs, resolve(this.#settings.root, slashed));
    const isPath = under !== "" && !under.startsWith("..") && !this.#files.has(cleanId(slashed));
    return cleanId(isPath ? under : slashed.replace(/^\.\//, ""));
  }

  #variants(fileId: string, variant: string | undefined, onlyCertain: boolean): LoadedCase[] {
    const tests = this.#load(fileId);
    if (variant === undefined) return tests;
    if (tests[0]?.isUnexpanded) return onlyCertain ? [] : tests;
    const exact = this.#byId.get(`${fileId}:${variant}`);
    if (exact) return [exact];
    const isMatch = picomatch(variant || "\0", { bash: true });
    const named = tests.filter((test) => isMatch(test.id.slice(fileId.length + 1)));
    if (named.length > 0) return named;
    // Selectors that are no variant's ID: `base`, a zip group's key, one of TensorRT-LLM's modes.
    const selected = loadCases(`${this.#files.get(fileId)?.[0]?.path}:${variant}`, fileId, this.#options);
    return selected.filter((test) => test.id !== fileId);
  }

  #load(id: string): LoadedCase[] {
    const [file, twin] = this.#files.get(id) ?? [];
    if (!file) return [];
    const known = this.#loaded.get(id);
    if (known) return known;
    const clash = { file: file.path, message: `has the same ID as ${twin?.path}; rename one of them` };
    const tests = twin
      ? [{ id, file: file.path, name: id, tags: [], isUnexpanded: true, errors: [clash], warnings: [] }]
      : loadCases(file.path, id, this.#options);
    this.#loaded.set(id, tests);
    for (const test of tests) this.#byId.set(test.id, test);
    return tests;
  }
}

function mayHideTag(test: LoadedCase, tag: string): boolean {
  return test.errors.length > 0 && test.tags.length === 0 && mayMention(test.file, tag);
}

function mayHideVariant({ id, file, isUnexpanded }: LoadedCase, glob: string): boolean {
  if (!isUnexpanded) return false;
  const fits = (start: string) => picomatch.isMatch(id, start || "\0", { bash: true, dot: true });
  if (glob.includes(":")) return fits(glob.replace(/:.*/s, ""));
  // A variant's name has no `/`, so it can be meant only by what follows the last one.
  return fits(glob.replace(/\*[^/]*$/, "*")) && mayMention(file, glob.match(/[\w.-]+/g)?.at(-1) ?? "");
}

function mayMention(file: string, word: string): boolean {
  try {
    const text = readTextFile(file);
    return text.includes(word) || /^[^#\n]*\bextends["']?\s*:/m.test(text);
  } catch {
    return true;
  }
}
