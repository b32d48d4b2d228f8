/** Where a result was measured: `concurrency`, or `task` and `filter`, and so on. */
export type Point = Record<string, string | number | null>;

export interface Result {
  point: Point;
  /** By the names of the metric table. A metric that was not measured is absent, never 0. */
  metrics: Record<string, number>;
}

/** Whether `point` has every value that `wanted` names. */
export function isAt(point: Point, wanted: Point): boolean {
  return Object.entries(wanted).every(([key, value]) => key in point && String(point[key]) === String(value));
}

/** `concurrency=8`, or nothing for a point with no coordinates. */
export function describePoint(point: Point): string {
  return Object.entries(point)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");
}
