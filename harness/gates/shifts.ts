import { findChanges } from "./changes.ts";
import { median } from "./summary.ts";

export interface Shift {
  /** The first index of the new level. */
  index: number;
  /** The medians of the two levels. */
  before: number;
  after: number;
}

/** The changes of a series that may have gaps, which keep their indices. */
export function findShifts(series: (number | undefined)[]): Shift[] {
  const indices = series.flatMap((value, index) => (value === undefined ? [] : index));
  const values = series.filter((value) => value !== undefined);
  const changes = findChanges(values);
  return changes.map((change, at) => ({
    index: indices[change] as number,
    before: median(values.slice(changes[at - 1] ?? 0, change)),
    after: median(values.slice(change, changes[at + 1])),
  }));
}
