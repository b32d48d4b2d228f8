import { createHash } from "node:crypto";
import type { Point } from "../metrics/result.ts";

export const HISTORY_FORMAT = 1;

/** What one run adds to the history. */
export interface HistoryRecord {
  run: { id: string; startedAt: string; labels: Record<string, string> };
  tests: RecordedTest[];
}

export interface RecordedTest extends SeriesName {
  /** The digest of its `Definition`. */
  definition: string;
  simulated: boolean;
  missedThreshold?: true;
  nodes: string[];
  /** How long its first good job ran, without its time in the queue. */
  seconds?: number;
  /** Image, versions and GPU, as the first job found them. */
  identity: Record<string, string>;
  figures: Figure[];
}

export interface SeriesName {
  id: string;
  cluster: string;
  /** The digest of the test's ID and of all that defines its measurement. */
  series: string;
}

export interface Figure {
  metric: string;
  at: Point;
  /** One for each job, in order. */
  samples: number[];
  /** For a score: how many questions it is the mean of. */
  questions?: number;
  regressed?: true;
}

/** The series in a record. Its digest is in the record's key, so that a reader opens only the records that it needs. */
export interface Roster {
  tests: SeriesName[];
}

/** Bulky, rarely changed and rarely read, so kept apart from the records. */
export interface Definition {
  /** What the series is keyed by. */
  series: Record<string, string>;
  config: Record<string, string>;
}

export interface Acceptance {
  run: string;
  series: string[];
  reason: string;
  acceptedAt: string;
}

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

export const sharedKey = (digest: string): string => `shared/${digest}.json`;
export const runsPrefix = (track: string): string => `tracks/${track}/runs/`;
export const acceptedPrefix = (track: string): string => `tracks/${track}/accepted/`;

export function recordKey(track: string, run: string, roster: Roster): string {
  return `${runsPrefix(track)}${run}.${digestOf(roster)}.json`;
}

export function readRecordKey(key: string): { run: string; roster: string } | undefined {
  const [, run, roster] = key.match(/\/runs\/([^/]+)\.([0-9a-f]{16})\.json$/) ?? [];
  return run && roster ? { run, roster } : undefined;
}

export function serialize(value: HistoryRecord | Roster | Definition | Acceptance): string {
  return `${JSON.stringify({ format: HISTORY_FORMAT, ...value })}\n`;
}

/** Throws, saying what is wrong with it. */
export function deserialize<T>(text: string, isWhole: (value: T) => boolean): T {
  let format = 0;
  try {
    const value = JSON.parse(text);
    ({ format } = value);
    if (format === HISTORY_FORMAT && isWhole(value)) return value;
  } catch {
    // Not JSON, or a part is missing.
  }
  if (format > HISTORY_FORMAT) throw new Error(`it has format ${format}, from a later release: upgrade disagg-harness`);
  throw new Error("it is damaged: restore it, or remove it");
}

const isText = (value: unknown): boolean => typeof value === "string";
const isMap = (value: unknown): boolean => typeof value === "object" && value !== null;
const isName = ({ id, cluster, series }: SeriesName): boolean => isText(id) && isText(cluster) && isText(series);
const isFigure = ({ metric, at, samples }: Figure): boolean =>
  isText(metric) && isMap(at) && samples.length > 0 && samples.every(Number.isFinite);

/** Each may also throw a TypeError, which means no. */
export const IS_WHOLE = {
  record: ({ run, tests }: HistoryRecord): boolean =>
    isText(run.id) &&
    Number.isFinite(Date.parse(run.startedAt)) &&
    isMap(run.labels) &&
    tests.every(
      (test) => isName(test) && isMap(test.identity) && test.nodes.every(isText) && test.figures.every(isFigure),
    ),
  roster: ({ tests }: Roster): boolean => tests.every(isName),
  definition: ({ series, config }: Definition): boolean => isMap(series) && isMap(config),
  acceptance: ({ run, series, reason, acceptedAt }: Acceptance): boolean =>
    [run, reason, acceptedAt, ...series].every(isText),
};
