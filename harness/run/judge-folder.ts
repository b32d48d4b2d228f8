import { join } from "node:path";
import { glob } from "tinyglobby";
import { checkIntegrity, clientLimitedCause, type Found } from "../gates/integrity.ts";
import { withDerived } from "../metrics/derive.ts";
import { isAt, type Result } from "../metrics/result.ts";
import type { Threshold } from "../model/case.ts";
import type { Expectation, LaunchPlan } from "../model/plan.ts";
import type { Verdict } from "../model/verdict.ts";
import { type ParsedFile, parseResultFile } from "../parsers/index.ts";
import { InputError } from "../support/errors.ts";
import { type Rules, triage } from "../triage/index.ts";
import { withoutRepeats } from "./collect.ts";
import { type Heading, verdictOf, withThresholds } from "./judge.ts";
import { readJob } from "./read-job.ts";

export interface FolderTest {
  heading: Heading;
  plan: LaunchPlan;
  thresholds: Threshold[];
  maxErrorRate: number;
}

/** A verdict on the files that a job left, whoever launched it. No scheduler is asked, and no history. */
export async function judgeFolder(dir: string, test: FolderTest, rules: Rules): Promise<Verdict> {
  const { heading, plan, thresholds, maxErrorRate } = test;
  const { record, found: planned } = await readJob({ dir, plan, rules, hasFailed: false });
  // A job of ours leaves its results where its plan says, or not at all.
  const found = record.startedAt === undefined ? await withSought(planned, dir, plan) : planned;
  const results = found.flatMap((each) => each.results);
  const checks = found.flatMap((each) => checkIntegrity(each, maxErrorRate));
  const verdict = { ...verdictOf(heading, [], "passed"), results, checks };
  const limited = record.failure ? undefined : clientLimitedCause(found, checks);
  if (limited) return { ...verdict, status: "infra", cause: limited };

  const faults = [record.failure?.message ?? [], checks.flatMap(({ ok, message }) => (ok ? [] : message))].flat();
  if (faults.length === 0) return withThresholds(verdict, thresholds);
  const { class: kind, evidence, hint } = await triage([dir], rules);
  const blamed = kind === "none" ? { class: "incomplete" } : { class: kind, evidence, hint };
  return { ...verdict, status: "failed", cause: { ...blamed, message: faults.join("\n") } };
}

/** Where the planned files are absent, the results are sought in all the others by what they hold. */
async function withSought(planned: Found[], dir: string, plan: LaunchPlan): Promise<Found[]> {
  let files: ParsedFile[] | undefined;
  const found: Found[] = [];
  for (const each of planned) {
    const { expectation } = each;
    const isAbsent = !expectation.patterns && (await glob(expectation.files, { cwd: dir })).length === 0;
    if (isAbsent) files ??= await parseAll(dir);
    const fitting = (isAbsent ? (files ?? []) : []).map((file) => ({
      ...file,
      results: file.results.filter((result) => isFor(result, expectation, plan)),
    }));
    const results = withoutRepeats(fitting).map(({ point, metrics }) =>
      withDerived({ point: { ...point, ...expectation.point }, metrics }, plan.workerGpus),
    );
    const clientLimit = fitting.find((file) => file.clientLimit && file.results.length > 0)?.clientLimit;
    found.push(results.length > 0 ? { expectation, results, faults: [], clientLimit } : each);
  }
  return found;
}

async function parseAll(dir: string): Promise<ParsedFile[]> {
  const files: ParsedFile[] = [];
  for (const name of (await glob("**/*.{json,csv,log,out,txt}", { cwd: dir, followSymbolicLinks: false })).sort()) {
    try {
      files.push(await parseResultFile(join(dir, name)));
    } catch (error) {
      // Most files hold no result. One that should have leaves its point without any.
      if (!(error instanceof InputError)) throw error;
    }
  }
  return files;
}

function isFor({ point, metrics }: Result, { point: wanted, sign }: Expectation, { expects }: LaunchPlan): boolean {
  if (!sign) return Object.keys(wanted).length > 0 && isAt(point, wanted);
  // A result that does not say where it was measured can only be the one of its kind.
  const isAlone = expects.filter((each) => JSON.stringify(each.sign) === JSON.stringify(sign)).length === 1;
  return sign.metric in metrics && isAt(point, sign.at ?? {}) && (isAlone || isAt(point, wanted));
}
