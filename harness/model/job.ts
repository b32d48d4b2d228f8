/** What a case runs. */
export interface Job {
  kind: "serving" | "ranks";
}
