import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server on loopback that keeps what it is sent. `answer` gives [status, data], or nothing to stay silent for ever. */
export async function listen(answer = (request) => [request.method === "POST" ? 201 : 200, {}]) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const body = await text(incoming).catch(() => "");
    const request = {
      method,
      url,
      headers,
      body: headers["content-type"] === "application/json" && body ? JSON.parse(body) : body,
    };
    requests.push(request);
    const [status, data, more] = answer(request) ?? [];
    if (status) response.writeHead(status, more).end(typeof data === "string" ? data : JSON.stringify(data));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A collector, a webhook, a model and GitHub, with the settings that point at them. */
export async function outsideWorld(answers = {}) {
  const pull = (number, title, days) => {
    const at = new Date(Date.now() - days * 86_400_000).toISOString();
    return { number, title, merged_at: at, updated_at: at };
  };
  const pulls = [
    pull(7, "Rework the KV pool", 1),
    { ...pull(8, "Never merged", 1), merged_at: null },
    pull(5, "Long ago", 40),
  ];
  const completion = { model: "some/model", choices: [{ message: { content: "The pool is too small." } }] };
  const status = await listen(answers.status);
  const webhook = await listen(answers.webhook ?? (() => [200, "ok"]));
  const model = await listen(answers.model ?? (() => [200, completion]));
  const github = await listen(answers.github ?? (() => [200, pulls]));
  const env = {
    DISAGG_WEBHOOK_URL: `${webhook.url}/services/planted-hook`,
    DISAGG_AI_URL: `${model.url}/v1`,
    DISAGG_GITHUB_API_URL: github.url,
    GH_TOKEN: "",
    OPENROUTER_API_KEY: "",
    SRTCTL_STATUS_TOKEN: "",
  };
  return { status, webhook, model, github, env };
}
