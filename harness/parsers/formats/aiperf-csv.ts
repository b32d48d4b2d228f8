import { IncompleteResultError } from "../errors.ts";
import type { Found, TextFormat } from "../format.ts";
import { numberOf } from "../values.ts";
import { demandSummary, metricsOfRows, type Row, rowOfLabel } from "./aiperf-metrics.ts";

const HEADER = /(?:^|[,;\t|])[ "']*Metric[ "']*([,;\t|])|([,;\t|])[ "']*Metric[ "']*$/i;

/** The CSV export of aiperf and genai-perf, also after a spreadsheet has saved it in its own locale. */
export const aiperfCsv: TextFormat = {
  kind: "csv",
  cue: /Metric[ "']*[,;\t|][ "']*(?:avg|value|min|max|std|p\d|[,;\t])|[,;\t][ "']*Metric[ "']*$/im,
  reader() {
    const exports: Row[][] = [[]];
    let section: { delimiter: string; columns: string[] } | undefined;
    let isBareHeader = false;
    return {
      read({ text, raw }) {
        // Trimming would take a tab-separated row's empty cells away.
        const line = raw.trim() === text ? raw : text;
        const delimiter = HEADER.exec(line)?.slice(1).find(Boolean);
        if (delimiter && !/^\|/.test(text)) {
          const columns = cellsOf(line, delimiter).map((cell) => cell.toLowerCase().replace(/^value$/, "avg"));
          // GPU telemetry and time slices have columns named Metric too.
          const isSummary = columns.includes("avg") && !columns.some((name) => /gpu|timeslice|endpoint/.test(name));
          section = isSummary ? { delimiter, columns } : undefined;
          isBareHeader = isSummary && columns.includes("p99");
          return;
        }
        if (!section) return;
        isBareHeader &&= text === "";
        const cells = cellsOf(line, section.delimiter);
        const { metric: label = "", ...values } = Object.fromEntries(
          section.columns.map((name, at) => [name, cells[at]]),
        );
        const row = rowOfLabel(label, values);
        if (!row) return;
        if (cells.slice(section.columns.length).some((cell) => /^\d/.test(cell))) {
          throw new IncompleteResultError(
            `the row "${label}" has more cells than its header: quote numbers that hold a comma`,
          );
        }
        if (exports.at(-1)?.some((earlier) => earlier.metric === row.metric)) exports.push([]);
        exports.at(-1)?.push(row);
      },
      end() {
        if (isBareHeader) throw new IncompleteResultError("the CSV has a header, but lacks its rows");
        return exports.filter(isExport).map(foundIn);
      },
    };
  },
};

/** Anyone's summary may have a `Metric,Value` header and a row that is named like one of these tools'. */
function isExport(rows: Row[]): boolean {
  return rows.some((row) => row.metric === "failed" || "min" in row.values) || rows.length > 3;
}

function foundIn(rows: Row[]): Found {
  const cells = rows.flatMap((row) => Object.values(row.values)).filter((cell): cell is string => Boolean(cell));
  refuseCutNumber(rows, cells);
  const hasDecimalComma = cells.some((cell) => /,(?:\d\d?|\d{4,})(?:e[-+]\d+)?$/i.test(cell));
  const asNumber = (cell: unknown): number | undefined => {
    const text = String(cell ?? "");
    const isDecimalPoint = !hasDecimalComma || /\.\d\d?$/.test(text);
    return numberOf(isDecimalPoint ? text : text.replaceAll(".", "").replace(",", "."));
  };
  const metrics = metricsOfRows(
    rows.map((row) => ({
      ...row,
      values: Object.fromEntries(Object.entries(row.values).map(([name, cell]) => [name, asNumber(cell)])),
    })),
  );
  const tool = rows.some((row) => row.unit === "per sec") ? "genai-perf" : "aiperf";
  demandSummary(`the ${tool} CSV`, metrics);
  return { format: `${tool}-csv`, results: [{ point: {}, metrics }] };
}

/** The tools write two decimals throughout. Unless a spreadsheet has dropped the zeros, a last number without them is torn. */
function refuseCutNumber(rows: Row[], cells: string[]): void {
  const last = rows.at(-1);
  const isWhole = (cell: unknown): boolean => /\.\d\d$/.test(String(cell));
  const others = last?.values.avg ? cells.slice(0, -1) : cells;
  if (!last || "min" in last.values || isWhole(last.values.avg) || /^[a-z]/i.test(String(last.values.avg ?? "")))
    return;
  if (others.every(isWhole) && others.some((cell) => cell.endsWith("0"))) {
    throw new IncompleteResultError(`the CSV is cut short: ${last.metric} lacks the end of its number`);
  }
}

function cellsOf(line: string, delimiter: string): string[] {
  const cell = new RegExp(`(?:^|[${delimiter}]) *(?:"((?:[^"]|"")*)"|'([^']*)'|([^${delimiter}]*))`, "g");
  const padded = line.startsWith(delimiter) ? ` ${line}` : line;
  return [...padded.matchAll(cell)].map(([, double, single, bare]) => (double ?? single ?? bare ?? "").trim());
}
