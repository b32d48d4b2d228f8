import { existsSync } from "node:fs";
import { join } from "node:path";
import { subject, withUnit } from "../../gates/figures.ts";
import { checkThreshold } from "../../gates/thresholds.ts";
import type { Result } from "../../metrics/result.ts";
import { meanOf } from "../../metrics/samples.ts";
import type { Case } from "../../model/case.ts";
import { describeProblem } from "../../model/problem.ts";
import type { Check } from "../../model/verdict.ts";
import { shown } from "../../reports/failure.ts";
import { thresholdsOn } from "../../run/judge.ts";
import { isMeasured } from "../../run/next-step.ts";
import type { PastTest } from "../../store/history.ts";
import { JOURNAL_NAME, readJournal } from "../../store/journal.ts";
import { findRun, isRunId } from "../../store/run-folder.ts";
import type { RunState } from "../../store/run-state.ts";
import type { Project } from "../../suite/project.ts";
import { InputError, UsageError, writeFailure } from "../../support/errors.ts";
import { plural } from "../../support/plural.ts";
import { redact, secretValues } from "../../support/redact.ts";
import { printJson, warn } from "../command.ts";
import { describeHistory, type HistoryOptions, openHistory, seriesNamed } from "../history-options.ts";
import { loadNamedTest } from "../named-test.ts";
import { projectFrom } from "../selection.ts";
import { writeThresholds } from "./write.ts";

interface Options extends HistoryOptions {
  run: string;
  reason: string;
  write?: boolean;
}

interface Accepted {
  id: string;
  levels: { metric: string; at: Result["point"]; value: number }[];
  written?: { file: string; thresholds: unknown[] };
  stillFailing: Check[];
}

export async function accept(ids: string[], options: Options): Promise<void> {
  if (options.reason.trim() === "") throw new UsageError("--reason: say why the new level is accepted");
  const project = projectFrom({ track: options.track });
  const state = storedRun(project.settings.reports, options.run);
  const run = state?.header.id ?? options.run;
  if (state && !state.header.record) {
    throw new InputError(
      `run ${run} is not in the history: reruns, rehearsals and runs with --set or --no-record never are. ` +
        "Accept a run that was recorded.",
    );
  }
  const settings = { ...project.settings, track: options.track ?? state?.header.track ?? project.settings.track };
  const history = await openHistory(settings);
  const recorded = history.seriesIn(run);
  if (recorded.length === 0) throw new InputError(`run ${run} is not in ${describeHistory(settings)}`);
  const names = [...new Set(ids.flatMap((id) => seriesNamed(recorded, id, `the record of run ${run}`)))];
  const tests = (await Promise.all(names.map(({ series }) => history.at(series, run)))).flatMap((test) => test ?? []);

  const reason = redact(options.reason, secretValues(project.env));
  await history
    .accept({ run, series: names.map(({ series }) => series), reason, acceptedAt: new Date().toISOString() })
    .catch((error) => {
      throw new InputError(writeFailure(`to ${describeHistory(settings)}`, error));
    });
  const accepted = tests.map((test) => reconcile(test, jobsOf(test, state), project, options.write));
  if (options.json) printJson({ run, reason, tests: accepted });
  else console.log(accepted.map((each) => describe(each, run, options.write)).join("\n"));
}

/** A runner with an empty disk has the history, and no run's folder. */
function storedRun(reports: string, run: string): RunState | undefined {
  const isElsewhere = isRunId(run) && !existsSync(join(reports, run, JOURNAL_NAME));
  return isElsewhere ? undefined : readJournal(findRun(reports, run));
}

/** Each measured job's results. The history has only the headline figures. */
function jobsOf({ id, figures }: PastTest, state: RunState | undefined): Result[][] {
  const jobs = state?.tests.get(id)?.jobs.filter(isMeasured) ?? [];
  if (jobs.length > 0) return jobs.map((job) => job.outcome?.results ?? []);
  const results = new Map<string, Result>();
  for (const { metric, at, samples } of figures) {
    const key = JSON.stringify(at);
    results.set(key, { point: at, metrics: { ...results.get(key)?.metrics, [metric]: meanOf(samples) } });
  }
  return [[...results.values()]];
}

/** Holds the test's thresholds, as they are today, against the accepted figures. */
function reconcile(test: PastTest, jobs: Result[][], project: Project, write: boolean | undefined): Accepted {
  const { id, cluster, figures } = test;
  const regressed = figures.filter((figure) => figure.regressed);
  const moved = regressed.length > 0 ? regressed : figures;
  const accepted: Accepted = {
    id,
    levels: moved.map(({ metric, at, samples }) => ({ metric, at, value: meanOf(samples) })),
    stillFailing: [],
  };
  const load = (): Case => {
    const loaded = loadNamedTest(id, project);
    if (!loaded.case) throw new InputError(loaded.errors.map(describeProblem).join("\n"));
    return loaded.case;
  };
  try {
    if (write) accepted.written = writeThresholds(loadNamedTest(id, project).file, load, cluster, jobs);
    accepted.stillFailing = thresholdsOn(cluster, load().thresholds).flatMap((threshold) =>
      checkThreshold(threshold, jobs[0] ?? []).filter((check) => !check.ok),
    );
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    warn(`${id} is accepted, but its thresholds were not ${write ? "written" : "checked"}: ${error.message}`);
    if (write) process.exitCode = 1;
  }
  return accepted;
}

function describe({ id, levels, written, stillFailing }: Accepted, run: string, write: boolean | undefined): string {
  const place = ({ location }: Check): string => (location ? ` (${shown(location.file)}:${location.line})` : "");
  return [
    `${id}: accepted from run ${run}`,
    ...levels.map(({ metric, at, value }) => `  ${subject(metric, at)}: ${withUnit(value, metric)}`),
    ...(written ? [`  Wrote ${plural(written.thresholds.length, "threshold")} to ${shown(written.file)}`] : []),
    ...stillFailing.map((check) => `  Would still fail: ${check.message}${place(check)}`),
    ...(stillFailing.length > 0 && !write ? ["  Edit that threshold, or add --write."] : []),
  ].join("\n");
}
