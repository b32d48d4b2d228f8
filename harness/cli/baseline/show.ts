import { baselineOf } from "../../gates/baseline.ts";
import { figure, subject, withUnit } from "../../gates/figures.ts";
import { MIN_RUNS } from "../../gates/history.ts";
import { directionOf, meanOf, type Place } from "../../metrics/samples.ts";
import type { BaselineFacts } from "../../model/verdict.ts";
import type { PastTest } from "../../store/history.ts";
import type { SeriesName } from "../../store/history-record.ts";
import { ageInDays, runsOf } from "../../store/history-series.ts";
import { plural } from "../../support/plural.ts";
import { tableLines } from "../../support/table.ts";
import { printJson } from "../command.ts";
import { describeHistory, type HistoryOptions, openHistory, seriesNamed, settingsFrom } from "../history-options.ts";

interface ShownFigure extends Place {
  baseline: BaselineFacts | null;
  /** Those that count towards a baseline, as far back as it reads. */
  runs: number;
  latest: number;
  regressed: boolean;
}

interface ShownSeries extends SeriesName {
  simulated: boolean;
  lastRun?: string;
  accepted?: { run: string; reason: string; acceptedAt: string };
  figures: ShownFigure[];
}

export async function show(ids: string[], options: HistoryOptions): Promise<void> {
  const settings = settingsFrom(options);
  const history = await openHistory(settings);
  const all = history.current().sort((a, b) => a.id.localeCompare(b.id));
  const names = ids.length > 0 ? ids.flatMap((id) => seriesNamed(all, id, describeHistory(settings))) : all;
  const tests = await Promise.all(names.map(async (name) => shownSeries(name, await history.past(name.series))));
  if (options.json) printJson({ track: settings.track, tests });
  else if (tests.length === 0) console.log(`There is nothing yet in ${describeHistory(settings)}.`);
  else console.log(tests.map(describe).join("\n\n"));
}

function shownSeries(name: SeriesName, past: PastTest[]): ShownSeries {
  const last = past.at(-1);
  const figures = (last?.figures ?? []).map(({ metric, at, samples, questions, regressed }): ShownFigure => {
    const runs = runsOf(past, { metric, at });
    const found = baselineOf(runs, directionOf(metric) ?? "higher", questions);
    const baseline = found && {
      ...{ level: found.level, spread: found.spread, samples: found.count },
      ...{ ageDays: ageInDays(past, found.runs.at(-1), Date.now()), origin: found.origin },
    };
    return {
      metric,
      at,
      baseline: baseline ?? null,
      runs: runs.filter((run) => run.accepted || !run.regressed).length,
      latest: meanOf(samples),
      regressed: Boolean(regressed && runs.at(-1)?.run === last?.run.id && !runs.at(-1)?.accepted),
    };
  });
  const { run = "", reason, acceptedAt = "" } = past.findLast((test) => test.acceptance)?.acceptance ?? {};
  const accepted = reason === undefined ? undefined : { run, reason, acceptedAt };
  return { ...name, simulated: last?.simulated ?? false, lastRun: last?.run.id, accepted, figures };
}

function describe({ id, cluster, simulated, lastRun, accepted, figures }: ShownSeries): string {
  const rows = figures.map(({ metric, at, baseline, runs, latest, regressed }) => [
    subject(metric, at),
    baseline ? withUnit(baseline.level, metric) : `none (${runs} of ${MIN_RUNS} runs)`,
    ...(baseline
      ? [String(Number(baseline.spread.toPrecision(2))), String(baseline.samples), plural(baseline.ageDays, "day")]
      : ["", "", ""]),
    `${figure(latest)}${regressed ? " (regressed)" : ""}`,
  ]);
  return [
    `${id} on ${cluster}${simulated ? " (simulated)" : ""}, last run in ${lastRun}`,
    ...tableLines([["Metric", "Baseline", "Spread", "Samples", "Age", "Latest"], ...rows]).map((line) => `  ${line}`),
    ...(accepted
      ? [`  Accepted on ${accepted.acceptedAt.slice(0, 10)}, from ${accepted.run}: ${accepted.reason}`]
      : []),
  ].join("\n");
}
