import type { ServerResponse } from "node:http";
import pLimit from "p-limit";
import type { SimulatorSettings } from "../../support/simulator-settings.ts";
import { now } from "../common/clock.ts";
import { Engine, evenShare } from "./engine.ts";
import { fetchCache, Rooms, roomOf } from "./hand-off.ts";
import { Answer, readGeneration, readPrompt } from "./openai.ts";
import { type Handler, HttpError, type JsonObject, type Routes, readJson, sendJson, sendMetrics } from "./server.ts";

export function workerRoutes(role: "prefill" | "decode" | "agg", model: string, settings: SimulatorSettings): Routes {
  const engine = new Engine(settings);
  const rooms = new Rooms();
  const inTurn = pLimit(settings.max_running_requests);
  const fails = evenShare(settings.error_rate);
  const readyAt = now() + settings.startup_ms;
  let requests = 0;

  function requireReady(): void {
    if (now() < readyAt) throw new HttpError(503, "the worker is still starting");
  }

  function admit(): void {
    requireReady();
    if (fails()) throw new HttpError(500, `simulated failure (error_rate is ${settings.error_rate})`);
  }

  async function prefill(body: JsonObject, chat: boolean, response: ServerResponse): Promise<void> {
    const room = roomOf(body);
    let cache: Buffer | undefined;
    try {
      admit();
      cache = engine.carry(await engine.prefill(readPrompt(body, chat)));
    } finally {
      rooms.leave(room, cache);
    }
    sendJson(response, { object: "prefill", kv_bytes: cache.length });
  }

  async function generate(body: JsonObject, chat: boolean, response: ServerResponse): Promise<void> {
    const asked = readGeneration(body, chat);
    const answer = new Answer(requests, model, asked);
    const received = role === "decode" ? await fetchCache(body) : undefined;
    admit();
    const cache = received ?? (await engine.prefill(readPrompt(body, chat)));
    await engine.decode(engine.carry(cache), role === "decode", asked, answer, response);
  }

  function completion(chat: boolean): Handler {
    return async (request, response) => {
      const body = await readJson(request);
      requests++;
      await inTurn(role === "prefill" ? prefill : generate, body, chat, response);
    };
  }

  const health: Handler = (_, response) => {
    requireReady();
    sendJson(response, { role });
  };
  const info: Handler = (_, response) =>
    sendJson(response, { model_path: model, served_model_name: model, is_generation: true, dp_size: 1 });

  return {
    "POST /v1/completions": completion(false),
    "POST /v1/chat/completions": completion(true),
    "GET /health": health,
    "GET /metrics": (_, response) =>
      sendMetrics(response, role, {
        requests_total: requests,
        waiting_requests: inTurn.pendingCount,
        ...engine.counters,
      }),
    "GET /kv": async (request, response) => {
      response.end(await rooms.collect(new URLSearchParams(request.url?.split("?")[1]).get("room") ?? ""));
    },
    // What SGLang's router and sa-bench ask of an SGLang worker.
    "GET /health_generate": health,
    "GET /server_info": info,
    "GET /model_info": info,
    "GET /get_server_info": info,
    "GET /get_model_info": info,
    "POST /slow_down": async (request, response) => {
      engine.slowDownMs = 1000 * (Number((await readJson(request)).forward_sleep_time) || 0);
      sendJson(response, {});
    },
  };
}
