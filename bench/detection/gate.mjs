// Scores the history gate. Usage: gate.mjs [--seeds N] [--series FILE]. Exits 1 if a mean misses its target.
import { existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { mean, median, sum } from "../../dist/gates/summary.js";
import { tableLines } from "../../dist/support/table.js";
import { replay, TESTS } from "./replay.mjs";

const DEFAULT_SERIES = new URL("../../../shared/corpus/series/stationary.json", import.meta.url);
const ONE_METRIC = { falselyRed: 1, caught: 190, extraJobs: 0.03 };
const MANY_METRICS = { falselyRed: 2, caught: 185, extraJobs: 0.1 };

const { values: flags } = parseArgs({
  options: { seeds: { type: "string", default: "10" }, series: { type: "string" } },
});
if (!/^[1-9]\d*$/.test(flags.seeds)) fail(`--seeds takes a whole number from 1, not ${flags.seeds}`);
if (flags.series && !existsSync(flags.series)) fail(`${flags.series} does not exist`);
const seeds = Array.from({ length: Number(flags.seeds) }, (_, index) => index + 1);
const file = flags.series ?? DEFAULT_SERIES;
const corpus = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).map(({ values }) => values) : undefined;
if (!corpus) console.log("No stored series (--series FILE): only generated ones are scored.");

const scenarios = [
  ["Normal noise", {}, ONE_METRIC],
  ...(corpus ? [["Stored series", { corpus }, ONE_METRIC]] : []),
  ["20 metrics", { metrics: 20 }, MANY_METRICS],
  ["Heavy tails", { tails: "heavy" }],
  ["A night's samples correlated 0.5", { shared: 0.5 }],
  ["No reruns", { confirm: false }],
  ...(corpus ? [["No reruns, stored series", { confirm: false, corpus }]] : []),
];

const rows = scenarios.map(([name, options, target]) => {
  const runs = seeds.map((seed) => replay({ seed, ...options }));
  const column = (key) => runs.map((run) => run[key]);
  const means = Object.fromEntries(Object.keys(ONE_METRIC).map((key) => [key, mean(column(key))]));
  if (target && !meets(means, target)) process.exitCode = 1;
  const met = target && runs.filter((run) => meets(run, target)).length;
  return [
    name,
    spanOf(column("falselyRed"), 0),
    spanOf(column("caught"), 0),
    spanOf(
      column("extraJobs").map((share) => 100 * share),
      1,
    ),
    target ? `${meets(means, target) ? "met" : "MISSED"}; by ${met} of ${seeds.length} seeds` : "",
  ];
});
console.log(`Of ${TESTS} tests: the mean (and range) over ${seeds.length} seeds.\n`);
console.log(tableLines([["Scenario", "Falsely red", "Red on night 1", "Extra jobs, %", "Target"], ...rows]).join("\n"));

for (const confirm of [true, false]) {
  const runs = seeds.map((seed) => replay({ seed, confirm, lasting: true }));
  const total = (key) => sum(runs.map((run) => run[key]));
  const percent = (key, whole) => `${((100 * total(key)) / whole).toFixed(2)}%`;
  const [tests, later] = [TESTS * seeds.length, total("laterNights")];
  const nights = runs.flatMap(({ driftNights }) => driftNights);
  console.log(`
${confirm ? "With" : "Without"} reruns:
  a 10% step is still red on ${percent("laterRed", later)} of later nights, with ${percent("laterReruns", later)} extra jobs
  it is green on the night of its fix in ${percent("fixed", tests)} of tests
  a drift of 0.5% a night is red by night ${median(nights)} (median) and ${Math.max(...nights)} (worst)
  it has a green night after that in ${percent("driftGreen", tests)} of tests`);
}

function meets({ falselyRed, caught, extraJobs }, target) {
  return falselyRed <= target.falselyRed && caught >= target.caught && extraJobs <= target.extraJobs;
}

function spanOf(values, digits) {
  const [low, high] = [Math.min(...values), Math.max(...values)].map((value) => value.toFixed(digits));
  return `${mean(values).toFixed(1)} (${low} to ${high})`;
}

function fail(message) {
  console.error(message);
  process.exit(2);
}
