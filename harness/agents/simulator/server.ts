import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../support/errors.ts";
import { readBody } from "../common/http.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;
/** By method and path: `GET /health`. */
export type Routes = Record<string, Handler>;
export type JsonObject = Record<string, unknown>;

export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Gives the port on which it listens. */
export async function serve(routes: Routes, model: string, host: string, port: number): Promise<number> {
  const models = { object: "list", data: [{ id: model, object: "model", created: 0, owned_by: "simulator" }] };
  const all: Routes = { "GET /v1/models": (_, response) => sendJson(response, models), ...routes };
  const server = createServer(async (request, response) => {
    const route = `${request.method} ${request.url?.split("?")[0]}`;
    try {
      const handler = all[route];
      if (!handler) throw new HttpError(404, `no such route: ${route}`);
      await handler(request, response);
    } catch (error) {
      const code = error instanceof HttpError ? error.status : 502;
      if (response.headersSent) response.destroy();
      else sendJson(response, { error: { message: messageOf(error), code } }, code);
    }
  });
  // Closing an idle connection would race with its next request.
  server.keepAliveTimeout = 0;
  await once(server.listen({ host, port, backlog: 65535 }), "listening");
  return (server.address() as AddressInfo).port;
}

export async function readJson(request: IncomingMessage): Promise<JsonObject> {
  const text = (await readBody(request)).toString();
  try {
    const body: unknown = JSON.parse(text);
    if (typeof body === "object" && body !== null && !Array.isArray(body)) return body as JsonObject;
  } catch {
    // Refused below, like any other body that is no object.
  }
  throw new HttpError(400, "the body must be a JSON object");
}

export function sendJson(response: ServerResponse, body: unknown, status = 200): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/** In Prometheus's text format. A name that ends in `_total` is a counter. */
export function sendMetrics(response: ServerResponse, role: string, values: Record<string, number>): void {
  const lines = Object.entries(values).map(([name, value]) => {
    const type = name.endsWith("_total") ? "counter" : "gauge";
    return `# TYPE simulator_${name} ${type}\nsimulator_${name}{role="${role}"} ${value}\n`;
  });
  response.writeHead(200, { "content-type": "text/plain; version=0.0.4" }).end(lines.join(""));
}
