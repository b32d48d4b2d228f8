import { type ConfigMap, type ConfigValue, isSpeltNumber } from "../model/config-value.ts";
import type { Text } from "../model/text.ts";
import { toWord } from "./serialize.ts";

export function dashed(key: string): string {
  return key.includes("_") ? key.replaceAll("_", "-") : key;
}

/** The key under which `args` holds an option, with dashes or with underscores. */
export function findOption(args: ConfigMap, name: string): string | undefined {
  return Object.keys(args).findLast((key) => key.length === name.length && dashed(key) === name && args[key] !== null);
}

export function option(args: ConfigMap, name: string): ConfigValue | undefined {
  const key = findOption(args, name);
  return key === undefined ? undefined : args[key];
}

export function withoutOptions(args: ConfigMap, ...names: string[]): ConfigMap {
  return Object.fromEntries(Object.entries(args).filter(([key]) => !names.includes(dashed(key))));
}

export function integerOf(value: ConfigValue | undefined): number | undefined {
  const spelt = isSpeltNumber(value) ? value.$number : value;
  const number = typeof spelt === "number" || (typeof spelt === "string" && spelt.trim()) ? Number(spelt) : Number.NaN;
  return Number.isInteger(number) ? number : undefined;
}

/** Flags that the harness sets, without the dashes. `true` is a bare flag; false and undefined are left out. */
export type Generated = Record<string, Text | number | boolean | undefined>;

/** The generated flags, then an engine's options sorted and with dashes. An option replaces the flag of its name. */
export function engineFlags(generated: Generated, args: ConfigMap): Text[] {
  const sorted = Object.entries(args).sort(([a], [b]) => (a < b ? -1 : 1));
  return flags(generated, Object.fromEntries(sorted.map(([key, value]) => [dashed(key), value])));
}

/** The same, with the options in the config's order and spelling. */
export function flags(generated: Generated, args: ConfigMap): Text[] {
  const given = Object.entries(args).filter(([, value]) => value !== false && value !== null);
  const replaced = new Set(given.map(([key]) => key));
  const words: Text[] = [];
  for (const [name, value] of Object.entries(generated)) {
    if (value === undefined || value === false || replaced.has(name)) continue;
    words.push(`--${name}`);
    if (value !== true) words.push(typeof value === "number" ? String(value) : value);
  }
  for (const [name, value] of given) {
    words.push(`--${name}`);
    if (Array.isArray(value)) for (const item of value) words.push(toWord(item));
    else if (value !== true) words.push(toWord(value));
  }
  return words;
}
