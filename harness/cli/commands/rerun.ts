import { isHandWritten } from "../../model/hand-written.ts";
import { isGreen } from "../../model/verdict.ts";
import { describeFailure } from "../../reports/failure.ts";
import { isAllWell } from "../../reports/results.ts";
import { appendStepSummary } from "../../reports/step-summary.ts";
import { summaryOf } from "../../reports/summary.ts";
import type { RunTest } from "../../run/admit.ts";
import { Run } from "../../run/run.ts";
import { onInterrupt } from "../../run/signals.ts";
import { changesSince, loadStoredTest, projectAsOf } from "../../run/stored-tests.ts";
import { readJournal } from "../../store/journal.ts";
import type { RunState, TestState } from "../../store/run-state.ts";
import { testsCalled, withNeeds } from "../../suite/needs.ts";
import { UsageError } from "../../support/errors.ts";
import { positiveInteger, printJson, type Register, warn } from "../command.ts";
import { addEditOptions, projectFrom } from "../selection.ts";
import { obtainRun } from "../shared-run.ts";
import { testsNamed } from "../stored-run.ts";

interface Options extends Record<string, unknown> {
  failed?: boolean;
  run?: string;
  repeat?: number;
  json?: boolean;
}

export const register: Register = (command) => {
  addEditOptions(command)
    .argument("[ids...]", "tests of that run; a file's ID means all its variants")
    .option("--failed", "every test that was not green")
    .option("--run <run>", "the run to replay from (default: the latest)")
    .option("--repeat <n>", "run each test this many times", positiveInteger)
    .option("--batch-size <n>", "jobs in flight")
    .option("--json", "print the results as JSON")
    .action(rerun);
};

async function rerun(ids: string[], options: Options): Promise<void> {
  if (ids.length > 0 === Boolean(options.failed)) throw new UsageError("name the tests to rerun, or give --failed");
  const today = projectFrom(options);
  const folder = await obtainRun(today, options.run, ids);
  const state = readJournal(folder);
  const project = projectAsOf(today, state.header);

  const stored = [...new Map(chosen(state, ids).map((test) => [test.id, test])).values()];
  if (stored.length === 0) {
    console.error(`Every test of run ${state.header.id} was green: there is nothing to rerun.`);
    return options.json ? printJson({ tests: [] }) : undefined;
  }
  const load = (each: TestState): RunTest => {
    const test = { ...loadStoredTest(each, folder, project), repeat: undefined };
    if (!each.config && !isHandWritten(each.id))
      warn(`${each.id} has no stored config, since it was invalid; today's file is used`);
    for (const change of changesSince(each, test, today)) warn(`${each.id}: ${change}`);
    return test;
  };
  const named = stored.map((each): RunTest => ({ ...load(each), ignoresWaiver: true }));
  const loaded = new Map(named.map((test) => [test.id, test]));
  const find = (id: string): RunTest[] =>
    testsCalled(id, [...state.tests.values()]).map((each) => {
      if (!loaded.has(each.id)) loaded.set(each.id, load(each));
      return loaded.get(each.id) as RunTest;
    });
  const suggest = (): string => ` It was not in run ${state.header.id}: use vitest -t.`;
  const tests = withNeeds(named, { find, suggest }).flatMap((test): RunTest[] => {
    // What is only needed runs once.
    const count = test.ignoresWaiver ? (options.repeat ?? 1) : 1;
    return count === 1 ? [test] : Array.from({ length: count }, (_, index) => ({ ...test, repeat: index + 1 }));
  });

  const run = new Run(project, { replayOf: state.header.id, isAside: true });
  onInterrupt(() => run.stop());
  await Promise.all(run.start(tests));
  const results = await run.close();
  appendStepSummary(results, project.env, warn);
  if (!isAllWell(results)) process.exitCode = 1;
  if (options.json) return printJson(results);
  for (const test of results.tests.filter(({ status }) => !isGreen(status))) {
    console.log(`\n${test.id}\n${test.status}: ${describeFailure(test, results.run)}`);
  }
  console.log(`\n${summaryOf(results, run.folder)}`);
}

function chosen(state: RunState, ids: string[]): TestState[] {
  if (ids.length > 0) return ids.flatMap((id) => testsNamed(state, id));
  return [...state.tests.values()].filter(({ verdict }) => !verdict || !isGreen(verdict.status));
}
