import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseEdits } from "../../config/edits.ts";
import type { LoadedCase } from "../../model/case.ts";
import { type Comparison, compareJobs, describeComparison, type Side } from "../../reports/comparison.ts";
import { describeFailure, shown } from "../../reports/failure.ts";
import { isAllWell } from "../../reports/results.ts";
import { isMeasured } from "../../run/next-step.ts";
import { Run } from "../../run/run.ts";
import { onInterrupt } from "../../run/signals.ts";
import { JOURNAL_NAME } from "../../store/journal.ts";
import { isRunId } from "../../store/run-folder.ts";
import type { RunState, TestState } from "../../store/run-state.ts";
import type { Project } from "../../suite/project.ts";
import { InputError, UsageError } from "../../support/errors.ts";
import { hideSecretPairs } from "../../support/redact.ts";
import { positiveInteger, printJson, type Register, repeatable, warn } from "../command.ts";
import { addBackendOptions, type BackendOptions, compareBackendsIn } from "../compare-backends.ts";
import { metricName } from "../history-options.ts";
import { asProbe, loadNamedTest, problemsOf } from "../named-test.ts";
import { addEditOptions, projectFrom } from "../selection.ts";
import { obtainRun } from "../shared-run.ts";
import { openRun, reportsFolder, testsNamed } from "../stored-run.ts";

const DEFAULT_REPEAT = 4;

interface Options extends Record<string, unknown>, BackendOptions {
  a?: string[];
  b?: string[];
  run?: string;
  repeat?: number;
  metric?: string[];
  json?: boolean;
}

export const register: Register = (command) => {
  addBackendOptions(addEditOptions(command))
    .argument("<first>", "a run, a test, or a perf_script_test_results.csv")
    .argument("[second]", "another of the same kind")
    .option("--a <key=value>", "for one test: what its first arm changes (default: nothing)", repeatable)
    .option("--b <key=value>", "what its second arm changes", repeatable)
    .option(
      "--repeat <n>",
      `jobs for each arm (default: ${DEFAULT_REPEAT}); with two tests, run them now`,
      positiveInteger,
    )
    .option("--run <run>", "where two tests' results are taken from (default: the latest)")
    .option("--metric <name>", "in place of the headline metrics", (name, all?: string[]) =>
      repeatable(metricName(name), all),
    )
    .option("--batch-size <n>", "jobs in flight")
    .option("--scheduler <name>", "slurm, kubernetes or local")
    .option("--json", "print JSON")
    .action(compare);
};

async function compare(first: string, second: string | undefined, options: Options): Promise<void> {
  const hasArms = Boolean(options.a || options.b);
  if (/\.csv$/i.test(first)) {
    const other = Object.keys(options).find((name) => !["threshold", "output", "json"].includes(name));
    if (second !== undefined || other) throw new UsageError("a CSV file takes only --threshold, --output and --json");
    return compareBackendsIn(first, options);
  }
  if (options.threshold || options.output) throw new UsageError("--threshold and --output are for a CSV file");
  if (hasArms === (second !== undefined)) {
    throw new UsageError("give two runs, two tests, or one test with --a KEY=VALUE and --b KEY=VALUE");
  }
  const startsJobs = second === undefined || options.repeat !== undefined;
  const misplaced = (startsJobs ? ["run"] : ["set", "unset", "image"]).find((name) => options[name]);
  if (misplaced)
    throw new UsageError(
      `--${misplaced} has no meaning when ${startsJobs ? "jobs are run" : "stored results are compared"}`,
    );

  const comparisons = startsJobs ? await ofNewJobs(first, second, options) : await ofStored(first, second, options);
  if (options.json) printJson({ comparisons });
  else console.log(comparisons.map(describeComparison).join("\n\n"));
  if (!comparisons.some(({ figures }) => figures.length > 0)) throw new InputError("the two have no figure in common");
}

function isRun(name: string): boolean {
  const folders = [join(reportsFolder(), name), name];
  return name === "latest" || isRunId(name) || folders.some((each) => existsSync(join(each, JOURNAL_NAME)));
}

