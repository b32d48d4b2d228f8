import type { ParsedFile as Parsed } from "../parsers/format.ts";

export interface ParsedFile extends Parsed {
  /** What the tool says about the worth of its own figures. */
  notes?: string[];
}

/** Every result in a benchmark's output, whose format is told by its content. Throws if it holds none, or is cut short. */
export async function parseResults(path: string): Promise<ParsedFile> {
  const { parseResultFile } = await import("../parsers/index.ts");
  const parsed = await parseResultFile(path);
  return parsed.clientLimit ? { notes: [parsed.clientLimit], ...parsed } : parsed;
}
