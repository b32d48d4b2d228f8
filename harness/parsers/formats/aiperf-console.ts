import { IncompleteResultError, UnknownFormatError } from "../errors.ts";
import type { Found, Line, LineReader, TextFormat } from "../format.ts";
import { loadPoint, measured, numberOf } from "../values.ts";
import { demandSummary, metricsOfRows, type Row, rowOfLabel } from "./aiperf-metrics.ts";

const BAR = /[│┃|]/;
const CUT_SHORT = "a table of metrics is cut short: it lacks its bottom border";

/** The tables that aiperf and genai-perf print at the end of a run. */
export const aiperfConsole: TextFormat = {
  kind: "text",
  cue: /AIPerf \||genai[-_]perf|[│┃|] *(?:Metric|Statistic) *[│┃|]/i,
  reader: () => new TableReader(),
};

interface Table {
  title: string;
  columns: string[];
  rows: string[][];
}

interface Run {
  tool: "aiperf" | "genai-perf";
  rows: Row[];
  errors?: number;
  /** The command line, which aiperf prints after its tables and genai-perf before. */
  command: string;
  hasFooter: boolean;
}

class TableReader implements LineReader {
  #runs: Run[] = [];
  #table: Table | undefined;
  #title = "";
  #nextCommand = "";
  #inCommand = false;

  read({ text }: Line): void {
    if (!this.#table && !BAR.test(text)) {
      this.#readProse(text);
      return;
    }
    const cells = text.split(BAR).map((cell) => cell.trim());
    const columns = cells.slice(1, -1);
    if (/^(?:(?:Metric|Statistic),avg\b|Code,Type,Message,Count$)/.test(columns.join())) {
      if (this.#table) throw new IncompleteResultError(CUT_SHORT);
      this.#table = { title: this.#title, columns, rows: [] };
      this.#title = "";
    } else if (!this.#table) this.#readProse(text);
    else if (columns.length >= this.#table.columns.length) this.#addRow(this.#table, columns);
    else if (/[└╰]─|\+-{5}/.test(text) && this.#table.rows.length > 0) this.#close(this.#table);
  }

  end(): Found[] {
    const table = this.#table;
    // Only these tools' own tables are sure to have a bottom border: a Markdown table has none.
    if (table && (table.title || rowsOf(table).length > 0)) throw new IncompleteResultError(CUT_SHORT);
    return this.#runs.map(foundIn);
  }

  #addRow(table: Table, cells: string[]): void {
    const above = table.rows.at(-1);
    if (/^[-:+]+$/.test(cells.join(""))) return;
    if (above && cells.slice(1).every((cell) => cell === "")) above[0] += ` ${cells[0]}`;
    else if (table.rows.length < 10_000) table.rows.push(cells);
  }

  #close(table: Table): void {
    this.#table = undefined;
    if (/warm-?up|real-?time/i.test(table.title)) return;
    const isErrors = table.columns[0] === "Code";
    const rows = isErrors ? [] : rowsOf(table);
    if (isErrors ? !table.title.includes("AIPerf") : rows.length === 0) return;
    let run = this.#runs.at(-1);
    const repeats = run?.rows.some((earlier) => rows.some((row) => row.metric === earlier.metric));
    if (!run || run.hasFooter || repeats || (isErrors && run.errors !== undefined)) {
      const tool = table.columns[0] === "Statistic" ? "genai-perf" : "aiperf";
      run = { tool, rows: [], command: this.#nextCommand, hasFooter: false };
      this.#runs.push(run);
      this.#nextCommand = "";
    }
    run.rows.push(...rows);
    if (isErrors) run.errors = table.rows.reduce((sum, cells) => sum + (numberOf(cells.at(-1)) ?? 0), 0);
  }

  #readProse(text: string): void {
    if (text.includes("AIPerf | INCOMPLETE RESULTS"))
      throw new IncompleteResultError("aiperf marks the run as incomplete");
    if (/AIPerf \||GenAI-Perf \|/.test(text)) this.#title = text;
    if (text.includes("Running Perf Analyzer")) this.#nextCommand = text;
    const run = this.#runs.at(-1);
    if (!run) return;
    if (/profile run was cancelled early|\(cancelled early\)/.test(text)) {
      throw new IncompleteResultError("aiperf was cancelled before the run's end");
    }
    if (text.includes("CLI Command:")) [this.#inCommand, run.hasFooter] = [true, true];
    else if (text === "" || /^[A-Z][\w ]+: /.test(text)) this.#inCommand = false;
    if (this.#inCommand && run.command.length < 100_000) run.command += ` ${text}`;

    // Early genai-perf prints its rates under the table, and aiperf its duration.
    const [, label, value, unit] = /^(Benchmark Duration|[\w ]{1,40} \(per sec\)): *(\S+) *(\w*)$/.exec(text) ?? [];
    const row = label && rowOfLabel(unit ? `${label} (${unit})` : label, { avg: value });
    if (row && !run.rows.some((earlier) => earlier.metric === row.metric)) run.rows.push(row);
  }
}

function rowsOf({ columns, rows }: Table): Row[] {
  return rows.flatMap(([label = "", ...cells]) => {
    const values = Object.fromEntries(columns.slice(1).map((name, at) => [name, cells[at]]));
    return rowOfLabel(label, values) ?? [];
  });
}

function foundIn({ tool, rows, errors, command }: Run): Found {
  const metrics = { ...measured({ failed: errors }), ...metricsOfRows(rows) };
  // Without a terminal the table is 80 columns wide. That is no fault of the run, whose exports can still be read.
  if (rows.some((row) => String(row.values.avg).endsWith("…"))) {
    throw new UnknownFormatError(
      `the ${tool} table is too narrow for its numbers: use the JSON export, or set COLUMNS=200`,
    );
  }
  demandSummary(`the ${tool} table`, metrics);
  const flag = (name: string): string | undefined =>
    new RegExp(`--${name}(?:-range)?[ =]+'?([\\d.]+)'?(?: |$)`).exec(command)?.[1];
  return {
    format: `${tool}-console`,
    results: [{ point: loadPoint(flag("concurrency"), flag("request-rate")), metrics }],
  };
}
