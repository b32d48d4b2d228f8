export interface Location {
  file: string;
  line: number;
  column: number;
}

/** Something wrong, or worth a warning, in a file that a user wrote. */
export interface Problem extends Partial<Location> {
  /** Dotted, in the file's own spelling. */
  key?: string;
  /** What was expected, what arrived, and what to do about it. */
  message: string;
}

export function describeProblem({ file, line, key, message }: Problem): string {
  const place = file && line ? `${file}:${line}` : file;
  return [place, key, message].filter(Boolean).join(": ");
}
