import { type Command, InvalidArgumentError } from "commander";
import { metricInfo } from "../metrics/table.ts";
import { perfMetricOf, readPerfCsv } from "../parsers/perf-csv.ts";
import { backendPairsCsv, compareBackends, describeBackendPairs } from "../reports/backend-pairs.ts";
import { writeFileAtomically } from "../support/atomic-file.ts";
import { InputError, messageOf, UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/nearest.ts";
import { printJson } from "./command.ts";

const DEFAULT_THRESHOLD = 5;
const EVERY_METRIC = "";

export interface BackendOptions {
  /** Percentages, by metric. */
  threshold?: Record<string, number>;
  output?: string;
  json?: boolean;
}

export function addBackendOptions(command: Command): Command {
  const description = `for a CSV file: how much worse than UCX NIXL may be (default: ${DEFAULT_THRESHOLD})`;
  return command
    .option("--threshold <[metric=]percent>", description, addThreshold)
    .option("--output <file>", "for a CSV file: write the pairs there, as CSV");
}

function addThreshold(given: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [, name, percent] = /^(?:(.+)=)?(\d+(?:\.\d+)?)%?$/.exec(given) ?? [];
  if (!percent) throw new InvalidArgumentError("Expected a percentage, such as 5 or SERVER_MEDIAN_TTFT=20.");
  const metric = name === undefined ? EVERY_METRIC : metricInfo(name) ? name : perfMetricOf(name);
  return { ...earlier, [metric]: Number(percent) };
}

/** NIXL against UCX, in a perf_script_test_results.csv. */
export async function compareBackendsIn(file: string, { threshold = {}, output, json }: BackendOptions): Promise<void> {
  const rows = await readPerfCsv(file);
  const stray = Object.keys(threshold).find((name) => name && !rows.some(({ metric }) => metric === name));
  if (stray) {
    const [name, types] = [stray.replace(/^custom\./, ""), rows.map(({ type }) => type)];
    throw new UsageError(`--threshold: ${file} has no ${name}.${didYouMean(name, [...new Set(types)])}`);
  }
  const thresholdOf = (metric: string) => threshold[metric] ?? threshold[EVERY_METRIC] ?? DEFAULT_THRESHOLD;
  const { pairs, unpaired } = compareBackends(rows, thresholdOf);
  if (json) printJson({ pairs, unpaired });
  else if (pairs.length > 0) console.log(describeBackendPairs(pairs));
  try {
    if (output) writeFileAtomically(output, backendPairsCsv(pairs));
  } catch (error) {
    throw new InputError(`${output} cannot be written: ${messageOf(error)}`);
  }

  if (pairs.some(({ status }) => status === "Fail")) process.exitCode = 1;
  if (unpaired.length > 0) throw new InputError(unpaired.join("\n"));
  if (pairs.length === 0) throw new InputError(`${file} has no row in the state valid for a NIXL or a UCX test`);
}
