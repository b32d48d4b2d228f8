import { type Command, InvalidArgumentError } from "commander";
import { loadSettings, type Settings } from "../config/settings.ts";
import { loadSite } from "../config/site.ts";
import { METRIC_NAMES, metricInfo } from "../metrics/table.ts";
import { History } from "../store/history.ts";
import type { SeriesName } from "../store/history-record.ts";
import type { ObjectStore } from "../store/object-store.ts";
import { historyStoreOf } from "../suite/history-store.ts";
import { testsCalled } from "../suite/needs.ts";
import { InputError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";
import { warn } from "./command.ts";

export interface HistoryOptions extends Record<string, unknown> {
  track?: string;
  json?: boolean;
}

export function addHistoryOptions(command: Command): Command {
  return command.option("--track <name>", "the history to use (default: main)").option("--json", "print JSON");
}

export function settingsFrom({ track }: HistoryOptions): Settings {
  return loadSettings(process.cwd(), process.env, { track }, warn);
}

let store: ObjectStore | undefined;

function storeOf(settings: Settings): ObjectStore {
  const [cwd, env] = [process.cwd(), process.env];
  store ??= historyStoreOf({ cwd, env, settings, site: loadSite(cwd, env).site }, warn);
  return store;
}

export function openHistory(settings: Settings): Promise<History> {
  return History.open(storeOf(settings), settings.track);
}

/** Those of this test, or of all the variants of this file. `where` is for the error. */
export function seriesNamed(all: SeriesName[], id: string, where: string): SeriesName[] {
  const named = testsCalled(id, all);
  if (named.length > 0) return named;
  const ids = all.map((each) => each.id);
  throw new InputError(`${id} is not in ${where}.${didYouMean(id, ids)}`);
}

export function describeHistory(settings: Settings): string {
  return `the history in ${storeOf(settings).location} (track ${settings.track})`;
}

/** For `--metric`. */
export function metricName(name: string): string {
  if (metricInfo(name)) return name;
  throw new InvalidArgumentError(`There is no such metric.${didYouMean(name, METRIC_NAMES)}`);
}
