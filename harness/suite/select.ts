import { existsSync } from "node:fs";
import { relative } from "node:path";
import { splitSelector } from "../config/extends.ts";
import type { Settings } from "../config/settings.ts";
import { type LoadOptions, loadCases } from "../dialects/index.ts";
import type { LoadedCase } from "../model/case.ts";
import type { Location } from "../model/problem.ts";
import { InputError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";
import type { ConfigFile } from "./discover.ts";
import { selectHandWritten } from "./hand-written.ts";
import { Library } from "./library.ts";
import { type NeedsSource, testsCalled, withNeeds } from "./needs.ts";
import { findTestList, type ListEntry, readTestList } from "./test-list.ts";

export interface SelectedTest extends LoadedCase {
  skip?: { reason: string; location: Location };
  /** The exact IDs of the tests that must end first. */
  needs?: string[];
}

export interface Selection {
  tests: SelectedTest[];
  /** How many tests that were asked for will not run, by the reason. */
  leftOut: Record<string, number>;
  /** How many of `tests` were not asked for, but are needed by one that was. */
  pulledIn?: number;
  list?: string;
  /** Files of tests that ask for their jobs themselves. */
  handWritten?: ConfigFile[];
}

/** The tests of the list in its order, or without a list every config. */
export function selectTests(settings: Settings, options: LoadOptions, cwd: string): Selection {
  const list = settings.testlist && findTestList(settings.testlist, cwd, settings.root);
  const entries = list ? readTestList(list) : undefined;
  const library = new Library(settings, options);
  const { files, leftOut, otherEntries } = selectHandWritten(entries, settings);
  const selection: Selection = entries
    ? { ...fromList(otherEntries, library), list }
    : { tests: library.all(), leftOut: {} };
  if (leftOut > 0) selection.leftOut.excluded = (selection.leftOut.excluded ?? 0) + leftOut;
  const asked = narrow({ ...selection, handWritten: files }, settings);
  const tests = withNeeds(asked.tests, needsIn(library, settings));
  return { ...asked, tests, pulledIn: tests.length - asked.tests.length };
}

/**
 * A short cut for `-t`, which reads only the tests whose IDs match. Undefined where the others might matter: for a test
 * that needs them or may ask for them, for an entry that seems to match nothing, and if no test is left.
 */
export function selectMatching(
  pattern: RegExp,
  settings: Settings,
  options: LoadOptions,
  cwd: string,
): Selection | undefined {
  const all = selectTests(settings, { ...options, only: pattern }, cwd);
  const tests = all.tests.filter(({ id }) => id.match(pattern));
  if (tests.length === 0 || all.handWritten?.length || tests.some((test) => test.case?.needs.length !== 0))
    return undefined;
  const others = all.tests.length - tests.length;
  return { ...all, tests, leftOut: { ...all.leftOut, ...(others > 0 && { "not matched by -t": others }) } };
}

/** The test, after all that it needs. */
export function withItsNeeds(test: SelectedTest, settings: Settings, options: LoadOptions): SelectedTest[] {
  return test.case?.needs.length ? withNeeds([test], needsIn(new Library(settings, options), settings)) : [test];
}

/** For files that were named by path: finds the faults in their `needs`, and adds no test. */
export function checkNeeds(tests: LoadedCase[], settings: Settings, options: LoadOptions): LoadedCase[] {
  let library: Library | undefined;
  const find = (id: string, from: LoadedCase): LoadedCase[] => {
    const fileId = from.id.replace(/:.*/s, "");
    let named = testsCalled(id, tests);
    if (named.length === 0) named = testsCalled(id, loadCases(splitSelector(from.file).path, fileId, options));
    if (named.length > 0 || !existsSync(settings.configs)) return named;
    library ??= new Library(settings, options);
    return library.matching(id);
  };
  const checked = new Map(withNeeds(tests, { find }).map((test) => [test.id, test]));
  return tests.map((test) => (test.case?.needs.length ? (checked.get(test.id) ?? test) : test));
}

function needsIn(library: Library, settings: Settings): NeedsSource<SelectedTest> {
  return {
    find: (id) => library.matching(id),
    canRun: (test) => narrow({ tests: [test], leftOut: {} }, settings).tests.length > 0,
    suggest: (id) => didYouMean(id, library.namesLike(id)),
  };
}

/** The one test with this ID, whether or not a list names it. */
export function findTest(id: string, settings: Settings, options: LoadOptions): SelectedTest {
  const library = new Library(settings, options);
  const matches = library.matching(id);
  const found = matches.find((test) => test.id === id) ?? (matches.length === 1 ? matches[0] : undefined);
  if (found) return found;
  if (matches.length === 0) throw new InputError(`${id} matches no test.${didYouMean(id, library.namesLike(id))}`);
  const some = matches.slice(0, 10).map((test) => test.id);
  throw new InputError(`${id} matches ${matches.length} tests. Name one, such as: ${some.join(", ")}`);
}

export function narrow(selection: Selection, { gpu_type, simulate }: Settings, areNamed = false): Selection {
  const leftOut = { ...selection.leftOut };
  const tests = selection.tests.filter((test) => {
    let reason: string | undefined;
    if (test.unsuited && !(areNamed && test.unsuited.isAssumed)) reason = test.unsuited.reason;
    else if (gpu_type && test.gpuType && test.gpuType !== gpu_type) reason = `not for ${gpu_type}`;
    else if (simulate && test.case && test.case.job.kind !== "serving") reason = "no servers to simulate";
    if (reason) leftOut[reason] = (leftOut[reason] ?? 0) + 1;
    return reason === undefined;
  });
  return { ...selection, tests, leftOut };
}

export function describeSelection(selection: Selection, root: string): string {
  const { tests, handWritten = [], leftOut, list, pulledIn = 0 } = selection;
  const selected = tests.length + handWritten.length;
  const left = Object.values(leftOut).reduce((sum, count) => sum + count, 0);
  const reasons = Object.entries(leftOut).map(([reason, count]) => `${count} ${reason}`);
  const needed = pulledIn > 0 ? `${pulledIn} more needed, ` : "";
  const counts = `${selected - pulledIn + left} requested, ${needed}${selected} selected, ${left} left out`;
  return `${list ? `${relative(root, list)}: ` : ""}${counts}${left > 0 ? ` (${reasons.join(", ")})` : ""}`;
}

function fromList(entries: ListEntry[], library: Library): Omit<Selection, "list"> {
  const chosen = new Map<string, SelectedTest>();
  const excluded = new Set<string>();
  for (const entry of entries) {
    const matches = library.matching(entry.pattern);
    // A variant that its file lacks comes back as an invalid test, which an exclusion would hide.
    const isMiss = ({ id, isUnexpanded }: LoadedCase) => entry.excludes && isUnexpanded && id.includes(":");
    if (matches.every(isMiss)) {
      const test = unmatched(entry, library);
      chosen.set(test.id, test);
    }
    // A broken file that only may be meant is neither excluded nor waived: it may hold other tests too.
    const setsAside = entry.excludes || entry.skip !== undefined;
    const certain = new Set(setsAside ? library.matching(entry.pattern, true).map(({ id }) => id) : []);
    for (const match of matches) {
      const earlier = chosen.get(match.id) ?? match;
      const { timeLimitSeconds } = entry;
      const test = timeLimitSeconds ? { ...earlier, listing: { ...earlier.listing, timeLimitSeconds } } : earlier;
      const skip = entry.skip !== undefined &&
        certain.has(match.id) && { reason: entry.skip, location: entry.location };
      if (!entry.excludes) chosen.set(match.id, skip ? { ...test, skip } : test);
      else if (certain.has(match.id)) excluded.add(match.id);
    }
  }
  const tests = [...chosen.values()].filter((test) => !excluded.has(test.id));
  return { tests, leftOut: tests.length < chosen.size ? { excluded: chosen.size - tests.length } : {} };
}

function unmatched({ pattern, excludes, location }: ListEntry, library: Library): SelectedTest {
  const id = `${excludes ? "!" : ""}${pattern}`;
  const message = `${id} matches no test.${didYouMean(pattern, library.namesLike(pattern))}`;
  return { id, file: location.file, name: id, tags: [], errors: [{ ...location, message }], warnings: [] };
}
