import type { ResultPattern } from "../model/plan.ts";
import { readChunks } from "../support/stream-file.ts";
import { IncompleteResultError, UnknownFormatError } from "./errors.ts";
import type { Found, ParsedFile } from "./format.ts";
import { isAiperfWarmup } from "./formats/aiperf-phases.ts";
import { patternFormat } from "./formats/pattern.ts";
import { readJsonFile } from "./json.ts";
import { readText } from "./text.ts";

export { IncompleteResultError, UnknownFormatError } from "./errors.ts";
export type { ParsedFile } from "./format.ts";
export { patternProblem } from "./formats/pattern.ts";

const KNOWN =
  "the output of sa-bench, vLLM, TensorRT-LLM, SGLang, aiperf, genai-perf, lm-eval, NeMo Skills, nixlbench or DeepEP, " +
  'or {"results": [{"point": {}, "metrics": {}}]}';

/** Every result in a file, whose format is told by its content. There is always at least one. */
export async function parseResultFile(path: string, patterns: ResultPattern[] = []): Promise<ParsedFile> {
  try {
    return await parse(path, patterns);
  } catch (error) {
    if (error instanceof IncompleteResultError) throw new IncompleteResultError(`${path}: ${error.message}`);
    if (error instanceof UnknownFormatError) throw new UnknownFormatError(`${path}: ${error.message}`);
    throw error;
  }
}

/** What a config's patterns match in a file, and nothing else. There is always at least one result. */
export async function matchPatterns(path: string, patterns: ResultPattern[]): Promise<ParsedFile> {
  const found = await readText(path, patterns.map(patternFormat), []);
  if (found.length === 0) throw new UnknownFormatError(`${path}: nothing matches the config's patterns`);
  return combine(found, "text");
}

async function parse(path: string, patterns: ResultPattern[]): Promise<ParsedFile> {
  const head = await headOf(path);
  if (head === "") throw new UnknownFormatError("the file is empty");
  if (head.split("\0").length > 2) throw new UnknownFormatError("the file is binary, not a result");
  if (await isAiperfWarmup(path)) throw new UnknownFormatError("this is aiperf's warm-up phase, not a result");

  const isPlainJson = /^\s*(?:\[\s*)?\{/.test(head) && !head.includes("\x1b");
  const objects = isPlainJson ? await readJsonFile(path) : undefined;
  if (objects?.length) return combine(objects, "json");
  // A log may open with many lines of JSON, so only its name can spare a file the second reading.
  const isForeignJson = objects !== undefined && /\.(json|jsonl|ndjson)$/i.test(path) && patterns.length === 0;
  const found = isForeignJson ? [] : await readText(path, patterns.map(patternFormat));
  if (found[0]) return combine(found, found[0].kind);
  const unmatched = patterns.length > 0 ? "no line matches the config's patterns, and " : "";
  throw new UnknownFormatError(`${unmatched}no result of a known format was found. Expected ${KNOWN}`);
}

async function headOf(path: string): Promise<string> {
  for await (const chunk of readChunks(path)) return chunk.toString("latin1", 0, 512);
  return "";
}

function combine(found: Found[], kind: ParsedFile["kind"]): ParsedFile {
  const format = [...new Set(found.map((each) => each.format))].join("+");
  const clientLimit = found.find((each) => each.clientLimit)?.clientLimit;
  return { format, kind, results: found.flatMap((each) => each.results), ...(clientLimit && { clientLimit }) };
}
