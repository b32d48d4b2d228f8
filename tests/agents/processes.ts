import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished } from "vitest";

export const HOST = "127.0.0.1";

export function agentPath(name) {
  return fileURLToPath(new URL(`../../dist/agents/${name}.mjs`, import.meta.url));
}

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "disagg-agents-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function flags(values) {
  return Object.entries(values).flatMap(([name, value]) =>
    value === true ? [`--${name}`] : [value].flat().flatMap((each) => [`--${name}`, String(each)]),
  );
}

export function runAgent(name, args, options = {}) {
  return execa(process.execPath, [agentPath(name), ...args], { reject: false, all: true, ...options });
}

/** One simulator process, until the test ends. */
export async function simulate(role, settings = {}) {
  const args = flags({ host: HOST, port: 0, model: "sim", ...settings });
  const child = execa(process.execPath, [agentPath("simulator"), role, ...args], { reject: false });
  onTestFinished(() => void child.kill());
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    child.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const port = Number(line.match(/port (\d+)/)[1]);
  return { port, url: `http://${HOST}:${port}`, stop: () => child.kill() && child };
}

export const QUICK = { prefill_ms: 0, decode_ms: 0 };

export async function simulateFleet({ prefill = {}, decode = {} } = {}) {
  const workers = await Promise.all([
    simulate("prefill", { ...QUICK, ...prefill }),
    simulate("decode", { ...QUICK, ...decode }),
  ]);
  const router = await simulate("router", { prefill: workers[0].url, decode: workers[1].url });
  return { ...router, prefill: workers[0], decode: workers[1] };
}

/** A server whose answers the test writes. `bodies` holds what it was sent. */
export async function scripted(answer) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    bodies.push(text && JSON.parse(text));
    await answer(response, bodies.length - 1, bodies.at(-1), request);
  });
  await once(server.listen(0, HOST), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { port, url: `http://${HOST}:${port}`, bodies };
}

async function runForResult(name, values, file, options) {
  const run = await runAgent(name, flags(values), options);
  return { ...run, result: run.exitCode === 0 ? JSON.parse(readFileSync(file, "utf8")) : undefined };
}

export function runClient(server, values = {}, options = {}) {
  const folder = tempFolder();
  const load = { "num-prompts": 8, "max-concurrency": 4, "random-input-len": 20, "random-output-len": 6 };
  const where = { host: HOST, port: server.port, model: "sim", "result-dir": folder, "result-filename": "r.json" };
  return runForResult("client", { ...where, ...load, ...values }, join(folder, "r.json"), options);
}

export function runEvaluator(server, values = { generate: true }) {
  const output = join(tempFolder(), "r.json");
  return runForResult(
    "evaluator",
    { "base-url": server.url, model: "sim", "num-examples": 20, output, ...values },
    output,
  );
}
