import { codeOf, messageOf } from "./errors.ts";

const MOST_BYTES = 16 * 2 ** 20;

export interface HttpRequest {
  method?: "POST" | "PUT";
  /** Sent as JSON. */
  body?: unknown;
  token?: string;
  timeoutSeconds: number;
  signal: AbortSignal;
}

/** The answer's text. Throws unless it is a 2xx, with a message that holds neither the address nor the token. */
export async function request(url: string, options: HttpRequest): Promise<string> {
  const { method, body, token, timeoutSeconds, signal } = options;
  // Otherwise fetch would quote it in its error.
  if (token && !/^[!-~]+$/.test(token.trim())) throw new Error("the token has characters that a header cannot hold");
  const ending = new AbortController();
  const giveUp = (): void => ending.abort(new Error("no answer before the run ended"));
  const timer = setTimeout(() => ending.abort(new Error(`no answer in ${timeoutSeconds}s`)), timeoutSeconds * 1000);
  if (signal.aborted) giveUp();
  signal.addEventListener("abort", giveUp);
  try {
    const response = await fetch(url, {
      method,
      headers: {
        "user-agent": "disagg-harness",
        ...(body !== undefined && { "content-type": "application/json" }),
        ...(token && { authorization: `Bearer ${token.trim()}` }),
      },
      body: body === undefined ? undefined : JSON.stringify(body),
      // A redirected POST is most often a login page, which would answer 200.
      redirect: method ? "manual" : "follow",
      signal: ending.signal,
    });
    const text = await textOf(response);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return text;
  } catch (error) {
    const { cause } = error as Error;
    throw new Error(codeOf(cause) ?? messageOf(cause ?? error));
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp);
  }
}

export function withoutEndSlash(url: string): string {
  return url.replace(/\/+$/, "");
}

async function textOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MOST_BYTES) throw new Error("the answer is too long");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
