import { InvalidArgumentError } from "commander";
import { parsePath } from "../../config/tree.ts";
import { isAt, type Point } from "../../metrics/result.ts";
import { directionOf, figureKey, type Place } from "../../metrics/samples.ts";
import type { LoadedCase } from "../../model/case.ts";
import type { Verdict } from "../../model/verdict.ts";
import { type BisectReport, describeBisection } from "../../reports/bisection.ts";
import { shown } from "../../reports/failure.ts";
import { type Bisection, bisect } from "../../run/bisect.ts";
import { Run } from "../../run/run.ts";
import { onInterrupt } from "../../run/signals.ts";
import type { Project } from "../../suite/project.ts";
import { InputError, UsageError } from "../../support/errors.ts";
import { hideSecretPairs } from "../../support/redact.ts";
import { readTextFile } from "../../support/text-file.ts";
import { printJson, type Register, warn } from "../command.ts";
import { metricName } from "../history-options.ts";
import { asProbe, loadNamedTest, problemsOf } from "../named-test.ts";
import { addEditOptions, projectFrom } from "../selection.ts";
import { obtainRun } from "../shared-run.ts";
import { suspicionOf } from "../suspicion.ts";

const IMAGE_KEY = "model.container";

interface Options extends Record<string, unknown> {
  key: string;
  over: string;
  metric?: string;
  at?: Point;
  run?: string;
  json?: boolean;
}

export const register: Register = (command) => {
  addEditOptions(command)
    .argument("<id>", "the test")
    .requiredOption("--key <key>", `the config key to vary, such as ${IMAGE_KEY}`)
    .requiredOption("--over <file>", "its values, one a line, from good to bad")
    .option("--metric <name>", "the metric to follow (default: the one that regressed)", metricName)
    .option("--at <key=value>", "the point to follow, such as concurrency=128", coordinate)
    .option("--run <run>", "the run in which it regressed (default: the latest)")
    .option("--batch-size <n>", "probes at once")
    .option("--scheduler <name>", "slurm, kubernetes or local")
    .option("--json", "print JSON")
    .action(search);
};

function coordinate(pair: string, point: Point = {}): Point {
  const [, key, value] = pair.match(/^([^=]+)=(.+)$/) ?? [];
  if (!key || !value) throw new InvalidArgumentError("Expected KEY=VALUE, such as concurrency=128.");
  return { ...point, [key]: value };
}

async function search(name: string, options: Options): Promise<void> {
  const { key, metric, at = {} } = options;
  if (key.includes("=") || !parsePath(key)) throw new UsageError(`--key: expected a key such as ${IMAGE_KEY}`);
  if (metric && !directionOf(metric)) throw new UsageError(`--metric: ${metric} is better neither higher nor lower`);
  const project = projectFrom(options);
  const values = readValues(options.over);
  const testAt = (index: number): LoadedCase => loadAt(name, key, values[index] as string, project);
  const { id } = testAt(0);
  for (const index of [0, values.length - 1]) {
    const problems = problemsOf(testAt(index), project);
    if (problems) throw new InputError(`${problems}\nNothing was submitted.`);
  }

  if (options.run) await obtainRun(project, options.run);
  const suspicion = await suspicionOf(id, project.settings, options.run);
  const regressed = suspicion.regressed.filter(
    (each) => each.metric === (metric ?? each.metric) && isAt(each.at, at) && directionOf(each.metric),
  );
  const suspects = new Set(regressed.map(figureKey));
  const run = new Run(project, { isAside: true });
  const verdicts = new Map<number, Verdict[]>();
  let isStopped = false;
  onInterrupt(() => {
    isStopped = true;
    run.stop();
  });
  const found = await bisect({
    count: values.length,
    width: project.settings.batch_size,
    metrics: metric
      ? [metric]
      : regressed.length > 0
        ? regressed.map((each) => each.metric)
        : testAt(0).case?.headlineMetrics,
    accepts: (place: Place) => (suspects.size > 0 ? suspects.has(figureKey(place)) : isAt(place.at, at)),
    noise: suspicion.noise,
    isStopped: () => isStopped,
    async measure(index) {
      const earlier = verdicts.get(index) ?? [];
      const probe = asProbe(testAt(index), String(index + 1), earlier.length + 1);
      const verdict = await (run.start([probe])[0] as Promise<Verdict>);
      verdicts.set(index, [...earlier, verdict]);
      return verdict.status === "passed" ? verdict.results : undefined;
    },
  }).finally(() => run.close());

  const { unsaved, leftBehind } = (await run.close()).run;
  if (unsaved) warn(unsaved);
  if (leftBehind.length > 0) warn(`jobs may still be live. Cancel with: npx disagg cleanup --run ${run.id}`);
  if (found.outcome !== "found" || unsaved || leftBehind.length > 0) process.exitCode = 1;
  const shownValues = hideSecretPairs(values.map((value) => `${key}=${value}`)).map((pair) =>
    pair.slice(key.length + 1),
  );
  const report = { id, key, run: run.id, ...reportOf(found, shownValues, verdicts) };
  if (options.json) printJson(report);
  else console.log(`\n${describeBisection(report)}\nReports: ${shown(run.folder)}`);
}

function readValues(file: string): string[] {
  const lines = readTextFile(file).split(/\r?\n/);
  // `#` starts a comment only after a space: an image's name may hold one.
  const values = lines.map((line) => line.replace(/(^|\s)#.*$/, "").trim()).filter(Boolean);
  if (values.length < 2) throw new InputError(`${file}: expected two values or more, one a line, from good to bad`);
  return values;
}

/** An image goes in as with `--image` too, so that the versions which the config declares are not enforced. */
function loadAt(name: string, key: string, value: string, project: Project): LoadedCase {
  return loadNamedTest(name, project, [`${key}=${value}`], key === IMAGE_KEY ? [value] : []);
}

function reportOf(
  { outcome, place, lastGood, firstBad, probes }: Bisection,
  values: string[],
  verdicts: Map<number, Verdict[]>,
): Omit<BisectReport, "id" | "key" | "run"> {
  const candidates = lastGood === undefined || firstBad === undefined ? [] : values.slice(lastGood + 1, firstBad + 1);
  return {
    simulated: [...verdicts.values()].flat().some((verdict) => verdict.simulated),
    outcome,
    metric: place?.metric ?? null,
    at: place?.at ?? null,
    lastGood: values[lastGood ?? -1] ?? null,
    firstBad: outcome === "found" ? (candidates[0] ?? null) : null,
    candidates,
    probes: probes.map(({ index, ...probe }) => {
      const cause = verdicts.get(index)?.findLast((verdict) => verdict.cause)?.cause;
      const why = cause && { cause: `${cause.class}: ${cause.message.split("\n")[0]}` };
      return { value: values[index] as string, ...probe, ...why };
    }),
  };
}
