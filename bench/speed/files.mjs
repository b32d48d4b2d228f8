// `disagg parse` of a 1 GB sa-bench result and `disagg triage` of 1 GB of logs, each beside reading the same bytes.
import { deepStrictEqual } from "node:assert";
import { statSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, costOf, figure, inScratch, row, sideBySide } from "../measure.mjs";
import { writeLogs } from "./files/logs.mjs";
import { writeResult } from "./files/result.mjs";

const BYTES = 1e9;
const READ = `const buffer = Buffer.alloc(256 * 1024);
for (const path of process.argv.slice(1)) for (const file = fs.openSync(path); fs.readSync(file, buffer) > 0; );`;

export async function measure() {
  return [...(await inScratch(parseRows)), ...(await inScratch(triageRows))];
}

function parseRows(folder) {
  const file = join(folder, "results_concurrency_4096_gpus_72.json");
  const expected = writeResult(file, BYTES);
  return rowsOf("Parsing a 1 GB sa-bench result", 150, [file], ["parse", file], ({ results: [{ metrics }] }) =>
    deepStrictEqual({ completed: metrics.completed, p99TtftMs: metrics["ttft_ms.p99"] }, expected),
  );
}

function triageRows(folder) {
  const { files, fault } = writeLogs(folder, BYTES);
  return rowsOf("Triage of 1 GB of logs", 50, files, ["triage", folder], ({ class: kind, evidence }) =>
    deepStrictEqual({ class: kind, file: evidence.file, line: evidence.line }, fault),
  );
}

/** `check` gets the command's answer, which lies at the end of the files. */
async function rowsOf(what, atLeast, files, command, check) {
  const { read, disagg } = await sideBySide({
    read: async () => (await costOf(process.execPath, ["-e", READ, ...files])).cost,
    async disagg() {
      const { cost, result } = await costOf(process.execPath, [
        join(CHECKOUT, "dist/cli/main.js"),
        ...command,
        "--json",
      ]);
      check(JSON.parse(result.stdout));
      return cost;
    },
  });
  const megabytes = files.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6;
  const beside = `reading alone: ${figure(megabytes / read.seconds)} MB/s`;
  return [
    row(`${what}: speed`, megabytes / disagg.seconds, { unit: "MB/s", atLeast, from: beside }),
    row(`${what}: memory`, disagg.megabytes, {
      unit: "MB",
      atMost: 200,
      from: `reading alone: ${figure(read.megabytes)} MB`,
    }),
  ];
}
