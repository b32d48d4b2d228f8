import { parse } from "csv-parse/sync";
import { InputError, messageOf } from "../../support/errors.ts";
import { isNumber } from "./cells.ts";

export interface Row {
  cells: string[];
  line: number;
}

/** The rows that hold anything, the lines that could be one empty cell, and the delimiter that most lines show. */
export function rowsOf(text: string): { rows: Row[]; blanks: Row[]; delimiter: string } {
  const lines = text.split("\n").map((line) => (/^\s*(?:#(?![\w/]+[!?]|N\/A|[,;\t])|"?sep=)/i.test(line) ? "" : line));
  const delimiter = delimiterOf(lines.filter((line) => line.trim() !== ""));
  const rows: Row[] = [];
  try {
    parse((delimiter === " " ? lines.map((line) => line.trim().replace(/ +/g, " ")) : lines).join("\n"), {
      delimiter,
      record_delimiter: "\n",
      ltrim: true,
      relax_quotes: true,
      relax_column_count: true,
      on_record: (record: string[], { lines: line }) => {
        const cells = record.map((cell) => cell.replace(/[\u200b\ufeff]/g, "").trim());
        if (cells.some((cell) => /[^-:=]/.test(cell))) rows.push({ cells, line });
        return undefined;
      },
    });
  } catch (error) {
    throw new InputError(`this is not valid CSV: ${messageOf(error)}`);
  }
  const blanks = text
    .split("\n")
    .flatMap((line, at) => (/^\s*(?:""|-{1,2})?[\s,;]*$/.test(line) ? { cells: [], line: at + 1 } : []));
  return { rows, blanks, delimiter };
}

function delimiterOf(lines: string[]): string {
  const bare = lines.map((line) => line.replace(/"[^"]*"/g, "x"));
  const isCommon = (delimiter: string): boolean =>
    bare.filter((line) => line.includes(delimiter)).length > bare.length / 2;
  const certain = ["\t", ";", "|"].find(isCommon);
  if (certain) return certain;
  // Under a header of one name, a comma belongs to the number.
  const header = bare[bare.findIndex((line) => isNumber(line.trim())) - 1];
  const numbers = bare.filter((line) => isNumber(line.trim())).length;
  if (numbers > bare.length / 2 && (!isCommon(",") || (header !== undefined && !header.includes(",")))) return "\t";
  return !isCommon(",") && isCommon(" ") ? " " : ",";
}
