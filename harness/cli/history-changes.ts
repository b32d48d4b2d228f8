import { FEWEST_VALUES } from "../gates/changes.ts";
import { distance, figure, subject } from "../gates/figures.ts";
import { findShifts } from "../gates/shifts.ts";
import { median } from "../gates/summary.ts";
import { directionOf, type Place } from "../metrics/samples.ts";
import type { Difference } from "../model/verdict.ts";
import { describeDifference } from "../reports/history.ts";
import { comparableFacts, differences } from "../run/history-series.ts";
import type { History, PastTest } from "../store/history.ts";
import { figureIn } from "../store/history-series.ts";
import { plural } from "../support/plural.ts";
import { printJson, warn } from "./command.ts";
import { describeHistory, type HistoryOptions, openHistory, seriesNamed, settingsFrom } from "./history-options.ts";

interface DatedShift {
  /** The first run at the new level. */
  run: string;
  startedAt: string;
  before: number;
  after: number;
  worse: boolean;
  /** From the run before. */
  differences: Difference[];
}

interface Changes extends Place {
  id: string;
  cluster: string;
  runs: number;
  changes: number[];
  shifts: DatedShift[];
}

/** Dates the level shifts in the whole of a test's present series, red runs included. */
export async function printHistoryChanges(id: string, options: HistoryOptions): Promise<void> {
  const settings = settingsFrom(options);
  const history = await openHistory(settings);
  const all: Changes[] = [];
  for (const name of seriesNamed(history.current(), id, `${describeHistory(settings)}, and is not a file`)) {
    const past = await history.past(name.series, Number.POSITIVE_INFINITY);
    if (past.length < FEWEST_VALUES)
      warn(`${name.id} has ${plural(past.length, "run")}: a change takes ${FEWEST_VALUES} to find`);
    for (const { metric, at } of past.at(-1)?.figures ?? []) {
      all.push({ id: name.id, cluster: name.cluster, metric, at, ...(await changesAt({ metric, at }, past, history)) });
    }
  }
  if (options.json) printJson(all);
  else console.log(all.map(describe).join("\n"));
}

async function changesAt(
  place: Place,
  past: PastTest[],
  history: History,
): Promise<Pick<Changes, "runs" | "changes" | "shifts">> {
  const tests = past.filter((test) => figureIn(test, place));
  const found = findShifts(tests.map((test) => median(figureIn(test, place)?.samples ?? [])));
  const shifts = found.map(async ({ index, before, after }): Promise<DatedShift> => {
    const [earlier, first] = [tests[index - 1], tests[index]] as [PastTest, PastTest];
    const worse = after > before === (directionOf(place.metric) === "lower");
    const changed = differences(await factsOf(earlier, history), await factsOf(first, history));
    return { run: first.run.id, startedAt: first.run.startedAt, before, after, worse, differences: changed };
  });
  return { runs: tests.length, changes: found.map(({ index }) => index), shifts: await Promise.all(shifts) };
}

async function factsOf(test: PastTest, history: History): Promise<Record<string, string>> {
  return comparableFacts({
    ...test,
    labels: test.run.labels,
    config: (await history.definition(test.definition)).config,
  });
}

function describe({ id, cluster, metric, at, runs, shifts }: Changes): string {
  const lines = shifts.flatMap(({ run, startedAt, before, after, worse, differences: changed }) => [
    `  ${startedAt.slice(0, 10)} (${run}): ${figure(before)} to ${figure(after)}, ` +
      `${distance(after, before)} the earlier level: ${worse ? "worse" : "better"}`,
    ...changed.map((each) => `    ${describeDifference(each)}`),
  ]);
  const count = shifts.length === 0 ? "no change" : plural(shifts.length, "change");
  return [`${id} on ${cluster}: ${subject(metric, at)}: ${count} in ${plural(runs, "run")}`, ...lines].join("\n");
}
