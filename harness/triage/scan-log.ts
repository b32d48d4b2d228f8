import { readLineBlocks, withoutColour } from "../support/stream-file.ts";
import type { Rules } from "./rule.ts";
import { Sieve } from "./sieve.ts";
import { type Finding, LANDMARKS, Story } from "./story.ts";

const MAX_EVIDENCE = 500;
/** An expression with two `.*` takes quadratic time, so it sees a very long line's two ends only. */
const LINE_END_BYTES = 4096;

/** A function that finds the line that best explains one log. */
export function logScanner({ rules, harmless }: Rules): (file: string) => Promise<Finding | undefined> {
  const patterns = [...rules.map((rule) => rule.pattern), ...Object.values(LANDMARKS)];
  const expressions = patterns.map((pattern) => new RegExp(pattern, "s"));
  const vetoes = harmless.map((pattern) => new RegExp(pattern, "s"));
  const sieve = new Sieve(patterns);
  const landmarks = Object.keys(LANDMARKS);

  return async (file) => {
    const story = new Story();
    let next = 1;
    for await (const block of readLineBlocks(file)) {
      next = sieve.scan(block, next, (bytes, line, candidates) => {
        if (story.isOver) return;
        const text = textOf(bytes);
        const matched = candidates.filter((index) => expressions[index]?.test(text)).sort((a, b) => a - b);
        const rule = story.choose(
          matched.flatMap((index) => rules[index] ?? []),
          text,
        );
        if (rule && !vetoes.some((veto) => veto.test(text))) {
          const at = text.search(expressions[rules.indexOf(rule)] as RegExp);
          story.add({ rule, evidence: { file, line, text: excerpt(text, at) } });
        }
        for (const index of matched) story.pass(landmarks[index - rules.length]);
      });
      if (story.isOver) break;
    }
    return story.best();
  };
}

function textOf(bytes: Buffer): string {
  if (bytes.length <= 2 * LINE_END_BYTES) return withoutColour(bytes.toString());
  return withoutColour(`${bytes.subarray(0, LINE_END_BYTES)} ${bytes.subarray(-LINE_END_BYTES)}`);
}

function excerpt(line: string, at: number): string {
  const from = at > MAX_EVIDENCE / 2 && line.length > MAX_EVIDENCE ? at - 100 : 0;
  const text = line
    .slice(from, from + MAX_EVIDENCE)
    .replace(/\p{Cc}+/gu, " ")
    .trim();
  return `${from > 0 ? "…" : ""}${text}${from + MAX_EVIDENCE < line.length ? "…" : ""}`;
}
