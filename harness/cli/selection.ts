import { type Command, Option } from "commander";
import type { SettingName } from "../config/settings.ts";
import { loadPath } from "../suite/load-path.ts";
import { loadOptionsOf, openProject, type Project } from "../suite/project.ts";
import { checkNeeds, narrow, type Selection, selectTests } from "../suite/select.ts";
import { InputError, UsageError } from "../support/errors.ts";
import { repeatable, settingFlags, warn } from "./command.ts";

/** `--image`, `--set` and `--unset`. */
export function addEditOptions(command: Command): Command {
  return command
    .option("--image <[alias=]ref>", "replace the model's image, or that alias", repeatable)
    .option("--set <key=value>", "change a config key", repeatable)
    .option("--unset <key>", "remove a config key", repeatable);
}

/** The arguments and flags of the commands that take files, folders or a test list. */
export function addSelectionOptions(command: Command): Command {
  return addEditOptions(command)
    .argument("[paths...]", "config files (FILE or FILE:variant) and folders; by default, the configs folder")
    .option("--testlist <file>", "take the tests from a list")
    .addOption(new Option("--disagg-test-list <file>").hideHelp())
    .option("--scheduler <name>", "slurm, kubernetes or local")
    .option("--simulate", "as rehearsed on the built-in simulator")
    .option("--json", "print JSON");
}

export function projectFrom(options: Record<string, unknown>): Project {
  const flags: Partial<Record<SettingName, unknown>> = settingFlags(options);
  return openProject(process.cwd(), process.env, flags, warn);
}

/** Plan each with `planTest` of suite/planned.ts. */
export function selectFrom(paths: string[], options: Record<string, unknown>): Selection & { project: Project } {
  if (paths.length > 0 && (options.testlist || options.disaggTestList)) {
    throw new UsageError("give paths or --testlist, not both");
  }
  const project = projectFrom(options);
  const selection =
    paths.length > 0
      ? narrow({ tests: loadPaths(paths, project), leftOut: {} }, project.settings, true)
      : selectTests(project.settings, loadOptionsOf(project), project.cwd);
  if (selection.tests.length === 0 && !selection.handWritten?.length) {
    const reasons = Object.entries(selection.leftOut).map(([reason, count]) => `; ${count} left out: ${reason}`);
    throw new InputError(`no test is selected${reasons.join("")}`);
  }
  return { ...selection, project };
}

function loadPaths(paths: string[], project: Project): Selection["tests"] {
  const tests = paths.flatMap((path) => loadPath(path, project));
  return checkNeeds(tests, project.settings, loadOptionsOf(project));
}
