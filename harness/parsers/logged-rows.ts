import { basename } from "node:path";
import type { Result } from "../metrics/result.ts";
import { directionOf } from "../metrics/samples.ts";
import { LAST_STEP, LOGGED } from "../metrics/table.ts";
import { shortened } from "../support/redact.ts";
import { readLineBlocks } from "../support/stream-file.ts";
import { isObject, strictJson } from "./values.ts";

/** A long run logs more steps than a verdict should carry. */
const MOST_STEPS = 100;

interface Row {
  step: number;
  time: number;
  values: [name: string, value: number][];
}

/**
 * JSONL rows with `_step` and `_timestamp`, as results: some steps, among them those that are `wanted`, and one result
 * with each metric's last value.
 */
export async function readLoggedRows(
  paths: string[],
  wanted: number[],
): Promise<{ results: Result[]; faults: string[] }> {
  const rows: Row[] = [];
  const faults: string[] = [];
  for (const path of paths) {
    const fault = await readRows(path, rows);
    if (fault) faults.push(fault);
  }
  const steps = new Map<number, Map<string, number>>();
  const last = new Map<string, number>();
  for (const { step, values } of rows.sort((a, b) => a.step - b.step || a.time - b.time)) {
    const own = steps.get(step) ?? new Map<string, number>();
    for (const [name, value] of values) for (const map of [own, last]) map.set(name, value);
    steps.set(step, own);
  }
  // An earlier, finite value must not stand in for a run that diverged.
  for (const [name, value] of last) {
    if (!Number.isFinite(value) && directionOf(name)) faults.push(`the last value of ${name} is ${value}`);
  }
  if (last.size === 0 && faults.length === 0) faults.push("this run added no row with a figure to the files it names");

  const stride = Math.ceil(steps.size / MOST_STEPS);
  const kept = [...steps].filter(([step], index) => index % stride === 0 || wanted.includes(step));
  const results = [...kept, [LAST_STEP, last] as const].flatMap(([step, values]) => {
    const finite = [...values].filter(([, value]) => Number.isFinite(value));
    return finite.length > 0 ? { point: { step }, metrics: Object.fromEntries(finite) } : [];
  });
  return { results, faults };
}

/** Returns what is wrong with the first bad line. */
async function readRows(path: string, rows: Row[]): Promise<string | undefined> {
  for await (const block of readLineBlocks(path)) {
    for (const line of block.toString().split(/[\r\n]+/)) {
      if (line.trim() === "") continue;
      const row = rowOf(line);
      if (!row)
        return `${basename(path)} has a line that is no JSON object with a whole _step: ${shortened(line, 100)}`;
      rows.push(row);
    }
  }
  return undefined;
}

function rowOf(line: string): Row | undefined {
  let row: unknown;
  try {
    row = JSON.parse(strictJson(line, (word) => `"${word}"`));
  } catch {
    return undefined;
  }
  if (!isObject(row) || !Number.isInteger(row._step)) return undefined;
  const values = Object.entries(row).flatMap(([key, value]): Row["values"] => {
    const isFigure = typeof value === "number" || (typeof value === "string" && /^(NaN|-?Infinity)$/.test(value));
    return isFigure && /^[^_]/.test(key) ? [[LOGGED + key, Number(value)]] : [];
  });
  return { step: row._step as number, time: Number(row._timestamp) || 0, values };
}
