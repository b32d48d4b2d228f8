import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { baselineOf } from "../gates/baseline.ts";
import { directionOf, figureKey, type Place } from "../metrics/samples.ts";
import type { PastTest } from "../store/history.ts";
import { runsOf } from "../store/history-series.ts";
import { readJournal } from "../store/journal.ts";
import { findRun } from "../store/run-folder.ts";
import { InputError } from "../support/errors.ts";
import { warn } from "./command.ts";
import { openHistory } from "./history-options.ts";

export interface Suspicion {
  /** What regressed: in the run if it has the test, else the last time that the test was recorded. */
  regressed: Place[];
  /** One run's standard deviation as a share of the level, by `figureKey`. */
  noise: Map<string, number>;
}

export async function suspicionOf(id: string, settings: Settings, run: string | undefined): Promise<Suspicion> {
  const hasRun = run !== undefined || existsSync(join(settings.reports, "latest"));
  const state = hasRun ? readJournal(findRun(settings.reports, run)) : undefined;
  const verdict = state?.tests.get(id)?.verdict;
  if (run !== undefined && !verdict) throw new InputError(`run ${state?.header.id} has no verdict for ${id}`);
  const track = verdict && state ? state.header.track : settings.track;
  const past = await pastOf(id, verdict?.history?.series, { ...settings, track });

  const figures = past.at(-1)?.figures ?? [];
  const missed =
    verdict?.checks.filter(({ ok, source, value }) => !ok && source !== "integrity" && value !== null) ?? [];
  const noise = figures.flatMap((each): [string, number][] => {
    const baseline = baselineOf(runsOf(past, each), directionOf(each.metric) ?? "higher", each.questions);
    return baseline?.level ? [[figureKey(each), baseline.spread / Math.abs(baseline.level)]] : [];
  });
  return { regressed: missed.length > 0 ? missed : figures.filter((each) => each.regressed), noise: new Map(noise) };
}

async function pastOf(id: string, series: string | undefined, settings: Settings): Promise<PastTest[]> {
  try {
    const history = await openHistory(settings);
    return await history.past(series ?? history.current().findLast((each) => each.id === id)?.series ?? "");
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    warn(`${error.message}. The noise will be judged from the probes alone.`);
    return [];
  }
}
