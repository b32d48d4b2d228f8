import { toWord } from "../backends/serialize.ts";
import type { ConfigValue } from "../model/config-value.ts";
import type { Text } from "../model/text.ts";

/** By name, without the dashes. `true` is a bare flag; `false` and `undefined` leave it out. */
export type Flags = Record<string, Text | number | boolean | undefined | { words: Text[] }>;

export function flagWords(flags: Flags): Text[] {
  const words: Text[] = [];
  for (const [name, value] of Object.entries(flags)) {
    if (value === undefined || value === false) continue;
    if (value === true) words.push(`--${name}`);
    else if (typeof value === "number") words.push(`--${name}`, String(value));
    else if (typeof value !== "object" || !("words" in value)) words.push(`--${name}`, value);
    else if (value.words.length > 0) words.push(`--${name}`, ...value.words);
  }
  return words;
}

/** A config's free map of flags: a list gives several words, a map gives JSON, and null removes the flag. */
export function flagsFromConfig(args: Record<string, unknown> = {}): Flags {
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [
      name.replace(/^--/, ""),
      value === null || typeof value === "boolean" ? value === true : { words: [value].flat().map(wordOf) },
    ]),
  );
}

function wordOf(value: unknown): Text {
  return typeof value === "boolean" ? String(value) : toWord(value as ConfigValue);
}
