import type { TestContext } from "vitest";
import { describePoint, isAt, type Point, type Result } from "../metrics/result.ts";
import type { Verdict } from "../model/verdict.ts";
import { isEnabled } from "../vitest/protocol.ts";

/** A job that measured all that it should, and met its config's own limits. */
export interface FinishedJob {
  id: string;
  results: Result[];
  /** Where its logs and raw results are. */
  folder: string;
  /** Its entry in `results.json`. */
  verdict: Verdict;
  /** The one value of this metric, at a point such as `{concurrency: 8}`. Throws if there is none, or several. */
  metric(name: string, at?: Point): number;
}

/**
 * For a test in a `*.disagg.ts` file: runs the config with this ID as part of the run, and waits for it. However many
 * tests ask, it runs once. If its verdict is red this throws; if it is waived, rehearsed or interrupted, the test skips.
 */
export async function runJob(context: TestContext, id: string): Promise<FinishedJob> {
  if (!isEnabled(process.env)) {
    throw new Error("runJob submits jobs only with DISAGG=1, from a *.disagg.ts file under the configs folder");
  }
  if (typeof context?.skip !== "function" || typeof id !== "string") {
    throw new TypeError('runJob takes the test\'s context and an ID: test("…", (context) => runJob(context, "ID"))');
  }
  const { awaitVerdict } = await import("../vitest/worker.ts");
  const verdict = (await awaitVerdict(context, id)) as Verdict;
  if (verdict.simulated) Object.assign(context.task.meta, { disaggSimulated: true });
  if (verdict.status === "rehearsed") context.skip(`${id} was rehearsed on the simulator, so it is not judged`);
  const { results, attempts } = verdict;
  // The results are those of the first job that did not break.
  const folder = attempts.find((attempt) => !attempt.cause)?.dir ?? "";
  return { id: verdict.id, results, folder, verdict, metric: (name, at = {}) => onlyValue(verdict, name, at) };
}

function onlyValue({ id, results }: Verdict, name: string, at: Point): number {
  const having = results.filter((result) => Object.hasOwn(result.metrics, name));
  const values = having.filter((result) => isAt(result.point, at)).flatMap((result) => result.metrics[name] ?? []);
  if (values[0] !== undefined && values.length === 1) return values[0];
  if (having.length === 0) {
    const names = new Set(results.flatMap((result) => Object.keys(result.metrics)));
    throw new Error(`${id} did not measure ${name}. It has: ${[...names].join(", ")}`);
  }
  const wanted = describePoint(at) ? `${name} at ${describePoint(at)}` : name;
  const points = having.map((result) => describePoint(result.point) || "no point").join("; ");
  throw new Error(`${id} has ${values.length} values of ${wanted}, not one. It was measured at: ${points}`);
}
