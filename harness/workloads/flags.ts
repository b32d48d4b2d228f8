import { isSecretValue, isSpeltNumber } from "../model/config-value.ts";
import type { Text } from "../model/text.ts";

/** By name, without the dashes. `true` is a bare flag; `false` and `undefined` leave it out. */
export type Flags = Record<string, Text | number | boolean | undefined | { words: Text[] }>;

export function flagWords(flags: Flags): Text[] {
  return Object.entries(flags).flatMap(([name, value]): Text[] => {
    if (value === undefined || value === false) return [];
    if (value === true) return [`--${name}`];
    if (typeof value === "object" && "words" in value) return value.words.length ? [`--${name}`, ...value.words] : [];
    return [`--${name}`, typeof value === "number" ? String(value) : value];
  });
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
  if (isSecretValue(value)) return { ref: "secret", name: value.$secret };
  if (isSpeltNumber(value)) return value.$number;
  if (typeof value !== "object") return String(value);
  return JSON.stringify(value, (_, each) => (isSpeltNumber(each) ? Number(each.$number) : each));
}
