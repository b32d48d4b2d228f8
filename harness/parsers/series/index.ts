import { InputError, messageOf } from "../../support/errors.ts";
import { readTextFile } from "../../support/text-file.ts";
import { isObject, numberOf, strictJson } from "../values.ts";
import { type Series, seriesOfCsv } from "./csv.ts";

export type { Series };

const MAX_MIB = 64;

/** The series in a JSON or CSV file, told apart by content. */
export function readSeriesFile(path: string): Series[] {
  const text = readTextFile(path, MAX_MIB);
  try {
    if (text.trim() === "") throw new InputError("the file is empty");
    if (text.includes("\0")) throw new InputError("this is not text: save it as CSV or JSON");
    return /^\s*(?:\{|\[\s*(?:[-\d[\]{"]|null|NaN|$))/.test(text) ? seriesOfJson(parseJson(text)) : seriesOfCsv(text);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${path}: ${error.message}`) : error;
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(strictJson(text));
  } catch (error) {
    throw new InputError(`this is not valid JSON: ${messageOf(error)}`);
  }
}

function seriesOfJson(data: unknown): Series[] {
  const isNested = Array.isArray(data) && data.some((each) => isObject(each) || Array.isArray(each));
  let entries: unknown[] = isNested ? data : [data];
  if (isObject(data) && !("values" in data)) entries = Object.entries(data).map(([id, values]) => ({ id, values }));
  const series = entries.map((entry, index) => {
    const { id = index, values } = isObject(entry) ? entry : { values: entry };
    if (!Array.isArray(values)) {
      throw new InputError(`series ${id} has no list of values: expected [{"id": "…", "values": [1.5, 1.6]}]`);
    }
    return { id: String(id), values: values.map((value, at) => jsonValue(value, `value ${at} of series ${id}`)) };
  });
  if (series.every(({ values }) => values.length === 0)) throw new InputError("the file has no values");
  return series;
}

function jsonValue(value: unknown, where: string): number | undefined {
  if (value === null) return undefined;
  const number = typeof value === "string" && value.includes(",") ? undefined : numberOf(value);
  if (number === undefined) throw new InputError(`${where} is ${JSON.stringify(value)}, not a number`);
  return number;
}
