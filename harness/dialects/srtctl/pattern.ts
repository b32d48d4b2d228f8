import type { Findings } from "../../config/findings.ts";
import { messageOf } from "../../support/errors.ts";

const CLASSES: Record<string, string> = { d: "0-9", s: "[:space:]", w: "[:alnum:]_" };
/** A set, an escape, or a lazy repeat. */
const TOKEN = /\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|[*+?}]\?/g;

/** A recipe's regular expression, which is Python's, for `grep -E`: that is what reads logs inside a job. */
export function asPosixPattern(pattern: string, key: string, findings: Findings): string {
  const refuse = (what: string) => findings.error(key, `grep -E must be able to read it: ${what} is not supported`);
  const plain = pattern.replace(/(?<!\\)\(\?(:|P?<\w+>)/g, "(");
  if (/(?<!\\)\(\?/.test(plain)) refuse("(?…)");
  else {
    try {
      new RegExp(plain);
    } catch (error) {
      findings.error(key, messageOf(error));
    }
  }
  return plain.replace(TOKEN, (token) => {
    if (token.startsWith("[")) return asPosixSet(token, refuse);
    if (!token.startsWith("\\")) return token.slice(0, 1);
    const letter = token.slice(1);
    const members = CLASSES[letter.toLowerCase()];
    if (members) return `[${letter in CLASSES ? "" : "^"}${members}]`;
    return letter === "t" ? "\t" : token;
  });
}

/** In POSIX a backslash escapes nothing there: `]` must come first, `-` last, and `^` anywhere but first. */
function asPosixSet(set: string, refuse: (what: string) => void): string {
  const not = set[1] === "^" ? "^" : "";
  const placed = new Set<string>();
  const others = set.slice(1 + not.length, -1).replace(/\\.|^[\]-]|-$|\^/g, (member) => {
    const letter = member.slice(-1);
    if (/[DSW]/.test(letter)) refuse(`${member} inside […]`);
    else if ("][^-".includes(letter)) placed.add(letter);
    // A line has no line break in it.
    else if (!/[nr]/.test(letter)) return CLASSES[letter] ?? (letter === "t" ? "\t" : letter);
    return "";
  });
  const only = (letters: string) => [...letters].filter((letter) => placed.has(letter)).join("");
  const members = only("]") + others + only("[^-");
  if (not) return members ? `[^${members}]` : ".";
  if (members.startsWith("^")) return placed.has("-") ? "[-^]" : "\\^";
  if (members === "" && /^\[(\\[nr])+\]$/.test(set)) refuse("a line break");
  return `[${members}]`;
}
