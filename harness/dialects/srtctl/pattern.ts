import type { Findings } from "../../config/findings.ts";
import { messageOf } from "../../support/errors.ts";

const CLASSES: Record<string, string> = { d: "0-9", s: "[:space:]", w: "[:alnum:]_" };

/** A recipe's regular expression, which is Python's, for `grep -E`: that is what reads logs inside a job. */
export function asPosixPattern(pattern: string, key: string, findings: Findings): string {
  const plain = pattern.replace(/(?<!\\)\(\?(:|P?<\w+>)/g, "(");
  if (/(?<!\\)\(\?/.test(plain)) findings.error(key, "grep -E must be able to read it: (?…) is not supported");
  else {
    try {
      new RegExp(plain);
    } catch (error) {
      findings.error(key, messageOf(error));
    }
  }
  return plain.replace(/\[(?:\\.|[^\]\\])+\]|\\.|[*+?}]\?/g, (token) => {
    if (token.startsWith("[")) return token.replace(/\\([^\]-])/g, (_, letter: string) => CLASSES[letter] ?? letter);
    if (!token.startsWith("\\")) return token.slice(0, 1);
    const letter = token.slice(1);
    const members = CLASSES[letter.toLowerCase()];
    return members ? `[${letter in CLASSES ? "" : "^"}${members}]` : token;
  });
}
