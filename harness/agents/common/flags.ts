import { codeOf, InputError, messageOf, UsageError } from "../../support/errors.ts";

/** Runs an agent's main function, and shows an expected error as one line. */
export function runAgent(name: string, main: (args: string[]) => Promise<void>): void {
  main(process.argv.slice(2)).catch((error: unknown) => {
    const misused = error instanceof UsageError || String(codeOf(error)).startsWith("ERR_PARSE_ARGS");
    const expected = misused || error instanceof InputError || codeOf(error) !== undefined;
    console.error(`${name}: error:`, expected ? messageOf(error) : error);
    process.exit(misused ? 2 : 1);
  });
}

export function required(flag: string, value: string | undefined): string {
  if (value === undefined) throw new UsageError(`--${flag} is required`);
  return value;
}

export function numberFlag(flag: string, value: string | undefined, least = 0, most = Infinity): number {
  const number = required(flag, value).trim() === "" ? Number.NaN : Number(value);
  if (Number.isFinite(number) && number >= least && number <= most) return number;
  const range = most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`;
  throw new UsageError(`--${flag} must be a number ${range}, not "${value}"`);
}

export function integerFlag(flag: string, value: string | undefined, least = 1, most = Infinity): number {
  const number = numberFlag(flag, value, least, most);
  if (Number.isInteger(number)) return number;
  throw new UsageError(`--${flag} must be a whole number, not "${value}"`);
}
