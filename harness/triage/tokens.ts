/** One token of an expression: an escape, a bracket expression, a repetition, or any other character. */
const TOKEN = /\\.?|\[\^?[^\]]*\]|\{\d+(?:,\d*)?\}|./gs;
export const SPECIAL = "\\.[]{}()*+?|^$";

export function tokensOf(pattern: string): string[] {
  return pattern.match(TOKEN) ?? [];
}

export function isRepetition(token: string): boolean {
  return /^[*+?]$|^\{\d/.test(token);
}
