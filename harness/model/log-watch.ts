/** Extended expressions over the lines of servers' logs. */
export interface LogWatch {
  /** Each ends the job at once. */
  fatal: string[];
  /** Each vetoes a fatal or a grave line. */
  harmless: string[];
  /** A line that is `raised`, and not `remarked`, ends the job if only `aftermath` follows and no `recovery` precedes. */
  grave?: { lines: string[]; raised: string; remarked: string; aftermath: string[]; recovery: string[] };
}
