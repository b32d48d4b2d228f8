import type { Result } from "../../metrics/result.ts";
import { IncompleteResultError } from "../errors.ts";
import type { TextFormat } from "../format.ts";
import { demand, measured } from "../values.ts";

/** Releases differ in their columns and in their order, so a figure is found by its heading. */
const METRICS: Record<string, string> = {
  "B/W (GB/Sec)": "bandwidth_gb_s",
  "Aggregate B/W (GB/Sec)": "aggregate_bandwidth_gb_s",
  "Avg Lat. (us)": "latency_us",
};
/** Every heading but `Batch Size` ends in its unit. */
const HEADING = /Batch Size|[^\s()][^()]{0,40}\([^()]{1,20}\)/g;
const FIGURE = /^-?(\d+\.?\d*(e[-+]?\d+)?|nan|inf)$/i;

/** nixlbench's table, which KVBench prints under a banner of its own. */
export const nixlbenchTable: TextFormat = {
  kind: "text",
  cue: /Block Size \(B\)|Model Config: |Consistency check failed/,
  reader() {
    const results: Result[] = [];
    let headings: string[] = [];
    let format = "nixlbench";
    let mismatch: string | undefined;
    let cutShort: string | undefined;
    return {
      read({ text }) {
        if (text.startsWith("Model Config: ")) format = "kvbench";
        mismatch ??= /Consistency check failed( for iov \d+:\d+|$)/.exec(text)?.[0];
        const start = text.search(/Block Size \(B\)\s+Batch Size/);
        if (start >= 0) headings = text.slice(start).match(HEADING) ?? [];
        if (headings.length === 0 || !/^\d+\s+\d+\s/.test(text)) return;

        const cells = text.split(/\s+/).slice(0, headings.length);
        if (!cells.every((cell) => FIGURE.test(cell))) return;
        if (cells.length === headings.length) results.push(resultOf(headings, cells));
        else cutShort ??= text;
      },
      end() {
        if (mismatch) throw new IncompleteResultError(`nixlbench moved the wrong data: ${mismatch}`);
        if (cutShort) throw new IncompleteResultError(`a row of nixlbench's table is cut short: ${cutShort}`);
        if (headings.length > 0 && results.length === 0) {
          throw new IncompleteResultError("nixlbench's table has no row: the first transfer never ended");
        }
        return results.length > 0 ? [{ format, results }] : [];
      },
    };
  },
};

function resultOf(headings: string[], cells: string[]): Result {
  const named = headings.flatMap((heading, index) => (METRICS[heading] ? [[METRICS[heading], cells[index]]] : []));
  const metrics = measured(Object.fromEntries(named));
  demand("a row of nixlbench's table", metrics, { bandwidth_gb_s: "B/W (GB/Sec)" });
  return { point: { block_size: Number(cells[0]), batch_size: Number(cells[1]) }, metrics };
}
