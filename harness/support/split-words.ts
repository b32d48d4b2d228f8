const PART = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^\s'"\\]+)/gs;
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/gs;

/** A command line's words, by the shell's quoting but with no expansion. Undefined if a quote is left open. */
export function splitWords(line: string): string[] | undefined {
  if (line.replace(WORD, "").trim() !== "") return undefined;
  return (line.match(WORD) ?? []).map((word) =>
    word.replace(PART, (_all, single?: string, double?: string, escaped?: string, plain?: string) => {
      return single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain ?? "";
    }),
  );
}
