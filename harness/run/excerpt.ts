import type { Cause, Excerpt } from "../model/verdict.ts";
import { InputError } from "../support/errors.ts";
import { redact } from "../support/redact.ts";
import { readLineBlocks, withoutColour } from "../support/stream-file.ts";

const LINES_BEFORE = 20;
const LINES_AFTER = 8;
const LONGEST_LINE = 300;

/** The lines around one line of a log, or else its last ones. They are whole, so that no secret is cut in two. */
export async function readExcerpt(file: string, around = Number.POSITIVE_INFINITY): Promise<Excerpt | undefined> {
  const [last, most] = [around + LINES_AFTER, LINES_BEFORE + 1 + (Number.isFinite(around) ? LINES_AFTER : 0)];
  let lines: string[] = [];
  let count = 0;
  try {
    for await (const block of readLineBlocks(file)) {
      // Lines are numbered by LF alone, as triage numbers them. What follows the last LF is a progress bar's old state.
      const whole = block.toString().split("\n").slice(0, -1);
      const wanted = whole.slice(0, last - count);
      lines = [...lines, ...wanted.slice(-most)].slice(-most);
      count += wanted.length;
      if (count >= last) break;
    }
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
  return lines.length > 0 ? { file, firstLine: count - lines.length + 1, lines } : undefined;
}

/** An excerpt that is fit to store and show, unless the cause has nothing to do with the logs. */
export function excerptFor(cause: Cause, raw: Excerpt | undefined, secrets: string[]): Excerpt | undefined {
  if (!raw || cause.class === "interrupted") return undefined;
  // A secret of several lines, such as a private key, may lie partly outside the excerpt.
  const pieces = secrets.flatMap((secret) => secret.split(/[\r\n]+/));
  const { evidence } = cause;
  const lines = raw.lines.map((line, index) => {
    const plain = withoutColour(line).split("\r").findLast(Boolean) ?? "";
    const text = redact(plain, pieces).replace(/[^\P{Cc}\t]/gu, " ");
    const isEvidence = evidence?.file === raw.file && evidence.line === raw.firstLine + index;
    if (isEvidence && (text.length > LONGEST_LINE || /\r./.test(line))) return evidence.text;
    return text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE).replace(/[\ud800-\udbff]$/, "")}…` : text;
  });
  return { ...raw, lines };
}
