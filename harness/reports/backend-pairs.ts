import { directionOf } from "../metrics/samples.ts";
import type { PerfRow } from "../parsers/perf-csv.ts";
import { csvOf } from "../support/csv.ts";
import { groupBy } from "../support/group-by.ts";
import { plural } from "../support/plural.ts";
import { tableLines } from "../support/table.ts";

export interface BackendPair {
  nixlTest: string;
  ucxTest: string;
  type: string;
  nixl: number;
  ucx: number;
  /** NIXL's value over UCX's, in percent. */
  difference: number;
  /** The same, with a sign that makes worse positive. */
  regression: number;
  status: "Pass" | "Fail";
}

export interface BackendComparison {
  pairs: BackendPair[];
  /** Why a figure has no partner. */
  unpaired: string[];
}

const BACKEND = /(?<=ccb-|ccbackend:)(NIXL|UCX|DEFAULT)/i;
/** These were never written in pairs. */
const NEEDS_NO_PARTNER = /^test_(accuracy|stress)\[|\[wideep_/;
/** Early configs were numbered, each backend's differently. */
const FILE_NUMBER = /(?<=file:.*)_\d+(?=_\d+k\d+k_)/;

/** Pairs the figures of tests that differ only in the KV cache's backend. DEFAULT is NIXL. */
export function compareBackends(rows: PerfRow[], thresholdOf: (metric: string) => number): BackendComparison {
  const nameOf = ({ test, concurrency }: PerfRow) => (concurrency === undefined ? test : `${test}_con:${concurrency}`);
  const measured = rows.filter(({ test, state }) => BACKEND.test(test) && state === "valid");
  // The file is appended to, so a rerun's row comes later and replaces the first.
  const latest = new Map(measured.map((row) => [`${nameOf(row)} ${row.metric}`, row])).values();
  const groups = groupBy(latest, (row) => `${nameOf(row).replace(BACKEND, "").replace(FILE_NUMBER, "")} ${row.metric}`);

  const pairs: BackendPair[] = [];
  const unpaired = new Set<string>();
  for (const group of groups.values()) {
    const isUcx = ({ test }: PerfRow): boolean => BACKEND.exec(test)?.[0].toUpperCase() === "UCX";
    const ucx = group.findLast(isUcx);
    const others = group.filter((row) => !isUcx(row));
    if ((!ucx || others.length === 0) && group.every(({ test }) => NEEDS_NO_PARTNER.test(test))) continue;
    if (ucx && others.length === 0) unpaired.add(`${nameOf(ucx)} has no NIXL half`);
    for (const nixl of others) {
      if (!ucx) unpaired.add(`${nameOf(nixl)} has no UCX half`);
      else if (!(ucx.value > 0 && nixl.value > 0) && directionOf(nixl.metric)) {
        unpaired.add(`${nameOf(ucx.value > 0 ? nixl : ucx)} measured no ${nixl.type}`);
      } else {
        const difference = nixl.value === ucx.value ? 0 : (100 * (nixl.value - ucx.value)) / ucx.value;
        const regression = directionOf(nixl.metric) === "higher" ? -difference : difference;
        const status = regression > thresholdOf(nixl.metric) ? "Fail" : "Pass";
        const values = { type: nixl.type, nixl: nixl.value, ucx: ucx.value };
        pairs.push({ nixlTest: nameOf(nixl), ucxTest: nameOf(ucx), ...values, difference, regression, status });
      }
    }
  }
  return { pairs, unpaired: [...unpaired] };
}

export function describeBackendPairs(pairs: BackendPair[]): string {
  const percent = (value: number): string => `${value > 0 ? "+" : ""}${value.toFixed(1)}%`;
  const rows = pairs.map(({ nixlTest, type, nixl, ucx, difference, status }) => [
    nixlTest.replace(/^test_\w+\[(.*)\]/, "$1"),
    ...[type, nixl, ucx, percent(difference), status].map(String),
  ]);
  const totals = [...groupBy(pairs, ({ type }) => type)].map(([type, own]) => {
    const [least = 0, ...rest] = own.map(({ difference }) => difference).sort((a, b) => a - b);
    const failed = own.filter(({ status }) => status === "Fail").length;
    const range = `${percent(least)} to ${percent(rest.at(-1) ?? least)}`;
    return `${type}: ${plural(own.length, "pair")}, NIXL differs from UCX by ${range}, ${failed} over the threshold`;
  });
  return [...tableLines([["Test", "Metric", "NIXL", "UCX", "Difference", "Status"], ...rows]), "", ...totals].join(
    "\n",
  );
}

/** With the columns of TensorRT-LLM's compare_backends.py. */
export function backendPairsCsv(pairs: BackendPair[]): string {
  const header =
    "test_case_name_default,test_case_name_ucx,metric_type,default_value,ucx_value,diff_pct,regression_pct,status";
  const rows = pairs.map((pair) => {
    const { nixlTest, ucxTest, type, nixl, ucx, difference, regression, status } = pair;
    return [nixlTest, ucxTest, type, nixl, ucx, Number(difference.toFixed(2)), Number(regression.toFixed(2)), status];
  });
  return csvOf([header.split(","), ...rows]);
}
