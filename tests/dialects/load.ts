import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { type LoadOptions, loadCases } from "../../harness/dialects/index.ts";
import type { ServingJob } from "../../harness/model/job.ts";

export const SIMULATOR = `schema: 2
engine: simulator
roles: {agg: {nodes: 1, workers: 1}}
benchmark: {type: sa-bench, isl: 8, osl: 4, concurrencies: [2]}
`;

export const SGLANG = `schema: 2
model: {path: /models/m, container: engine}
engine: sglang
roles: {agg: {nodes: 1, workers: 1}}
benchmark: {type: sa-bench, isl: 8, osl: 4, concurrencies: [2]}
`;

export const indent = (text: string) => text.replace(/^(?=.)/gm, "  ");

/** A folder with these files, removed after the test. */
export function folderWith(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(tmpdir(), "disagg-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

type Options = Partial<LoadOptions> & { files?: Record<string, string>; selector?: string };

/** Loads `text` as t.yaml, with the ID `t`. */
export function load(text: string | Buffer, { files, selector, ...options }: Options = {}) {
  const file = join(folderWith({ ...files, "t.yaml": text }), "t.yaml");
  const all = { site: {}, env: {}, images: [], set: [], unset: [], ...options };
  return loadCases(selector ? `${file}:${selector}` : file, "t", all);
}

export function validCases(text: string | Buffer, options?: Options) {
  const loaded = load(text, options);
  expect(loaded.flatMap(({ errors }) => errors)).toEqual([]);
  return loaded.flatMap((each) => (each.case ? [{ ...each.case, job: each.case.job as ServingJob }] : []));
}

export function caseOf(text: string | Buffer, options?: Options) {
  const cases = validCases(text, options);
  expect(cases).toHaveLength(1);
  return cases[0];
}

export const jobOf = (text: string | Buffer, options?: Options) => caseOf(text, options).job;
export const idsOf = (text: string, options?: Options) => validCases(text, options).map(({ id }) => id);

const brief = ({ line, key, message }: { line?: number; key?: string; message: string }) =>
  [line, key, message].filter(Boolean).join(" ");

/** Each as `line key message`. */
export const errorsOf = (text: string, options?: Options) => load(text, options)[0].errors.map(brief);
export const warningsOf = (text: string, options?: Options) => load(text, options)[0].warnings.map(brief);
export const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
