import { loadCases } from "../dialects/index.ts";
import type { LoadedCase } from "../model/case.ts";
import { loadOptionsOf, type Project } from "../suite/project.ts";
import type { RunTest } from "./admit.ts";

export function hasEdits({ settings }: Project): boolean {
  return settings.set.length + settings.unset.length > 0;
}

/** Under `--set`, gives each test its config without the edits: an experiment is judged against that one's series. */
export function withUnedited(tests: RunTest[], project: Project): RunTest[] {
  if (!hasEdits(project)) return tests;
  const options = { ...loadOptionsOf(project), set: [], unset: [] };
  const loaded = new Map<string, Map<string, LoadedCase>>();
  const find = (file: string, id: string): LoadedCase | undefined => {
    const variants =
      loaded.get(file) ?? new Map(loadCases(file, id.replace(/:.*$/s, ""), options).map((each) => [each.id, each]));
    loaded.set(file, variants);
    return variants.get(id);
  };
  return tests.map((test) => {
    if (!test.case || test.unedited || test.isProbe) return test;
    // `base` is loaded only when it is asked for by name.
    const original = find(test.file, test.id) ?? find(`${test.file}:base`, test.id);
    return { ...test, unedited: original?.case };
  });
}
