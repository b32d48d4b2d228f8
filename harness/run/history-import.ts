import { figureKey } from "../metrics/samples.ts";
import { describeProblem } from "../model/problem.ts";
import type { PerfRow } from "../parsers/perf-csv.ts";
import { History } from "../store/history.ts";
import {
  type Definition,
  digestOf,
  type Figure,
  type RecordedTest,
  recordKey,
  type SeriesName,
  serialize,
  sharedKey,
} from "../store/history-record.ts";
import type { ObjectStore } from "../store/object-store.ts";
import { planTest } from "../suite/planned.ts";
import { loadOptionsOf, type Project } from "../suite/project.ts";
import { findTest } from "../suite/select.ts";
import { InputError } from "../support/errors.ts";
import { groupBy } from "../support/group-by.ts";
import { secretValues } from "../support/redact.ts";
import { definitionOf, seriesKeyOf, seriesNameOf } from "./history-series.ts";

interface Destination {
  project: Project;
  cluster: string;
  store: ObjectStore;
}

export interface ImportReport {
  /** Counted as tests in runs. */
  added: number;
  known: number;
  leftOut: { name: string; reason: string }[];
}

/** Keys that are no part of what defines a measurement. */
const INCIDENTAL = /^slurm\.|container_image$|model_path$/;

/** Adds each of a test's past jobs to the series that the test belongs to today. Importing twice adds nothing. */
export async function importHistory(rows: PerfRow[], destination: Destination): Promise<ImportReport> {
  const { store, project } = destination;
  const { track } = project.settings;
  const history = await History.open(store, track);
  const report: ImportReport = { added: 0, known: 0, leftOut: [] };
  const runs = new Map<string, RecordedTest[]>();
  for (const [name, own] of groupBy(rows, (row) => row.test)) {
    try {
      const jobs = jobsOf(own);
      const { series, definition } = seriesOf(name, destination);
      await store.put(sharedKey(digestOf(definition)), serialize(definition));
      for (const [startedAt, figures] of jobs) {
        const fellows = runs.get(startedAt) ?? [];
        const isKnown = [...history.seriesIn(runIdOf(startedAt)), ...fellows].some(
          (each) => each.series === series.series,
        );
        report[isKnown ? "known" : "added"]++;
        const test = {
          ...series,
          definition: digestOf(definition),
          simulated: false,
          nodes: [],
          identity: {},
          figures,
        };
        if (!isKnown) runs.set(startedAt, [...fellows, test]);
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      report.leftOut.push({ name, reason: error.message });
    }
  }

  for (const [startedAt, tests] of runs) {
    const run = { id: runIdOf(startedAt), startedAt, labels: {} };
    const roster = { tests: tests.map(({ id, cluster, series }) => ({ id, cluster, series })) };
    await store.put(sharedKey(digestOf(roster)), serialize(roster));
    await store.put(recordKey(track, run.id, roster), serialize({ run, tests }));
  }
  return report;
}

/** By when each began. */
function jobsOf(rows: PerfRow[]): Map<string, Figure[]> {
  const valid = rows.filter(({ state }) => state === "valid");
  if (valid.length === 0) throw new InputError(`its state is ${rows[0]?.state}, not valid`);
  const undated = valid.find(({ startedAt }) => !startedAt);
  if (undated) throw new InputError(`line ${undated.line} has no start_timestamp as YYYY-MM-DD HH:MM:SS`);
  const jobs = [...groupBy(valid, ({ startedAt = "" }) => startedAt)].map(([startedAt, own]): [string, Figure[]] => {
    // A client writes 0 for what it did not measure.
    const figures = own.flatMap(({ metric, concurrency, value }): Figure[] =>
      value > 0 ? [{ metric, at: concurrency === undefined ? {} : { concurrency }, samples: [value] }] : [],
    );
    return [startedAt, [...new Map(figures.map((each) => [figureKey(each), each])).values()]];
  });
  return new Map(jobs.filter(([, figures]) => figures.length > 0));
}

function seriesOf(name: string, { project, cluster }: Destination): { series: SeriesName; definition: Definition } {
  const { settings, env } = project;
  const found = findTest(name, settings, loadOptionsOf(project));
  const { id, plan, case: testCase, errors } = planTest(found, { ...settings, simulate: false });
  if (!plan || !testCase) throw new InputError(errors.map(describeProblem).join("; "));
  const unfilled = plan.unfilled?.find(({ key }) => !INCIDENTAL.test(key));
  if (unfilled) throw new InputError(`its series depends on ${unfilled.key}, and ${unfilled.message}`);
  const key = seriesKeyOf(testCase, plan, cluster);
  const secrets = [...Object.values(testCase.secrets), ...secretValues(env)];
  return { series: seriesNameOf(id, key), definition: { ...definitionOf(testCase, key, secrets), config: {} } };
}

function runIdOf(startedAt: string): string {
  return `${startedAt.slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}-import`;
}
