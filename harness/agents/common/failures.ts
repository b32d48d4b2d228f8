/** Prints the commonest reasons for which requests failed. */
export function reportFailures(reasons: string[]): void {
  const counts = new Map<string, number>();
  for (const reason of reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, 5);
  for (const [reason, count] of commonest) console.log(`${count} request(s) failed: ${reason}`);
}