async function ofStored(first: string, second: string, { run, metric }: Options): Promise<Comparison[]> {
  if (isRun(first) !== isRun(second))
    throw new UsageError(`${isRun(first) ? second : first} is not a run: give two runs, or two tests`);
  if (!isRun(first)) {
    const state = await stateOf(run);
    return [compareStored([state, first], [state, second], metric)];
  }
  const [a, b] = [await stateOf(first), await stateOf(second)];
  const measuredIn = (state: RunState): Set<string> =>
    new Set([...state.tests.values()].flatMap(({ id, jobs }) => (jobs.some(isMeasured) ? id : [])));
  const [inA, inB] = [measuredIn(a), measuredIn(b)];
  const lonely = [...inA, ...inB].filter((id) => inA.has(id) !== inB.has(id));
  if (lonely.length > 0) warn(`measured in only one of the runs: ${lonely.join(", ")}`);
  return [...inA].filter((id) => inB.has(id)).map((id) => compareStored([a, id], [b, id], metric));
}

async function stateOf(run: string | undefined): Promise<RunState> {
  return openRun(await obtainRun(projectFrom({}), run)).state;
}

function compareStored(a: [RunState, string], b: [RunState, string], metrics: string[] | undefined): Comparison {
  const sides = [storedSide(...a), storedSide(...b)] as const;
  const chosen = [b, a].flatMap(([state, id]) => testsNamed(state, id)).find((test) => test.headlineMetrics);
  return compareJobs(...sides, { metrics: metrics ?? chosen?.headlineMetrics });
}

function storedSide(state: RunState, id: string): Side {
  const named = testsNamed(state, id);
  const tests = named.filter((test) => test.id === id || test.key === id);
  if (tests.length === 0)
    throw new InputError(`${id} has several variants: choose one of ${named.map((test) => test.id).join(", ")}`);
  if (!tests.some(({ jobs }) => jobs.some(isMeasured)))
    throw new InputError(`${id} was not measured in run ${state.header.id}`);
  return sideOf({ id, run: state.header.id, edits: state.header.edits }, tests);
}

function sideOf(name: Pick<Side, "id" | "run" | "edits">, tests: TestState[]): Side {
  const jobs = tests.flatMap((test) => test.jobs.filter(isMeasured).map((job) => job.outcome?.results ?? []));
  return { ...name, simulated: tests.some(({ verdict }) => verdict?.simulated), jobs };
}

/** In the order A B B A, so that a cluster which slows down or warms up favours neither. */
async function ofNewJobs(first: string, second: string | undefined, options: Options): Promise<Comparison[]> {
  if (second !== undefined && isRun(first)) throw new UsageError("--repeat runs tests again, and cannot take runs");
  const project = projectFrom(options);
  const a = armOf("a", first, options.a ?? [], project);
  const b = armOf("b", second ?? first, options.b ?? [], project);
  const turns = Array.from({ length: options.repeat ?? DEFAULT_REPEAT }, (_, turn) =>
    (turn % 2 === 0 ? [a, b] : [b, a]).map(({ test, label }) => asProbe(test, label, turn + 1)),
  );

  const run = new Run({ ...project, settings: { ...project.settings, order: "list" } }, { isAside: true });
  onInterrupt(() => run.stop());
  await Promise.all(run.start(turns.flat()));
  const results = await run.close();
  if (!isAllWell(results)) process.exitCode = 1;
  for (const test of results.tests.filter(({ cause }) => cause && cause.class !== "interrupted")) {
    console.error(`\n${test.id} #${test.repeat}\n${test.status}: ${describeFailure(test, results.run)}`);
  }
  console.error(`Reports: ${shown(run.folder)}`);

  const [sideA, sideB] = [a, b].map(({ test, label, edits }) => {
    const own = [...run.state.tests.values()].filter(({ id }) => id === `${test.id}@${label}`);
    return sideOf({ id: test.id, run: run.id, edits: hideSecretPairs(edits) }, own);
  }) as [Side, Side];
  const isPaired = sideA.jobs.length === turns.length && sideB.jobs.length === turns.length;
  const metrics = options.metric ?? b.test.case?.headlineMetrics ?? a.test.case?.headlineMetrics;
  return [compareJobs(sideA, sideB, { metrics, isPaired })];
}

function armOf(
  label: string,
  id: string,
  edits: string[],
  project: Project,
): { label: string; test: LoadedCase; edits: string[] } {
  try {
    parseEdits(edits, [], "");
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(error.message.replace("--set", `--${label}`)) : error;
  }
  const test = loadNamedTest(id, project, edits);
  const problems = problemsOf(test, project);
  if (problems) throw new InputError(`${problems}\nNothing was submitted.`);
  return { label, test, edits };
}
