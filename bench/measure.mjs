// What every speed benchmark shares: rounds, medians, a process's cost, and rows with targets.
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { median } from "../dist/gates/summary.js";

export const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
/** What `scripts/install-services` fills. */
export const SERVICES =
  process.env.TEST_SERVICES_DIR ||
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "disagg-harness", "services");
export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

/** Something that a benchmark needs is absent. The others still run. */
export class Unavailable extends Error {}

/**
 * Runs the contenders in turn, round after round, so that a change in the machine's load falls on all of them.
 * Each gives an object of numbers, and the result has the median of each.
 * @param {Record<string, () => Promise<Record<string, number>>>} contenders
 */
export async function sideBySide(contenders) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 1; round <= ROUNDS; round++) {
    for (const [name, measure] of Object.entries(contenders)) {
      const sample = await measure();
      samples[name].push(sample);
      const figures = Object.entries(sample).map(([key, value]) => `${key} ${figure(value)}`);
      console.error(`  round ${round}, ${name}: ${figures.join(", ")}`);
    }
  }
  const medians = (all) => Object.keys(all[0]).map((key) => [key, median(all.map((sample) => sample[key]))]);
  return Object.fromEntries(Object.entries(samples).map(([name, all]) => [name, Object.fromEntries(medians(all))]));
}

/**
 * Runs a program under GNU time. CPU time includes its descendants', and memory is the peak of the largest of them.
 * @param {string} program
 * @param {string[]} args
 * @param {import("execa").Options} [options]
 */
export function costOf(program, args, options = {}) {
  return inScratch(async (folder) => {
    const file = join(folder, "cost");
    const result = await execa("/usr/bin/time", ["-f", "%U %S %M", "-o", file, program, ...args], {
      stdin: "ignore",
      ...options,
    });
    const [user, system, kilobytes] = readFileSync(file, "utf8").trim().split("\n").at(-1).split(" ").map(Number);
    const cost = { seconds: result.durationMs / 1000, cpuSeconds: user + system, megabytes: (kilobytes * 1024) / 1e6 };
    return { cost, result };
  });
}

/** @type {<T>(use: (folder: string) => Promise<T>) => Promise<T>} */
export async function inScratch(use) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "disagg-bench-")));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * A line of the table. `value` is what the target bounds, and `from` gives the measurements behind it.
 * @param {string} what
 * @param {number} value
 * @param {{ unit: string, atMost?: number, atLeast?: number, from?: string }} about
 */
export function row(what, value, { unit, atMost, atLeast, from = "" }) {
  const hasTarget = atMost !== undefined || atLeast !== undefined;
  const isMet = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  return { what, value, unit, atMost, atLeast, from, ...(hasTarget && { isMet }) };
}

/** @param {number} value */
export function figure(value) {
  return value.toLocaleString("en-US", {
    maximumSignificantDigits: Math.abs(value) < 1000 ? 3 : undefined,
    maximumFractionDigits: 0,
  });
}
