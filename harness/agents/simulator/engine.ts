import type { ServerResponse } from "node:http";
import type { SimulatorSettings } from "../../support/simulator-settings.ts";
import { now, sleepUntil } from "../common/clock.ts";
import { damage, fromCache, replyTo, toCache } from "./language.ts";
import type { Answer, Generation } from "./openai.ts";
import { sendJson } from "./server.ts";

/** The latency model. Each deadline follows from the last one, not from when the process woke, so delays do not add up. */
export class Engine {
  readonly counters = { prompt_tokens_total: 0, generated_tokens_total: 0, kv_bytes_total: 0, decoding_requests: 0 };
  /** Added to every decode step, by SGLang's `/slow_down` call. */
  slowDownMs = 0;
  readonly #settings: SimulatorSettings;
  readonly #corrupts: () => boolean;
  #prefillFreeAt = 0;

  constructor(settings: SimulatorSettings) {
    this.#settings = settings;
    this.#corrupts = evenShare(settings.kv_corruption);
  }

  async prefill(prompt: string[]): Promise<Buffer> {
    const { prefill_ms, prefill_ms_per_token } = this.#settings;
    this.#prefillFreeAt = Math.max(this.#prefillFreeAt, now()) + prefill_ms_per_token * prompt.length;
    await sleepUntil(this.#prefillFreeAt + prefill_ms);
    this.counters.prompt_tokens_total += prompt.length;
    return toCache(prompt);
  }

  /** This worker's end of the hand-off. */
  carry(cache: Buffer): Buffer {
    this.counters.kv_bytes_total += cache.length;
    return this.#corrupts() ? damage(cache) : cache;
  }

  async decode(cache: Buffer, transferred: boolean, asked: Generation, answer: Answer, to: ServerResponse) {
    const { decode_ms, decode_ms_per_request, kv_transfer_ms_per_token, stream_interval } = this.#settings;
    const prompt = fromCache(cache);
    const reply = replyTo(prompt);
    const length = asked.ignoreEos
      ? asked.maxTokens
      : Math.min(asked.maxTokens, Math.max(reply.length, asked.minTokens));
    const finishReason = length === asked.maxTokens ? "length" : "stop";
    let deadline = now() + (transferred ? kv_transfer_ms_per_token * prompt.length : 0);
    let unsent = "";

    if (asked.stream) to.writeHead(200, { "content-type": "text/event-stream" });
    this.counters.decoding_requests++;
    for (let index = 0; index < length && !to.destroyed; index++) {
      await sleepUntil(deadline);
      unsent += reply.token(index);
      this.counters.generated_tokens_total++;
      deadline += decode_ms + decode_ms_per_request * this.counters.decoding_requests + this.slowDownMs;
      const last = index === length - 1;
      if (asked.stream && (last || index % stream_interval === 0)) {
        if (!to.write(answer.chunk(unsent, last ? finishReason : null))) await drained(to);
        unsent = "";
      }
    }
    this.counters.decoding_requests--;

    const usage = { prompt_tokens: prompt.length, completion_tokens: length, total_tokens: prompt.length + length };
    if (asked.stream) to.end(answer.end(asked.includeUsage ? usage : undefined));
    else sendJson(to, answer.whole(unsent, finishReason, usage));
  }
}

/** True for exactly that share of the calls, evenly spread: no luck is involved. */
export function evenShare(share: number): () => boolean {
  let calls = 0;
  return () => Math.floor(calls * share) < Math.floor(++calls * share);
}

async function drained(response: ServerResponse): Promise<void> {
  if (response.destroyed) return;
  await new Promise<void>((resolve) => {
    const done = (): void => {
      response.off("drain", done).off("close", done);
      resolve();
    };
    response.on("drain", done).on("close", done);
  });
}
