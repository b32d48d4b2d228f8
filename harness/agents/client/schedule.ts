import { integerBetween, pick, seededRandom } from "../common/random.ts";
import { COMMON_WORDS } from "../common/words.ts";
import type { Options } from "./options.ts";

/** Clear of the special tokens at either end of a vocabulary of 32,000 or more. */
const TOKEN_IDS = [1000, 29_999] as const;

export interface Prompt {
  body: string;
  inputLength: number;
  isText: boolean;
}

/** Made on demand from its index, so that no prompt is held in memory and any thread can make any of them. */
export function promptAt(options: Options, index: number): Prompt {
  const random = seededRandom(options.seed, index + 1);
  const draw = (most: number): number =>
    integerBetween(random, Math.max(1, Math.floor(most * options.rangeRatio)), most);
  const [inputLength, outputLength] = [draw(options.inputLength), draw(options.outputLength)];
  const prompt =
    options.promptFormat === "ids"
      ? Array.from({ length: inputLength }, () => integerBetween(random, ...TOKEN_IDS))
      : Array.from({ length: inputLength }, () => pick(random, COMMON_WORDS)).join(" ");
  const body = JSON.stringify({
    model: options.model,
    prompt,
    temperature: 0,
    max_tokens: outputLength,
    ignore_eos: true,
    stream: true,
    stream_options: { include_usage: true },
  });
  return { body, inputLength, isText: typeof prompt === "string" };
}

/** When each request is offered, in milliseconds from the start: exponential gaps. */
export function arrivalTimes({ requests, rate, seed }: Options): Float64Array {
  const random = seededRandom(seed);
  const times = new Float64Array(requests);
  for (let index = 1, time = 0; index < requests; index++) {
    time += (-Math.log(1 - random()) * 1000) / rate;
    times[index] = time;
  }
  return times;
}
