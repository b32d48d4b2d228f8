import { existsSync } from "node:fs";
import { loadCases } from "../dialects/index.ts";
import type { LoadedCase } from "../model/case.ts";
import { describeProblem } from "../model/problem.ts";
import type { RunTest } from "../run/admit.ts";
import { discover, idOf } from "../suite/discover.ts";
import { planTest } from "../suite/planned.ts";
import { loadOptionsOf, type Project } from "../suite/project.ts";
import { isPytestId, pytestMatcher } from "../suite/pytest-ids.ts";
import { InputError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";

/** One test from today's files, by its ID or as FILE[:variant]. The edits go over those of the command line. */
export function loadNamedTest(name: string, project: Project, set: string[] = [], images: string[] = []): LoadedCase {
  const { configs } = project.settings;
  const [, stem = "", selector] = name.match(/^([^:]*)(?::(.*))?$/s) ?? [];
  const isPath = /\.\w+$/.test(stem) && existsSync(stem) && !isPytestId(name);
  const files = isPath ? [] : discover(configs, configs);
  const aliased = pytestMatcher(files)(name);
  const alias = aliased.files.length === 1 ? aliased.files[0] : undefined;
  const variant = alias ? aliased.variant : selector;
  const file = isPath
    ? { path: stem, id: idOf(stem, configs, project.cwd) }
    : (alias ?? files.find(({ id }) => id === stem));
  if (!file) {
    const ids = files.map(({ id }) => id);
    throw new InputError(`there is no test ${name} in ${configs}.${didYouMean(stem, ids)}`);
  }
  const given = loadOptionsOf(project);
  const options = { ...given, set: [...given.set, ...set], images: [...given.images, ...images] };
  const tests = loadCases(variant === undefined ? file.path : `${file.path}:${variant}`, file.id, options);
  const [test, other] = tests;
  if (test && !other) return { ...test, file: file.path };
  throw new InputError(`${name} has several variants: choose one of ${tests.map(({ id }) => id).join(", ")}`);
}

/** What keeps a test from running, as far as can be told without a cluster. */
export function problemsOf(test: LoadedCase, { settings }: Project): string | undefined {
  return planTest(test, settings).errors.map(describeProblem).join("\n") || undefined;
}

/** The test, to be run only for its figures. The label keeps its config and folders apart from its siblings'. */
export function asProbe(test: LoadedCase, label: string, repeat: number): RunTest {
  return { ...test, id: `${test.id}@${label}`, repeat, isProbe: true, ignoresWaiver: true };
}
