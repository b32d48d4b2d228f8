import { messageOf } from "../support/errors.ts";
import { isRepetition, SPECIAL, tokensOf } from "./tokens.ts";

const INSTEAD: Record<string, string> = { "\\d": "[0-9]", "\\w": "[A-Za-z0-9_]", "\\s": "a space", "\\S": "[^ ]" };

/** Why a pattern would not mean the same to JavaScript and to `grep -E`, which both run it. */
export function portabilityProblem(pattern: string): string | undefined {
  if (/[^ -~]/.test(pattern)) return "use printable ASCII only: grep matches bytes, so write .* for anything else";
  const tokens = tokensOf(pattern);
  for (const [at, token] of tokens.entries()) {
    const problem = tokenProblem(token, tokens[at - 1] ?? "(", tokens[at + 1] ?? ")");
    if (problem) return problem;
  }
  try {
    const expression = new RegExp(pattern);
    return expression.test("") && expression.test("x") ? "it matches every line" : undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function tokenProblem(token: string, before: string, after: string): string | undefined {
  if (token.length === 2 && token.startsWith("\\") && !SPECIAL.includes(token.charAt(1))) {
    const instead = INSTEAD[token] ?? (/\w/.test(token) ? undefined : token.charAt(1));
    return `${token} is not part of POSIX extended expressions${instead ? `: write ${instead}` : ""}`;
  }
  if (token.startsWith("[")) {
    if (token.includes("\\")) return "a backslash between brackets is an escape to JavaScript and a character to grep";
    if (/^\[\^?\]$/.test(token)) return "write \\] outside the brackets: JavaScript ends them at the first ]";
    if (/.\[[:.=]|^\[\^?:.*:\]$/.test(token))
      return "JavaScript has no classes like [[:digit:]]: write a range, as in [0-9]";
    if (/[^[^]-.-[^\]]/.test(token)) return "put a literal - last between the brackets";
  }
  if (token === "{") return "write \\{ for a brace, and {0,n} for a repetition";
  if (token === "?" && before === "(") return "grep has no (?...) groups, flags or look-arounds";
  if (isRepetition(token)) {
    if (isRepetition(before)) return `${before}${token} is not part of POSIX extended expressions`;
    if (/^[(|^$]$/.test(before)) return `${token} has nothing to repeat`;
    if (token.match(/\d+/g)?.some((count) => Number(count) > 255)) return "POSIX allows at most 255 repetitions";
  }
  if ((token === "|" && (before === "(" || after === ")" || after === "|")) || (token === "(" && after === ")")) {
    return "an empty alternative is undefined in POSIX: write (...)? for an optional part";
  }
  return undefined;
}
