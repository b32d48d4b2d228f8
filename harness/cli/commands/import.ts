import { readPerfCsv } from "../../parsers/perf-csv.ts";
import { importHistory } from "../../run/history-import.ts";
import { createSchedulers } from "../../schedulers/index.ts";
import { historyStoreOf } from "../../suite/history-store.ts";
import { InputError } from "../../support/errors.ts";
import { plural } from "../../support/plural.ts";
import { printJson, type Register, warn } from "../command.ts";
import { addHistoryOptions, type HistoryOptions } from "../history-options.ts";
import { projectFrom } from "../selection.ts";

export const register: Register = (command) => {
  addHistoryOptions(command)
    .argument("<file>", "a perf_script_test_results.csv")
    .option("--cluster <name>", "where it was measured (default: this cluster)")
    .action(async (file: string, options: HistoryOptions & { cluster?: string }) => {
      const rows = await readPerfCsv(file);
      const project = projectFrom(options);
      const { env, site } = project;
      const cluster = options.cluster ?? site.cluster ?? (await thisCluster(env));
      const store = historyStoreOf(project, warn);
      const report = await importHistory(rows, { project, cluster, store });
      for (const { name, reason } of report.leftOut) warn(`${name} is left out: ${reason}`);
      if (options.json) printJson({ cluster, ...report });
      else {
        const known = report.known > 0 ? `; ${report.known} were there already` : "";
        console.log(`${plural(report.added, "result")} added to ${store.location} for the cluster ${cluster}${known}`);
      }
      if (report.added + report.known === 0) throw new InputError(`nothing in ${file} could be imported`);
    });
};

async function thisCluster(env: NodeJS.ProcessEnv): Promise<string> {
  try {
    return (await createSchedulers(env).slurm.describe()).name;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`name the cluster with --cluster, since Slurm cannot: ${error.message}`);
  }
}
