import { join } from "node:path";
import { isGreen } from "../model/verdict.ts";
import { writeFileAtomically } from "../support/atomic-file.ts";
import { resultsCsvOf } from "./csv.ts";
import { htmlOf } from "./html.ts";
import { junitOf } from "./junit.ts";
import { markdownOf } from "./markdown.ts";
import { PERF_CSV, perfCsvOf } from "./perf-csv.ts";
import type { RunResults } from "./results.ts";

/** The large ones come a test at a time: thousands make tens of megabytes. */
export function writeReports(folder: string, results: RunResults): void {
  const red = new Set(results.tests.filter((test) => !isGreen(test.status)).map((test) => test.id));
  writeFileAtomically(join(folder, "results.json"), jsonPartsOf(results));
  writeFileAtomically(join(folder, "junit.xml"), junitOf(results));
  const perfCsv = perfCsvOf(results.tests);
  if (perfCsv) writeFileAtomically(join(folder, PERF_CSV), perfCsv);
  writeFileAtomically(join(folder, "failed.txt"), [...red].map((id) => `${id}\n`).join(""));
  writeFileAtomically(join(folder, "results.csv"), resultsCsvOf(results));
  writeFileAtomically(join(folder, "summary.md"), markdownOf(results));
  writeFileAtomically(join(folder, "report.html"), htmlOf(results));
}

function* jsonPartsOf({ tests, ...rest }: RunResults): Iterable<string> {
  yield JSON.stringify(rest, null, 2).replace(/\n}$/, ',\n  "tests": [');
  for (const [index, test] of tests.entries()) {
    yield `${index > 0 ? "," : ""}\n    ${JSON.stringify(test, null, 2).replaceAll("\n", "\n    ")}`;
  }
  yield "\n  ]\n}\n";
}
