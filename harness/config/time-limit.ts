import { parseDuration } from "../support/duration.ts";
import type { Tree } from "./tree.ts";

/** Seconds in a Slurm time limit (0 for none), or what is wrong with it. */
export function readTimeLimit(text: string, written: Tree | undefined): number | { message: string } {
  if (written?.kind === "scalar" && typeof written.value === "number") {
    const why = "Slurm reads it as minutes, but YAML tools turn 4:00:00 into seconds";
    return { message: `the bare number ${text} is ambiguous: ${why}. Write HH:MM:SS` };
  }
  const seconds = slurmSeconds(text.trim()) ?? (/[a-z]$/i.test(text) ? parseDuration(text) : undefined);
  return seconds === undefined
    ? { message: `expected HH:MM:SS or D-HH:MM:SS; got ${JSON.stringify(text)}` }
    : Math.ceil(seconds);
}

function slurmSeconds(text: string): number | undefined {
  if (/^(unlimited|infinite)$/i.test(text)) return 0;
  const [, days, clock] = /^(?:(\d+)-)?(\d+(?::\d+){0,2})$/.exec(text) ?? [];
  if (clock === undefined) return undefined;
  const parts = clock.split(":").map(Number);
  // Without days, one or two parts start at minutes.
  const [hours = 0, minutes = 0, seconds = 0] = days === undefined && parts.length < 3 ? [0, ...parts] : parts;
  return ((Number(days ?? 0) * 24 + hours) * 60 + minutes) * 60 + seconds;
}
