import { partsOf, type Ref, type Text } from "../../model/text.ts";
import { InputError } from "../../support/errors.ts";
import { shellQuote } from "../../support/shell.ts";

/** What a reference becomes in the script: fixed text, or a variable that the running job sets. */
export type Bound = string | { variable: string };
export type Bind = (ref: Ref) => Bound | Bound[];

/** One bash word that expands to exactly `value`. */
export function word(value: Text, bind: Bind): string {
  const parts = partsOf(value).flatMap((part) => (typeof part === "string" ? part : bind(part)));
  if (parts.some((part) => typeof part === "string" && part.includes("\0"))) {
    throw new InputError("a value holds a NUL character, which no process can be given");
  }
  if (parts.every((part) => typeof part === "string")) return literal(parts.join(""));
  const inner = parts.map((part) =>
    typeof part === "string"
      ? part.replace(/[$`"\\]/g, "\\$&").replaceAll("\r", () => `"$'\\r'"`)
      : `\${${variableName(part.variable)}}`,
  );
  return `"${inner.join("")}"`;
}

/** sbatch refuses a script that holds a carriage return. */
export function literal(text: string): string {
  return shellQuote(text).replaceAll("\r", () => "'$'\\r''");
}

/** Bash source in which each reference is one quoted word. */
export function code(value: Text, bind: Bind): string {
  return partsOf(value)
    .map((part) => (typeof part === "string" ? part : word(part, bind)))
    .join("");
}

export function variableName(name: string): string {
  if (/^[A-Za-z_]\w*$/.test(name)) return name;
  throw new InputError(`${JSON.stringify(name)} cannot be an environment variable: use letters, digits and _`);
}

/** A command over several lines, with each long option starting one. */
export function commandLines(words: string[]): string {
  if (words.join(" ").length <= 110) return words.join(" ");
  return words.map((each, index) => (index > 0 && /^["']?--/.test(each) ? `\\\n    ${each}` : each)).join(" ");
}
