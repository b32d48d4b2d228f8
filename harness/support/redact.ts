import { isSecret } from "./secrets.ts";

/** Shorter values would hide innocent text, and protect nothing. */
const SHORTEST_SECRET = 6;
const HIDDEN = "[secret]";
/** Where a quoted line was cut. */
const CUT = "…";

export function secretValues(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value]) => (value && isSecret(name, value) ? [value] : []));
}

/** Hides the secrets in text taken from a job's logs, also what is left of one where a long line was cut. */
export function redact(text: string, secrets: string[]): string {
  const forms = formsOf(secrets);
  const hidden = forms.reduce((rest, form) => rest.replaceAll(form, HIDDEN), text);
  return hidden.includes(CUT) ? forms.reduce(hideCutEnds, hidden) : hidden;
}

function hideCutEnds(text: string, secret: string): string {
  let hidden = text;
  for (let length = secret.length - 1; length >= SHORTEST_SECRET; length--) {
    hidden = hidden
      .replaceAll(secret.slice(0, length) + CUT, HIDDEN + CUT)
      .replaceAll(CUT + secret.slice(-length), CUT + HIDDEN);
  }
  return hidden;
}

/** Hides secrets in a stream of bytes, wherever its chunks are cut. All other bytes pass unchanged. */
export class Redactor {
  hasHidden = false;
  /** Latin-1 text stands for bytes throughout. */
  readonly #forms: string[];
  readonly #pattern: RegExp | undefined;
  #held = "";

  constructor(secrets: string[]) {
    this.#forms = formsOf(secrets).map((form) => Buffer.from(form).toString("latin1"));
    const alternatives = this.#forms.map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.#pattern = alternatives.length > 0 ? new RegExp(alternatives.join("|"), "g") : undefined;
  }

  /** Holds back an end that may be the start of a secret. */
  push(chunk: Buffer): Buffer {
    return this.#pattern ? this.#scan(this.#held + chunk.toString("latin1"), this.#pattern, false) : chunk;
  }

  end(): Buffer {
    return this.#pattern ? this.#scan(this.#held, this.#pattern, true) : Buffer.alloc(0);
  }

  async *stream(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) yield this.push(chunk);
    yield this.end();
  }

  #scan(text: string, pattern: RegExp, isLast: boolean): Buffer {
    let [clean, from] = ["", 0];
    let undecided = isLast ? text.length : this.#openEnd(text, 0);
    for (const match of text.matchAll(pattern)) {
      if (match.index >= undecided) break;
      clean += text.slice(from, match.index) + HIDDEN;
      from = match.index + match[0].length;
      if (from > undecided) undecided = this.#openEnd(text, from);
      this.hasHidden = true;
    }
    this.#held = text.slice(undecided);
    return Buffer.from(clean + text.slice(from, undecided), "latin1");
  }

  /** The first place, from `from` on, where the rest of the text is the start of a longer secret. */
  #openEnd(text: string, from: number): number {
    const longest = Math.max(...this.#forms.map((form) => form.length));
    for (let at = Math.max(from, text.length - longest); at < text.length; at++) {
      const rest = text.slice(at);
      if (this.#forms.some((form) => form.length > rest.length && form.startsWith(rest))) return at;
    }
    return text.length;
  }
}

/** The ways in which programs print these values, longest first. */
function formsOf(secrets: string[]): string[] {
  const parts = secrets.flatMap((secret) => {
    const password = secret.match(/^[\w+]+:\/\/[^\s/:@]+:([^\s/@]+)@/)?.[1] ?? [];
    return [secret, password, secret.split(/[\r\n]+/).map((line) => line.trim())].flat();
  });
  const forms = parts
    .filter((part) => part.length >= SHORTEST_SECRET)
    // The round trip mends a lone surrogate, which cannot be encoded.
    .flatMap((part) => [part, JSON.stringify(part).slice(1, -1), encodeURIComponent(Buffer.from(part).toString())]);
  return [...new Set(forms)].sort((a, b) => b.length - a.length);
}

/** `KEY=VALUE` texts, with the value hidden where the key, or a key inside the value, names a credential. */
export function hideSecretPairs(pairs: string[]): string[] {
  return pairs.map((pair) => {
    const [, key = "", value = ""] = pair.match(/^([^=]*)=(.*)$/s) ?? [];
    const names = [key.match(/[\w-]+(?=["']?$)/)?.[0] ?? "", ...(value.match(/[\w-]+(?=["']?\s*[:=])/g) ?? [])];
    return names.some((name) => isSecret(name, value)) ? `${key}=[secret]` : pair;
  });
}

export function hideSecretValues(values: Record<string, string>, secrets: string[]): Record<string, string> {
  const hide = (key: string, value: string): string => (isSecret(key, value) ? HIDDEN : redact(value, secrets));
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, hide(key, value)]));
}

/** The start of a text, with the mark by which `redact` finds a secret that the cut has split. */
export function shortened(text: string, length: number): string {
  return text.length > length ? text.slice(0, length) + CUT : text;
}
