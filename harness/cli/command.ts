import { type Command, InvalidArgumentError } from "commander";

/** Each file in `commands/` exports one of these as `register`, and is loaded only when it is needed. */
export type Register = (command: Command) => void;

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function warn(message: string): void {
  console.error(`warning: ${message}`);
}

/** For an option that may be given several times. */
export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Commander's `batchSize` as the setting `batch_size`. */
export function settingFlags({ disaggTestList, record, ...options }: Record<string, unknown>): Record<string, unknown> {
  const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return {
    testlist: disaggTestList,
    ...(record === false && { no_record: true }),
    ...Object.fromEntries(Object.entries(options).map(([name, value]) => [snakeCase(name), value])),
  };
}

export function positiveInteger(value: string): number {
  if (/^[1-9]\d*$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Expected a whole number from 1.");
}
