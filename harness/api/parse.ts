import type { ParsedFile } from "../parsers/format.ts";

/** Every result in a benchmark's output, whose format is told by its content. Throws if it holds none, or is cut short. */
export async function parseResults(path: string): Promise<ParsedFile> {
  const { parseResultFile } = await import("../parsers/index.ts");
  return parseResultFile(path);
}
