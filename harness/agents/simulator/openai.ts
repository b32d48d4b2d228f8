import { tokenize } from "./language.ts";
import { HttpError, type JsonObject } from "./server.ts";

export interface Generation {
  chat: boolean;
  stream: boolean;
  includeUsage: boolean;
  ignoreEos: boolean;
  minTokens: number;
  maxTokens: number;
}

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
}

const DEFAULT_MAX_TOKENS = 256;

export function readGeneration(body: JsonObject, chat: boolean): Generation {
  const maxTokens = body.max_completion_tokens ?? body.max_tokens ?? DEFAULT_MAX_TOKENS;
  if (typeof maxTokens !== "number" || !Number.isInteger(maxTokens) || maxTokens < 1) {
    throw new HttpError(400, "max_tokens must be a whole number of at least 1");
  }
  return {
    chat,
    stream: body.stream === true,
    includeUsage: (body.stream_options as JsonObject | null | undefined)?.include_usage === true,
    ignoreEos: body.ignore_eos === true,
    minTokens: Number(body.min_tokens) || 0,
    maxTokens,
  };
}

/** A word of text, or an ID, is one token. */
export function readPrompt(body: JsonObject, chat: boolean): string[] {
  const tokens = chat ? messageTokens(body.messages) : promptTokens(body.prompt);
  if (tokens.length === 0) throw new HttpError(400, `${chat ? "messages" : "prompt"} is missing or empty`);
  return tokens;
}

function promptTokens(prompt: unknown): string[] {
  if (typeof prompt === "string") return tokenize(prompt);
  if (!Array.isArray(prompt)) return [];
  if (prompt.every((id) => typeof id === "number")) return prompt.map(String);
  if (prompt.length > 1) throw new HttpError(400, "the simulator takes one prompt a request");
  return promptTokens(prompt[0]);
}

function messageTokens(messages: unknown): string[] {
  if (!Array.isArray(messages)) return [];
  const parts = messages.flatMap((message) => message?.content ?? []);
  return parts.flatMap((part) => tokenize(typeof part === "string" ? part : String(part?.text ?? "")));
}

/** The JSON of one request's answer, in OpenAI's shapes. */
export class Answer {
  readonly #chat: boolean;
  readonly #head: JsonObject;

  constructor(id: number, model: string, { chat, stream }: Generation) {
    const object = chat ? `chat.completion${stream ? ".chunk" : ""}` : "text_completion";
    this.#chat = chat;
    this.#head = { id: `sim-${id}`, object, created: Math.floor(Date.now() / 1000), model };
  }

  chunk(text: string, finishReason: string | null): string {
    const content = this.#chat ? { delta: { role: "assistant", content: text } } : { text };
    return event({ ...this.#head, choices: [{ index: 0, ...content, finish_reason: finishReason }] });
  }

  end(usage: Usage | undefined): string {
    return `${usage ? event({ ...this.#head, choices: [], usage }) : ""}data: [DONE]\n\n`;
  }

  whole(text: string, finishReason: string, usage: Usage): JsonObject {
    const content = this.#chat ? { message: { role: "assistant", content: text } } : { text };
    return { ...this.#head, choices: [{ index: 0, ...content, finish_reason: finishReason }], usage };
  }
}

function event(data: JsonObject): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}
