import { Agent, type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { readBody, send } from "../common/http.ts";
import { type Handler, type Routes, readJson, sendJson, sendMetrics } from "./server.ts";

type Role = "prefill" | "decode" | "agg";

const HEALTH_TIMEOUT_MS = 2000;

/** Workers take turns, healthy or not: one that dies shows as failed requests, never as a quietly smaller fleet. */
export function routerRoutes(workers: Record<Role, string[]>): Routes {
  const agent = new Agent({ keepAlive: true });
  let requests = 0;

  const complete: Handler = async (request, response) => {
    const body = await readJson(request);
    const turn = requests++;
    const urlOf = (role: Role): string => `${workers[role][turn % workers[role].length]}${request.url}`;
    const post = (role: Role, payload: object): Promise<IncomingMessage> =>
      send(urlOf(role), JSON.stringify(payload), { agent });
    if (workers.agg.length > 0) return relay(await post("agg", body), response);

    const { hostname, port } = new URL(urlOf("prefill"));
    const handOff = { bootstrap_host: hostname, bootstrap_port: Number(port || 80), bootstrap_room: turn };
    const prefilled = await post("prefill", { ...body, ...handOff });
    if (prefilled.statusCode !== 200) return relay(prefilled, response);
    await readBody(prefilled);
    // The decode worker learns the prompt through the hand-off alone.
    return relay(await post("decode", { ...body, ...handOff, prompt: undefined, messages: undefined }), response);
  };

  return {
    "POST /v1/completions": complete,
    "POST /v1/chat/completions": complete,
    "GET /metrics": (_, response) => sendMetrics(response, "router", { requests_total: requests }),
    "GET /health": async (_, response) => {
      const counts = Object.entries(workers).map(async ([role, urls]) => [role, await countHealthy(urls)]);
      sendJson(response, Object.fromEntries(await Promise.all(counts)));
    },
  };
}

function relay(from: IncomingMessage, to: ServerResponse): Promise<void> {
  to.writeHead(from.statusCode ?? 502, { "content-type": from.headers["content-type"] ?? "application/json" });
  return pipeline(from, to);
}

async function countHealthy(urls: string[]): Promise<number> {
  const answers = urls.map((url) =>
    send(`${url}/health`, undefined, { timeout: HEALTH_TIMEOUT_MS }).then(
      (answer) => answer.resume().statusCode === 200,
      () => false,
    ),
  );
  return (await Promise.all(answers)).filter(Boolean).length;
}
