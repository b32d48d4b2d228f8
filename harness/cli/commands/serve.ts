import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { LaunchPlan, Step } from "../../model/plan.ts";
import { describeFailure } from "../../reports/failure.ts";
import { Run } from "../../run/run.ts";
import { onInterrupt } from "../../run/signals.ts";
import { createSchedulers } from "../../schedulers/index.ts";
import type { JobState } from "../../store/run-state.ts";
import { realClock } from "../../support/clock.ts";
import { InputError, UsageError } from "../../support/errors.ts";
import type { Register } from "../command.ts";
import { addEditOptions, selectFrom } from "../selection.ts";

const ADDRESS_LOG = "serving.out";

export const register: Register = (command) => {
  addEditOptions(command)
    .argument("<file>", "a config, as FILE or FILE:variant")
    .option("--scheduler <name>", "slurm, kubernetes or local")
    .option("--simulate", "serve from the built-in simulator")
    .action(serve);
};

async function serve(file: string, options: Record<string, unknown>): Promise<void> {
  const { tests, project } = selectFrom([file], options);
  const [test, other] = tests;
  if (!test || other)
    throw new UsageError(`${file} has several variants: choose one of ${tests.map(({ id }) => id).join(", ")}`);
  if (test.case && test.case.job.kind !== "serving") throw new InputError(`${file} starts no server`);

  const run = new Run(project, { isAside: true });
  const over = new AbortController();
  onInterrupt(() => run.stop());
  const ending = Promise.all(run.start([{ ...test, ignoresWaiver: true, replan: withoutBenchmarks }])).finally(() =>
    over.abort(),
  );
  const schedulers = createSchedulers(project.env);
  const addressOf = async (job: JobState): Promise<string> => {
    const copy = job.started && (await schedulers[job.scheduler].peek?.(job));
    return readFile(join(copy ?? job.dir, ADDRESS_LOG), "utf8");
  };
  let announced: string | undefined;
  while (!over.signal.aborted) {
    const job = run.state.openJobs().at(-1);
    const url = job && job.name !== announced && (await addressOf(job).catch(() => ""));
    if (url) {
      console.log(
        `Serving at ${url.match(/^https?:\/\/[^/\s]+/)?.[0]}, until Ctrl-C or the time limit. Logs: ${job.dir}`,
      );
      announced = job.name;
    }
    await realClock.sleep(0.5, over.signal);
  }

  const [verdict] = await ending;
  const results = await run.close();
  if (!verdict || verdict.cause?.class === "interrupted" || (announced && verdict.cause?.class === "time_limit"))
    return;
  console.error(`${verdict.status}: ${describeFailure(verdict, results.run)}`);
  process.exitCode = 1;
}

/** The start-up as planned; then a step that prints the address last probed, and waits. */
function withoutBenchmarks(plan: LaunchPlan): LaunchPlan {
  const phases = plan.phases.filter((phase) => phase.stage === "startup");
  const completion = phases
    .flatMap((phase) => phase.ready ?? [])
    .findLast((probe) => probe.kind === "http" && probe.body);
  const wait: Step = {
    name: "serve",
    role: "serve",
    kind: "task",
    fatal: true,
    nodes: [],
    env: {},
    argv: ["bash", "-c", 'echo "$0"; while sleep 3600; do :; done', completion?.kind === "http" ? completion.url : ""],
    log: ADDRESS_LOG,
  };
  return { ...plan, expects: [], phases: [...phases, { name: "serving", stage: "benchmark", steps: [wait] }] };
}
