import type { Attempt, Verdict } from "../../model/verdict.ts";
import type { Stage, Timeline } from "./types.ts";

export const STAGES: Stage[] = ["queue", "startup", "benchmark"];
/** Beyond this, a job takes the first row that is free, so that the height is the number of jobs in flight. */
const MOST_NAMED_ROWS = 30;

/** In epoch milliseconds. */
interface Span {
  stage: Stage;
  from: number;
  to: number;
}

/** The stages that a job reached. Three clocks give these times, so each is held between its neighbours. */
export function spansOf({ submittedAt, startedAt, benchmarkAt, endedAt }: Attempt): Span[] {
  const starts = [submittedAt, startedAt, startedAt && benchmarkAt].flatMap((time) => (time ? Date.parse(time) : []));
  const end = endedAt ? Date.parse(endedAt) : Math.max(...starts);
  let from = starts[0] ?? end;
  return starts.map((_, index) => {
    const to = Math.max(from, Math.min(starts[index + 1] ?? end, end));
    const span = { stage: STAGES[index] as Stage, from, to };
    from = to;
    return span;
  });
}

export function timelineOf(tests: { test: Verdict; key: string }[], startedAt: string): Timeline {
  const origin = Date.parse(startedAt);
  const jobs = tests
    .flatMap(({ test, key }) => test.attempts.map((attempt) => ({ key, spans: spansOf(attempt) })))
    .map((job) => ({ ...job, from: job.spans[0]?.from ?? origin, to: job.spans.at(-1)?.to ?? origin }))
    .sort((a, b) => a.from - b.from);
  const keys = [...new Set(jobs.map(({ key }) => key))];
  const isNamed = keys.length <= MOST_NAMED_ROWS;
  const busyUntil: number[] = [];
  const bars = jobs.flatMap(({ key, spans, from, to }) => {
    const free = busyUntil.findIndex((until) => until <= from);
    const row = isNamed ? keys.indexOf(key) : free < 0 ? busyUntil.length : free;
    busyUntil[row] = to;
    return spans.map((span) => ({
      row,
      key,
      ...span,
      from: (span.from - origin) / 1000,
      to: (span.to - origin) / 1000,
    }));
  });
  return { rows: isNamed ? keys : busyUntil.map(() => ""), bars };
}
