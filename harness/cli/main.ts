#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { codeOf, InputError, UsageError } from "../support/errors.ts";
import type { Register } from "./command.ts";

const COMMANDS: Record<string, string> = {
  init: "write a working project here, or wrappers for existing recipes",
  list: "show the tests that would run",
  validate: "report every problem in configs and test lists",
  plan: "show the jobs that configs become",
  rerun: "replay tests as they ran",
  baseline: "show baselines, or accept a new level",
  compare: "compare two runs, two tests, two arms of one test, or NIXL and UCX in a CSV file",
  bisect: "find the first bad value of a config key",
  report: "build a run's reports again, or merge several runs",
  serve: "start a config's servers and leave them running",
  status: "show a run's jobs",
  logs: "show a job's logs",
  cleanup: "cancel the jobs that a run left behind",
  upload: "finish the uploads that an outage or an interrupt left",
  judge: "judge a test by files that are already on disk",
  import: "add TensorRT-LLM's results file to the history",
  parse: "read a benchmark's result file",
  triage: "find the cause of a failure in logs",
  changes: "find where the level of a series shifts",
  explain: "describe a config key",
  schema: "print the JSON Schema of configs",
  doctor: "check that this site can run jobs",
};

const program = new Command("disagg")
  .description("Regression tests for disaggregated LLM serving. Run them with: DISAGG=1 vitest --testlist FILE")
  .exitOverride();

const [first, second] = process.argv.slice(2);
const chosen = first === "help" ? second : first;
for (const [name, description] of Object.entries(COMMANDS)) {
  const command = program.command(name).description(description);
  if (name !== chosen) continue;
  const { register }: { register: Register } = await import(`./commands/${name}.ts`);
  register(command);
}

process.stdout.on("error", (error) => {
  if (codeOf(error) !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else if (error instanceof InputError) {
    console.error(`disagg: ${error.message}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  } else throw error;
}
