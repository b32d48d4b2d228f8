import type { Result } from "../metrics/result.ts";

export type JsonObject = Record<string, unknown>;

export interface ParsedFile {
  /** Several names are joined by `+` where one log holds several formats. */
  format: string;
  kind: "json" | "csv" | "text";
  results: Result[];
  /** Says that the figures are the client's own limit, and why. */
  clientLimit?: string;
}

/** What one format found in a file. Formats throw `IncompleteResultError` with the words that follow the file's name. */
export interface Found {
  format: string;
  results: Result[];
  clientLimit?: string;
}

export interface JsonFormat {
  /** Tells, from its text alone, that an object which cannot be read to its end was meant to be of this format. */
  signature: RegExp;
  /** Undefined if the object is of another format. */
  read(object: JsonObject, path: string): Found | undefined;
}

export interface TextFormat {
  kind: ParsedFile["kind"];
  /** Matches the first line that matters, searched for in many lines at once. Logs without it cost almost nothing. */
  cue: RegExp;
  reader(path: string): LineReader;
}

export interface Line {
  /** Without colour, launchers' prefixes and surrounding space. */
  text: string;
  /** Without colour only. */
  raw: string;
  /** The task that `srun --label` names, or nothing. */
  rank: string;
}

export interface LineReader {
  read(line: Line): void;
  end(): Found[];
}
