/** One JSON value a line, over a Unix socket between a test file and the global setup. */
export type Request = { announce: string[] } | { verdictOf: string; inDetail?: boolean };

/** All that a test needs to pass, skip or fail. */
export interface Reply {
  id: string;
  outcome: "pass" | "skip" | "fail";
  status: string;
  message: string;
  location?: { file: string; line: number; column: number };
  /** The verdict, if it was asked for in detail. */
  details?: unknown;
}

export const SOCKET_KEY = "disaggSocket";
/** The global setup is loaded apart from the plugin, and finds the session on Vitest's own object. */
export const SESSION_KEY = Symbol.for("disagg-harness.session");

export function isEnabled(env: Record<string, string | undefined>): boolean {
  return /^(1|true)$/i.test(env.DISAGG ?? "");
}
