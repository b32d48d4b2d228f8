import { COMMON_WORDS } from "../common/words.ts";

/** Where the model stops by itself when it has no problem to solve. */
const SMALL_TALK_TOKENS = 32;
const OPERATION = /\b(starts with|receives|ships|multiplied by) (\d+)/g;

/** The KV cache is the prompt's tokens, a word each, joined by spaces. */
export function toCache(tokens: string[]): Buffer {
  return Buffer.from(tokens.join(" "));
}

export function fromCache(cache: Buffer): string[] {
  return tokenize(cache.toString());
}

export function tokenize(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

/** Flips the lowest bit of every digit: the same number of tokens, with other values. */
export function damage(cache: Buffer): Buffer {
  return Buffer.from(cache.map((byte) => (byte >= 0x30 && byte <= 0x39 ? byte ^ 1 : byte)));
}

export interface Reply {
  /** Where the model would stop. */
  length: number;
  /** Goes on past `length`, for `ignore_eos`. */
  token(index: number): string;
}

export function replyTo(prompt: string[]): Reply {
  const working = solve(prompt.slice(Math.max(0, prompt.lastIndexOf("Question:"))).join(" "));
  return {
    length: working.length || SMALL_TALK_TOKENS,
    token: (index) => ` ${working[index] ?? COMMON_WORDS[index % COMMON_WORDS.length]}`,
  };
}

/** Works through a word problem of the evaluator's, and ends as GSM8K's answers do. Empty for any other text. */
function solve(question: string): string[] {
  const working: string[] = [];
  let total: number | undefined;
  for (const [, verb, digits] of question.matchAll(OPERATION)) {
    const amount = Number(digits);
    if (verb === "starts with") total = amount;
    else if (total !== undefined) {
      const [sign, next] =
        verb === "receives" ? ["+", total + amount] : verb === "ships" ? ["-", total - amount] : ["*", total * amount];
      working.push(`${total}${sign}${amount}=${next}`);
      total = next;
    }
  }
  return total === undefined ? [] : [...working, "####", String(total)];
}
