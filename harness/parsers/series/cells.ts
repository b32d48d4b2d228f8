import { InputError } from "../../support/errors.ts";
import { numberOf } from "../values.ts";

export interface Cell {
  text: string;
  line: number;
}

const GAP = /^(?:|[-–—?.]|--|#?n\/?a|n\.a\.|nan|null|none|missing|\\N|[-+]?inf(?:inity)?|#[a-z/0]+[!?])$/i;
const NUMBER = /^[-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?$/i;
/** A thousand and more, or a fraction of three digits. */
const EITHER = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;

export function isGap(text: string): boolean {
  return GAP.test(text);
}

export function isNumber(text: string): boolean {
  const digits = digitsOf(text);
  return NUMBER.test(digits) && (read(digits, ".") ?? read(digits, ",")) !== undefined;
}

/** A column's values, with the decimal mark that its cells show. `pointByDefault` settles it if none does. */
export function numbersOf(name: string, cells: Cell[], pointByDefault: boolean): (number | undefined)[] {
  const digits = cells.map(({ text }) => (isGap(text) ? undefined : digitsOf(text)));
  const written = digits.filter((each) => each !== undefined);
  const fault = (index: number, problem: string): InputError =>
    new InputError(`line ${cells[index]?.line}: "${cells[index]?.text}" in column ${name} ${problem}`);

  const readsOnlyWith = (mark: string, other: string): number =>
    written.filter((each) => read(each, mark) !== undefined && read(each, other) === undefined).length;
  const [points, commas] = [readsOnlyWith(".", ","), readsOnlyWith(",", ".")];
  const unclear = written.filter((each) => EITHER.test(each));
  let mark = commas > points ? "," : ".";
  if (points + commas === 0 && unclear.length > 0 && !pointByDefault) {
    // If every value is written so, either reading gives the same changes.
    if (unclear.length < written.length) mark = markByNeighbours(unclear, written) ?? "";
    else mark = unclear[0]?.includes(",") ? "," : ".";
    if (!mark) throw fault(digits.indexOf(unclear[0]), "may be thousands or a fraction: write it without a separator");
  }

  const units = cells.map(({ text }) => /[a-zµ%][a-zµ/]*$/i.exec(text)?.[0].toLowerCase());
  const unit = units.find((each, index) => each && digits[index] !== undefined && isNumber(cells[index]?.text ?? ""));
  return digits.map((each, index) => {
    if (each === undefined) return undefined;
    const value = read(each, mark);
    if (value === undefined) throw fault(index, "is not a number like the others: correct it, or leave it empty");
    if (units[index] && units[index] !== unit) throw fault(index, `is not in ${unit} like the others: use one unit`);
    return value;
  });
}

/** Beside 998, 1,002 is a thousand and two; beside 2, 1,998 is a fraction. */
function markByNeighbours([first = ""]: string[], written: string[]): string | undefined {
  const plain = Math.abs(Number(written.find((each) => !EITHER.test(each))));
  return [".", ","].find((mark) => Math.abs(Math.log10(Math.abs(read(first, mark) ?? 0) / plain)) < 0.5);
}

/** Without what a spreadsheet or a person puts around and inside a number. */
function digitsOf(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/^="(.*)"$|^'(.*)$/, "$1$2")
    .replace(/^[−–]/, "-")
    .replace(/^\((.*)\)$/, "-$1")
    .replace(/^(-?)[$€£]\s?|(?<=\d)\s?(?:[%$€£]|[mμun]?s|[a-z]+\/s)$/gi, "$1")
    .replace(/(?<=\d)[\s'’_](?=\d{3}(?!\d))/g, "");
}

function read(digits: string, mark: string): number | undefined {
  const text = mark === "," ? digits.replace(/[.,]/g, (each) => (each === "," ? "." : ",")) : digits;
  return /^[-+]?0\d*,/.test(text) ? undefined : numberOf(text);
}
