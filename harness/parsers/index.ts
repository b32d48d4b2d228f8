import type { Result } from "../metrics/result.ts";
import type { ResultPattern } from "../model/plan.ts";
import { UnknownFormatError } from "./errors.ts";

export { IncompleteResultError, UnknownFormatError } from "./errors.ts";

export interface ParsedFile {
  format: string;
  kind: "json" | "csv" | "text";
  results: Result[];
}

export async function parseResultFile(path: string, _patterns: ResultPattern[] = []): Promise<ParsedFile> {
  throw new UnknownFormatError(`${path} is in no known result format`);
}
