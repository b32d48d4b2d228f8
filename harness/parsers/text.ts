import { readLineBlocks, withoutColour } from "../support/stream-file.ts";
import { UnknownFormatError } from "./errors.ts";
import type { Found, Line, LineReader, ParsedFile, TextFormat } from "./format.ts";
import { aiperfConsole } from "./formats/aiperf-console.ts";
import { aiperfCsv } from "./formats/aiperf-csv.ts";
import { deepepConsole } from "./formats/deepep.ts";
import { lmEvalTable } from "./formats/lm-eval.ts";
import { nemoSkillsTable } from "./formats/nemo-skills.ts";
import { nixlbenchTable } from "./formats/nixlbench.ts";
import { servingConsole } from "./formats/serving-console.ts";
import { sglangEvalConsole } from "./formats/sglang-eval.ts";
import { trtllmIterations } from "./formats/trtllm-iterations.ts";
import { printedJson } from "./json.ts";

const FORMATS: TextFormat[] = [
  printedJson,
  aiperfCsv,
  servingConsole,
  aiperfConsole,
  lmEvalTable,
  nemoSkillsTable,
  sglangEvalConsole,
  trtllmIterations,
  nixlbenchTable,
  deepepConsole,
];

const PREFIXES = [
  /\d+:(?=\s|$)/, // srun --label
  /\[[\w ,.:/=@+-]{1,100}\](?:<std(?:out|err)>:|:|(?= ))/, // torchrun, mpirun, kubectl, loggers
  /\(\w+ pid=\d+[^)]{0,40}\)/, // Ray, vLLM
  /(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?:?(?=\s|$)/,
];
const PREFIX = new RegExp(`^(?:\\s*(?:${PREFIXES.map((prefix) => prefix.source).join("|")})){1,6}`);

/** Shows a file's lines to every format at once, since one log may hold several. */
export async function readText(
  path: string,
  own: TextFormat[],
  known = FORMATS,
): Promise<(Found & Pick<ParsedFile, "kind">)[]> {
  const formats = [...known, ...own];
  const readers = new Map<TextFormat, LineReader>();
  for await (const block of readLineBlocks(path)) {
    const text = withoutColour(block.toString()).replaceAll("\0", "").replaceAll("\u00a0", " ");
    for (const format of formats) {
      if (!readers.has(format) && format.cue.test(text)) readers.set(format, format.reader(path));
    }
    if (readers.size === 0) continue;
    for (const line of linesOf(text)) for (const reader of readers.values()) reader.read(line);
  }

  let unreadable: UnknownFormatError | undefined;
  const found = formats.flatMap((format) => {
    try {
      return (readers.get(format)?.end() ?? []).map((each) => ({ ...each, kind: format.kind }));
    } catch (error) {
      if (!(error instanceof UnknownFormatError)) throw error;
      unreadable = error;
      return [];
    }
  });
  if (unreadable && found.length === 0) throw unreadable;
  return found;
}

function* linesOf(block: string): Generator<Line> {
  for (const whole of block.replace(/\n$/, "").split("\n")) {
    let rank = "";
    // Progress bars redraw themselves with a bare CR, after which srun prints no new label.
    for (const raw of whole.split("\r")) {
      if (raw === "" && whole.length > 1) continue;
      rank = /^\s*(\d+):(?:\s|$)/.exec(raw)?.[1] ?? rank;
      yield { raw, rank, text: raw.replace(PREFIX, "").trim() };
    }
  }
}
