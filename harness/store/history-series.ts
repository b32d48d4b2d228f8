import type { PastRun } from "../gates/history.ts";
import type { Point } from "../metrics/result.ts";
import type { Place } from "../metrics/samples.ts";
import type { PastTest } from "./history.ts";
import type { Figure } from "./history-record.ts";

export function figureIn({ figures }: Pick<PastTest, "figures">, place: Place): Figure | undefined {
  return figures.find((figure) => figure.metric === place.metric && isSamePoint(figure.at, place.at));
}

/** As by `figureKey`, without making its text: this is asked for every figure of every earlier run. */
function isSamePoint(a: Point, b: Point): boolean {
  const differs = (key: string): boolean => a[key] !== b[key] && String(a[key] ?? null) !== String(b[key] ?? null);
  return !Object.keys(a).some(differs) && !Object.keys(b).some(differs);
}

/** One metric at one point through a test's past, as the gate takes it. */
export function runsOf(past: PastTest[], place: Place): PastRun[] {
  const runs: PastRun[] = [];
  let acceptedAt = "";
  for (const test of past) {
    const figure = figureIn(test, place);
    if (!figure) continue;
    // Accepting a regression leaves the baselines of the test's healthy metrics alone.
    const isAccepted = test.acceptance && (figure.regressed || !test.figures.some((each) => each.regressed));
    if (test.acceptance && isAccepted) acceptedAt = test.acceptance.acceptedAt;
    // It was judged against the level that has since been given up.
    else if (figure.regressed && test.run.startedAt < acceptedAt) continue;
    runs.push({ run: test.run.id, samples: figure.samples, regressed: figure.regressed, accepted: isAccepted });
  }
  return runs;
}

/** Whole days since the run began. */
export function ageInDays(past: PastTest[], run: string | undefined, now: number): number {
  const startedAt = past.find((test) => test.run.id === run)?.run.startedAt;
  return startedAt ? Math.max(0, Math.floor((now - Date.parse(startedAt)) / 86_400_000)) : 0;
}
