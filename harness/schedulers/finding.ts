/** One line of `disagg doctor`. */
export interface Finding {
  check: string;
  level: "ok" | "warning" | "error";
  message: string;
}
