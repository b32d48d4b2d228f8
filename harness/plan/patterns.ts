/** Recipes hold Python's expressions, and grep has neither `\d` nor `(?:`. */
export function posixPattern(pattern: string): string {
  const digits = (part: string, spelt: string): string =>
    part.replace(/\\./g, (escaped) => (escaped === "\\d" ? spelt : escaped));
  return pattern.replace(/\[(?:\\.|[^\]\\])+\]|\\.|\(\?:/g, (part) => {
    if (part === "(?:") return "(";
    return digits(part, part.startsWith("[") ? "0-9" : "[0-9]");
  });
}
