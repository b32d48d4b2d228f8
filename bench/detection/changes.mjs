// Scores the change detector: on generated nightly series, and on labelled ones if a folder of them is given.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findChanges } from "../../dist/gates/changes.js";
import { tableLines } from "../../dist/support/table.js";
import { f1 } from "./f1.mjs";
import { randomSource } from "./noise.mjs";

const SERIES = 2000;
const random = randomSource(1);

const rows = [8, 12, 20, 30, 60].map((length) => {
  const middle = length / 2;
  const dated = (changes) => changes.length === 1 && Math.abs(changes[0] - middle) <= 1;
  const flagged = (changes) => changes.length > 0;
  return [
    String(length),
    share(length, "normal", 1, flagged),
    share(length, "heavy", 1, flagged),
    ...[1.05, 1.1, 1.2].map((factor) => share(length, "normal", factor, dated)),
  ];
});
const header = ["Values", "Falsely flagged", "With heavy tails", "5% step dated", "10% step", "20% step"];
console.log(tableLines([header, ...rows]).join("\n"));

const [folder] = process.argv.slice(2);
if (folder) {
  const load = (name) => JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8"));
  const score = (series) =>
    (series.reduce((total, { labels, values }) => total + f1(labels, findChanges(values)), 0) / series.length).toFixed(
      3,
    );
  const alarms = load("stationary").filter(({ values }) => findChanges(values).length > 0).length;
  console.log(`\nrtt F1 ${score(load("rtt"))}, tcpd F1 ${score(load("tcpd"))}, stationary series flagged ${alarms}`);
}

/** Of series with 1 to 3% noise whose second half is multiplied by `factor`, those whose changes pass `check`. */
function share(length, tails, factor, check) {
  let passed = 0;
  for (let count = 0; count < SERIES; count++) {
    const noise = 1 + 2 * random.uniform();
    const values = Array.from({ length }, (_, at) => (100 + noise * random[tails]()) * (at < length / 2 ? 1 : factor));
    passed += check(findChanges(values));
  }
  return `${((100 * passed) / SERIES).toFixed(1)}%`;
}
