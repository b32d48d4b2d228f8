/** Bad input or a missing prerequisite: shown as its message alone, with exit code 1. */
export class InputError extends Error {
  override name = "InputError";
}

/** A wrong flag or argument: exit code 2. */
export class UsageError extends InputError {
  override name = "UsageError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function isDiskFull(error: unknown): boolean {
  // Node has no name for EDQUOT on every platform.
  return codeOf(error) === "ENOSPC" || /EDQUOT|system error -122/.test(messageOf(error));
}

/** Why `what` could not be written, for people. */
export function writeFailure(what: string, error: unknown): string {
  return `could not write ${what}: ${isDiskFull(error) ? "the disk is full, or its quota is spent" : messageOf(error)}`;
}
