import { codeOf, messageOf } from "../../support/errors.ts";
import { now } from "../common/clock.ts";
import type { Endpoint } from "./endpoint.ts";
import { CompletionEvents } from "./events.ts";
import type { Prompt } from "./schedule.ts";

export interface Success {
  ttftMs: number;
  e2eMs: number;
  inputTokens: number;
  outputTokens: number;
  /** The server sent no usage record, so each chunk was counted as one token. */
  estimated: boolean;
}

export interface Failure {
  error: string;
  /** The system's name for it, if it has one. */
  code?: string;
}

export type Outcome = Success | Failure;

/**
 * One streamed completion, timed as sa-bench times it. `onGap` gets each gap between chunks.
 * It is no async function, since that would hold every open stream's prompt in memory.
 */
export function measure(endpoint: Endpoint, prompt: Prompt, onGap: (ms: number) => void): Promise<Outcome> {
  const { inputLength, isText } = prompt;
  const events = new CompletionEvents(onGap);
  const start = now();

  function outcome(): Outcome {
    events.end(now());
    const { chunks, firstAt, lastAt, usage } = events;
    if (chunks === 0) return { error: "the stream ended without a chunk" };
    return {
      ttftMs: firstAt - start,
      e2eMs: lastAt - start,
      // Only the server knows how many tokens a text is.
      inputTokens: (isText && usage?.prompt_tokens) || inputLength,
      outputTokens: usage?.completion_tokens ?? chunks,
      estimated: typeof usage?.completion_tokens !== "number",
    };
  }

  return endpoint
    .post(prompt.body, (text, time) => events.read(text, time))
    .then(outcome)
    .catch((error: unknown) => ({ error: messageOf(error) || String(codeOf(error)), code: codeOf(error) }));
}
