// Usage: run.mjs [--json] [NAME...]. Runs the benchmarks of speed/, and exits 1 if one misses a target or cannot run.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { tableLines } from "../dist/support/table.js";
import { figure, ROUNDS, Unavailable } from "./measure.mjs";

const NAMES = readdirSync(new URL("speed", import.meta.url)).flatMap((file) => file.match(/^(.+)\.mjs$/)?.[1] ?? []);

const { values: flags, positionals } = parseArgs({ options: { json: { type: "boolean" } }, allowPositionals: true });
const unknown = positionals.find((name) => !NAMES.includes(name));
if (unknown) refuse(`There is no benchmark ${unknown}. Choose from: ${NAMES.join(", ")}.`);
if (!Number.isInteger(ROUNDS) || ROUNDS < 1) refuse("BENCH_ROUNDS takes a whole number from 1.");

const rows = [];
for (const name of positionals.length > 0 ? positionals : NAMES) {
  console.error(name);
  try {
    const { measure } = await import(`./speed/${name}.mjs`);
    rows.push(...(await measure()).map((row) => ({ benchmark: name, ...row })));
  } catch (error) {
    console.error(`  not measured: ${error instanceof Unavailable ? error.message : error.stack}`);
    process.exitCode = 1;
  }
}
if (rows.some(({ isMet }) => isMet === false)) process.exitCode = 1;

const machine = `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}`;
if (flags.json) console.log(JSON.stringify({ machine, rounds: ROUNDS, rows }, null, 2));
else console.log([`\nMedians of ${ROUNDS}, on ${machine}.\n`, ...tableLines(rows.map(cellsOf))].join("\n"));

function cellsOf({ what, value, unit, atMost, atLeast, isMet, from }) {
  const bound = atMost === undefined ? `≥ ${atLeast}` : `≤ ${atMost}`;
  return [what, `${figure(value)} ${unit}`, isMet === undefined ? "" : `${bound}: ${isMet ? "met" : "MISSED"}`, from];
}

function refuse(message) {
  console.error(message);
  process.exit(2);
}
