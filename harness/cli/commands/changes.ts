import { statSync } from "node:fs";
import { FEWEST_VALUES } from "../../gates/changes.ts";
import { distance, figure } from "../../gates/figures.ts";
import { findShifts, type Shift } from "../../gates/shifts.ts";
import { readSeriesFile, type Series } from "../../parsers/series/index.ts";
import { plural } from "../../support/plural.ts";
import { printJson, type Register, warn } from "../command.ts";
import { printHistoryChanges } from "../history-changes.ts";
import { addHistoryOptions, type HistoryOptions } from "../history-options.ts";

export const register: Register = (command) => {
  addHistoryOptions(command)
    .argument(
      "<file|id>",
      'a test, for its history; or JSON as [{"id": "…", "values": […]}], or CSV with a column a series, oldest first',
    )
    .action((name: string, options: HistoryOptions) =>
      isFile(name) ? printChanges(readSeriesFile(name), options) : printHistoryChanges(name, options),
    );
};

/** A missing file is still taken for one, so that the error says so. */
function isFile(name: string): boolean {
  return (
    /^[./]|\.(json|csv|tsv|txt)$/i.test(name) || statSync(name, { throwIfNoEntry: false })?.isDirectory() === false
  );
}

function printChanges(series: Series[], { json }: { json?: boolean }): void {
  const found = series.map((each) => ({ ...each, shifts: findShifts(each.values) }));
  for (const doubt of series.flatMap(doubtsAbout)) warn(doubt);
  if (json) printJson(found.map(({ id, shifts }) => ({ id, changes: shifts.map(({ index }) => index) })));
  else console.log(found.map((each) => describe(each, each.shifts)).join("\n"));
}

function doubtsAbout({ id, values, labels = [] }: Series): string[] {
  const count = values.filter((value) => value !== undefined).length;
  const [first = "", last = ""] = [labels[0], labels.at(-1)];
  const isReversed = [first, last].every((label) => /^\d{4}-\d\d-\d\d/.test(label)) && first > last;
  return [
    ...(count < FEWEST_VALUES ? [`${id} has ${plural(count, "value")}: a change takes ${FEWEST_VALUES} to find`] : []),
    ...(isReversed ? [`${id} runs from ${first} back to ${last}: sort it oldest first, or rises read as falls`] : []),
  ];
}

function describe({ id, values, labels }: Series, shifts: Shift[]): string {
  const lines = shifts.map(({ index, before, after }) => {
    const label = labels?.[index] ? ` (${labels[index]})` : "";
    return `  at index ${index}${label}: ${figure(before)} to ${figure(after)}, ${distance(after, before)} the earlier level`;
  });
  const count = values.filter((value) => value !== undefined).length;
  const changes = shifts.length === 0 ? "no change" : plural(shifts.length, "change");
  return [`${id}: ${changes} in ${plural(count, "value")}`, ...lines].join("\n");
}
