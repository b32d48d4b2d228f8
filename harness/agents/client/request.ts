import type { Agent } from "node:http";
import { finished } from "node:stream/promises";
import { codeOf, messageOf } from "../../support/errors.ts";
import { now } from "../common/clock.ts";
import { authorization, expectOk, send } from "../common/http.ts";
import type { Options } from "./options.ts";
import type { Prompt } from "./schedule.ts";

const SILENCE_LIMIT_MS = 6 * 3600 * 1000;

export interface Success {
  ttftMs: number;
  e2eMs: number;
  inputTokens: number;
  outputTokens: number;
  /** The server sent no usage record, so each chunk was counted as one token. */
  estimated: boolean;
}

export type Outcome = Success | { error: string };

interface StreamEvent {
  choices?: unknown[];
  usage?: { prompt_tokens?: number; completion_tokens?: number } | null;
  error?: unknown;
  object?: string;
}

/** One streamed completion, timed as sa-bench times it. `onGap` gets each gap between chunks. */
export async function measure(
  options: Options,
  prompt: Prompt,
  agent: Agent,
  onGap: (ms: number) => void,
): Promise<Outcome> {
  const start = now();
  let [first, last, chunks] = [0, 0, 0];
  let usage: StreamEvent["usage"];

  function onLine(line: string, time: number): void {
    if (line.startsWith("event:") && line.slice(6).trim() === "error") throw new Error("error event in mid-stream");
    if (!line.startsWith("data:")) return;
    const data = line.slice(5).trim();
    if (data === "[DONE]" || data === "") return;
    const event: StreamEvent = JSON.parse(data);
    if (event.error || event.object === "error") throw new Error(`error in mid-stream: ${data.slice(0, 300)}`);
    usage = event.usage ?? usage;
    if (!event.choices?.length) return;
    if (chunks++ === 0) first = time;
    else onGap(time - last);
    last = time;
  }

  try {
    const sent = send(options.url, prompt.body, { agent, headers: authorization(), timeout: SILENCE_LIMIT_MS });
    const response = await expectOk(await sent);
    let partial = "";
    response.setEncoding("utf8").on("data", (packet: string) => {
      const time = now();
      const lines = (partial + packet).split("\n");
      partial = lines.pop() ?? "";
      try {
        for (const line of lines) onLine(line, time);
      } catch (error) {
        response.destroy(error as Error);
      }
    });
    await finished(response);
    if (response.errored) throw response.errored;
    onLine(partial, now());
  } catch (error) {
    const hint = codeOf(error) === "EMFILE" ? ": the client needs a higher open-file limit (ulimit -Hn)" : "";
    return { error: `${messageOf(error) || codeOf(error)}${hint}` };
  }
  if (chunks === 0) return { error: "the stream ended without a chunk" };
  return {
    ttftMs: first - start,
    e2eMs: last - start,
    // Only the server knows how many tokens a text is.
    inputTokens: (options.promptFormat === "words" && usage?.prompt_tokens) || prompt.inputLength,
    outputTokens: usage?.completion_tokens ?? chunks,
    estimated: usage?.completion_tokens === undefined,
  };
}
