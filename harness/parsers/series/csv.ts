import { InputError } from "../../support/errors.ts";
import { type Cell, isGap, isNumber, numbersOf } from "./cells.ts";
import { type Row, rowsOf } from "./rows.ts";

export interface Series {
  id: string;
  /** In the file's order. A gap is undefined, and keeps its index. */
  values: (number | undefined)[];
  /** What each value's row is called, such as its date. */
  labels?: string[];
}

/** Headers of the columns that say when a row was measured, and of those that say which series it belongs to. */
const LABEL =
  /^(?:#|unnamed: \d+|index|(?:date|day|night|week|timestamp|datetime|run|build|commit|sha|version|job)(?:[ _-]?(?:id|no|number))?)$/i;
const KEY = /^(?:id|series|name|test|metric|point)(?:[ _-]?(?:id|name))?$/i;
const UNIT = /^(?:[[(].*[\])]|%|[mµun]?s|[a-z]+\/s|[kmg]i?[bg]|units?)$/i;
const SUMMARY = /^(?:(?:grand |sub)?totals?|sum|average|mean|median)\b/i;

interface Column {
  name: string;
  cells: Cell[];
}

/** Each column of numbers is a series, or several if a column such as `id` or `metric` groups the rows. */
export function seriesOfCsv(text: string): Series[] {
  const { rows, blanks, delimiter } = rowsOf(text);
  const columns = columnsOf(rows, blanks);
  const keys = columns.filter(({ name, cells }) => KEY.test(name) && repeats(cells));
  const others = columns.filter((column) => !keys.includes(column));
  const numeric = others.filter((column) => !LABEL.test(column.name) && isNumeric(column));
  const measured = numeric.length > 1 && countsRows(numeric[0] as Column) ? numeric.slice(1) : numeric;
  if (measured.length === 0)
    throw new InputError("no column holds measurements: expected a column of numbers a series");
  const unmeasured = others.filter((column) => !measured.includes(column));
  const label = unmeasured.find(({ name }) => LABEL.test(name)) ?? unmeasured[0];

  const groups = new Map<string, number[]>();
  for (const at of (columns[0] as Column).cells.keys()) {
    const key = keys.map(({ cells }) => cells[at]?.text).join(" ");
    if (!groups.get(key)?.push(at)) groups.set(key, [at]);
  }
  return measured.flatMap(({ name, cells }) => {
    const values = numbersOf(name, cells, delimiter === ",");
    return [...groups].map(([key, members]) => ({
      id: key && measured.length === 1 ? key : `${key} ${name}`.trim(),
      values: members.map((at) => values[at]),
      ...(label && { labels: members.map((at) => label.cells[at]?.text ?? "") }),
    }));
  });
}

/** The table between any titles and any footnotes or totals. */
function columnsOf(rows: Row[], blanks: Row[]): Column[] {
  const filled = ({ cells }: Row): number => cells.filter(Boolean).length;
  const hasNumber = ({ cells }: Row): boolean => cells.some(isNumber);
  const sizes = rows.filter(hasNumber).map(filled);
  const usual = sizes.sort((a, b) => a - b)[sizes.length >> 1];
  if (usual === undefined)
    throw new InputError("no row holds a number: expected CSV with a column of numbers a series");
  // The header is the last of the widest rows above the first full row of numbers.
  const firstFull = rows.findIndex((row) => hasNumber(row) && filled(row) >= usual);
  const above = rows
    .slice(0, firstFull)
    .filter((row) => !hasNumber(row) && !row.cells.some((cell) => cell && isGap(cell)));
  const widest = above.reduce((most, row) => Math.max(most, filled(row)), Math.max(1, usual - 1));
  const candidates = above.filter((row) => filled(row) === widest && !isUnits(row));
  const header = candidates.findLast(({ cells }) => !cells.some((cell) => /\d[.,]\d/.test(cell))) ?? candidates.at(-1);
  const start = header ? rows.indexOf(header) + 1 : rows.findIndex(hasNumber);
  const body = rows
    .slice(start, rows.findLastIndex(hasNumber) + 1)
    .filter((row) => !isUnits(row))
    .filter(({ cells }) => cells.join() !== header?.cells.join() && !SUMMARY.test(cells.find(Boolean) ?? ""));

  const width = (header ?? (rows[firstFull] as Row)).cells.length;
  const long = body.find(({ cells }) => cells.slice(width).some(Boolean));
  if (long) throw new InputError(`line ${long.line} has more than ${width} cells: quote numbers that hold a comma`);
  if (body.length === 0) throw new InputError("the file has no values");
  const isOneColumn = body.every(({ cells }) => !cells.slice(1).some(Boolean));
  const table = isOneColumn ? withGaps(body, blanks, header) : body;
  return Array.from({ length: width }, (_, at) => ({
    name: header?.cells[at]?.replace(/\s+/g, " ") || String(at + 1),
    cells: table.map(({ cells, line }) => ({ text: cells[at] ?? "", line })),
  })).filter(({ cells }) => cells.some(({ text }) => text !== ""));
}

/** In a lone column, an emptied cell is a blank line. It keeps its index, unless the whole file is double-spaced. */
function withGaps(body: Row[], blanks: Row[], header: Row | undefined): Row[] {
  const [first, last] = [header ?? body[0], body.at(-1)] as [Row, Row];
  const lines = new Set(blanks.map(({ line }) => line));
  if (body.slice(1).every(({ line }) => lines.has(line - 1))) return body;
  const gaps = blanks.filter(({ line }) => line > first.line && line < last.line);
  return [...body, ...gaps].sort((a, b) => a.line - b.line);
}

function isUnits({ cells }: Row): boolean {
  return (
    cells.length > 1 && cells.some((cell) => UNIT.test(cell)) && cells.every((cell) => UNIT.test(cell) || isGap(cell))
  );
}

function isNumeric({ cells }: Column): boolean {
  const written = cells.filter(({ text }) => !isGap(text));
  return written.filter(({ text }) => isNumber(text)).length > written.length / 2;
}

function repeats(cells: Cell[]): boolean {
  return new Set(cells.map(({ text }) => text)).size <= cells.length / 2;
}

/** A row number or a time stamp under a name that does not say so. */
function countsRows({ cells }: Column): boolean {
  return cells.every(({ text }, at) => /^\d+$/.test(text) && (at === 0 || Number(text) > Number(cells[at - 1]?.text)));
}
