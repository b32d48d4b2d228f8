import { accept } from "../baseline/accept.ts";
import { show } from "../baseline/show.ts";
import type { Register } from "../command.ts";
import { addHistoryOptions } from "../history-options.ts";

export const register: Register = (command) => {
  addHistoryOptions(command)
    .argument("[ids...]", "tests (default: all); a file's ID means all its variants")
    .action(show);
  command
    .command("accept")
    .description("make a run's figures the new level")
    .configureHelp({ showGlobalOptions: true })
    .argument("<ids...>", "tests of that run")
    .requiredOption("--run <run>", "the run whose level is accepted: its ID, or latest")
    .requiredOption("--reason <text>", "why, for whoever reads the history later")
    .option("--write", "also put measured thresholds into each test's own file")
    .action((ids, _options, own) => accept(ids, own.optsWithGlobals()));
};
