// The report's page shares these, so they import nothing.

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const FOUR_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** Four significant digits, and every digit before the point. */
export function rounded(value: number): string {
  return (Math.abs(value) >= 1000 ? WHOLE : FOUR_DIGITS).format(value);
}

/** `+2.5%`, or nothing against a base of zero. */
export function percentChange(value: number, base: number): string {
  if (base === 0) return "";
  const percent = ((value - base) / Math.abs(base)) * 100;
  return `${percent < 0 ? "−" : "+"}${Math.abs(percent).toFixed(1)}%`;
}

export function hours(amount: number): string {
  return amount >= 0.1 || amount === 0 ? amount.toFixed(1) : amount.toPrecision(1);
}

/** `2027-01-15 02:30 UTC`: a report reads the same in every time zone. */
export function utcTime(iso: string): string {
  return `${iso.slice(0, 16).replace("T", " ")} UTC`;
}
