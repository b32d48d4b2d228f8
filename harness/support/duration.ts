const UNIT_SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const TERM = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/g;

/** Seconds in `90`, `90s`, `500ms` or `1h30m`; undefined if it is none of these. */
export function parseDuration(value: string | number): number | undefined {
  const text = String(value).trim().toLowerCase();
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  if (text === "" || text.replace(TERM, "") !== "") return undefined;
  let seconds = 0;
  for (const [, amount, unit = ""] of text.matchAll(TERM)) seconds += Number(amount) * (UNIT_SECONDS[unit] ?? 0);
  return seconds;
}

/** For people: `45s`, `3m 20s`, `2h 5m`. */
export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole}s`;
  const [large, small] =
    whole < 3600
      ? [`${Math.floor(whole / 60)}m`, `${whole % 60}s`]
      : [`${Math.floor(whole / 3600)}h`, `${Math.floor((whole % 3600) / 60)}m`];
  return small.startsWith("0") ? large : `${large} ${small}`;
}

/** `26:05:00`. */
export function clockTime(seconds: number): string {
  const parts = [seconds / 3600, (seconds % 3600) / 60, seconds % 60];
  return parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
}

/** `1-02:05:00`. */
export function slurmTime(seconds: number): string {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 86_400)}-${clockTime(whole % 86_400)}`;
}
