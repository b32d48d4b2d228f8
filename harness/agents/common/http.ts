import { type IncomingMessage, type RequestOptions, request } from "node:http";
import { quoted } from "./quote.ts";

/** A POST of JSON if there is a body, else a GET. `timeout` is the longest silence, in milliseconds. */
export function send(url: string, body?: string, options: RequestOptions = {}): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const method = body === undefined ? "GET" : "POST";
    const headers = { "content-type": "application/json", ...options.headers };
    const outgoing = request(url, { ...options, method, headers }, resolve);
    outgoing.on("timeout", () => outgoing.destroy(new Error(`no answer from ${url} in time`)));
    outgoing.on("error", reject);
    outgoing.end(body);
  });
}

export async function readBody(message: IncomingMessage): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for await (const piece of message) pieces.push(piece);
  return Buffer.concat(pieces);
}

/** Throws, with the start of the server's own words, unless the status is 200. */
export async function expectOk(response: IncomingMessage): Promise<IncomingMessage> {
  if (response.statusCode === 200) return response;
  throw refusal(response.statusCode, (await readBody(response)).toString());
}

export function refusal(status: number | undefined, words: string): Error {
  return new Error(`HTTP ${status}: ${quoted(words)}`);
}

export function authorization(): Record<string, string> {
  const key = process.env.OPENAI_API_KEY;
  return key ? { authorization: `Bearer ${key}` } : {};
}
