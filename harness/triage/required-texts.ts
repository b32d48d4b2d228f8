import { isRepetition, SPECIAL, tokensOf } from "./tokens.ts";

/** Texts, at least one of which is in every line that the pattern matches. Undefined if there are none. */
export function requiredTexts(pattern: string): string[] | undefined {
  return alternatives(tokensOf(pattern).reverse());
}

/** Takes tokens from the end of `rest`, up to the end of the group. */
function alternatives(rest: string[]): string[] | undefined {
  const branches = [sequence(rest)];
  while (rest.pop() === "|") branches.push(sequence(rest));
  return branches.every((texts) => texts !== undefined) ? branches.flat() : undefined;
}

function sequence(rest: string[]): string[] | undefined {
  const candidates: string[][] = [];
  let run = "";
  while (rest.length > 0 && rest.at(-1) !== "|" && rest.at(-1) !== ")") {
    const token = rest.pop() as string;
    const group = token === "(" ? alternatives(rest) : undefined;
    const isRepeated = isRepetition(rest.at(-1) ?? "");
    const isLiteral = token.startsWith("\\") || (token.length === 1 && !SPECIAL.includes(token));
    if (isLiteral && !isRepeated) run += token.at(-1);
    else {
      candidates.push([run]);
      if (group && !isRepeated) candidates.push(group);
      run = "";
    }
  }
  const shortest = (texts: string[]): number => Math.min(...texts.map((text) => text.length));
  const best = [...candidates, [run]].reduce((a, b) => (shortest(b) > shortest(a) ? b : a));
  return shortest(best) > 0 ? best : undefined;
}
