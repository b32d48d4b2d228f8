import type { Command } from "commander";

/** Each file in `commands/` exports one of these as `register`, and is loaded only when it is needed. */
export type Register = (command: Command) => void;

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}
