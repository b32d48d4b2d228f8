import { integerBetween, pick, seededRandom } from "../common/random.ts";
import { COMMON_WORDS } from "../common/words.ts";
import type { Options } from "./options.ts";

/** Clear of the special tokens at either end of a vocabulary of 32,000 or more. */
const TOKEN_IDS = { least: 1000, most: 29_999 };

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
  const isText = options.promptFormat === "words";
  // Open streams wait while this runs, and Array.from would take twice as long.
  const tokens: (number | string)[] = new Array(inputLength);
  for (let at = 0; at < inputLength; at++) {
    tokens[at] = isText ? pick(random, COMMON_WORDS) : integerBetween(random, TOKEN_IDS.least, TOKEN_IDS.most);
  }
  const body = JSON.stringify({
    model: options.model,
    prompt: isText ? tokens.join(" ") : tokens,
    temperature: 0,
    max_tokens: outputLength,
    ignore_eos: true,
    stream: true,
    stream_options: { include_usage: true },
  });
  return { body, inputLength, isText };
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
