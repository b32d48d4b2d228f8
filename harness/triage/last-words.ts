import type { Evidence } from "../model/verdict.ts";
import { readLineBlocks, withoutColour } from "../support/stream-file.ts";
import { STOP_MARKER } from "./story.ts";

const LAUNCHER_NOISE = /^\s*$|^(srun|slurmstepd[\w.-]*): /;
const LONGEST_EVIDENCE = 500;

/** The last thing that a step itself wrote: the best evidence there is where no rule knows its log. */
export async function lastWords(file: string): Promise<Evidence | undefined> {
  let last: { line: number; text: string } | undefined;
  let line = 1;
  const evidence = (): Evidence | undefined =>
    last && { file, line: last.line, text: endOf(withoutColour(last.text).trim()) };
  try {
    for await (const block of readLineBlocks(file)) {
      // Lines are numbered by LF alone, and a block may end at a progress bar's CR.
      for (const [index, text] of block.toString().split("\n").entries()) {
        if (index > 0) line += 1;
        if (text === STOP_MARKER) return evidence();
        if (!LAUNCHER_NOISE.test(text)) last = { line, text };
      }
    }
  } catch {
    // A step that never started has no log.
  }
  return evidence();
}

/** The mark is how `redact` finds a secret that the cut has split. */
function endOf(text: string): string {
  return text.length > LONGEST_EVIDENCE ? `…${text.slice(-LONGEST_EVIDENCE)}` : text;
}
