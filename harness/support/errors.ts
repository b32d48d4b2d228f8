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
