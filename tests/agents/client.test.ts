import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { arrivalTimes, promptAt } from "../../harness/agents/client/schedule.ts";
import { emptyHistogram, record, summarize, summarizeHistograms } from "../../harness/agents/client/statistics.ts";
import { runClient, scripted, simulateFleet } from "./processes.ts";

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const CHUNK = event({ choices: [{ text: "é ü" }] });
const END = `${event({ choices: [], usage: { prompt_tokens: 21, completion_tokens: 6 } })}data: [DONE]\n\n`;

describe("the client", () => {
  it.each([1, 3])("sends every request once over %i thread(s), within the concurrency", async (threads) => {
    let [open, most] = [0, 0];
    const server = await scripted(async (response) => {
      most = Math.max(most, ++open);
      await sleep(10);
      open--;
      response.end(CHUNK + CHUNK + END);
    });
    const { result } = await runClient(server, { threads, "num-prompts": 30 });
    expect(result).toMatchObject({
      client: "disagg",
      completed: 30,
      failed: 0,
      max_concurrency: 4,
      client_threads: threads,
    });
    expect(result).toMatchObject({ total_input_tokens: 600, total_output_tokens: 180 });
    expect(result.output_throughput).toBeCloseTo(180 / result.duration);
    expect(most).toBeLessThanOrEqual(4);
    // The trial request repeats the first prompt.
    expect(server.bodies).toHaveLength(31);
    expect(new Set(server.bodies.map((body) => String(body.prompt))).size).toBe(30);
    expect(server.bodies[0]).toMatchObject({
      ignore_eos: true,
      max_tokens: 6,
      stream_options: { include_usage: true },
    });
  });

  it("reads events split at any byte, and divides by tokens, not chunks", async () => {
    const bytes = Buffer.from(`: ping\n\nevent: token\n${CHUNK}${CHUNK}${END}`.replaceAll("\n", "\r\n"));
    const server = await scripted(async (response) => {
      for (const byte of bytes) await new Promise((written) => response.write(Buffer.of(byte), written));
      response.end();
    });
    const { result } = await runClient(server);
    expect(result).toMatchObject({ completed: 8, total_output_tokens: 48, output_tokens_estimated: false });
    expect(result.mean_tpot_ms * 5).toBeCloseTo(result.mean_itl_ms);
    expect(result.mean_e2el_ms).toBeCloseTo(result.mean_ttft_ms + result.mean_itl_ms);
  });

  it.each([
    ["a bad status", (response) => response.writeHead(503).end("busy"), "HTTP 503: busy"],
    ["an error record", (response) => response.end(CHUNK + event({ error: { message: "oom" } }) + END), "oom"],
    ["an error event", (response) => response.end(`${CHUNK}event: error\n: oom\n\n`), "error event in mid-stream: oom"],
    ["a dropped connection", (response) => response.write(CHUNK, () => response.destroy()), "aborted"],
    ["a cut record", (response) => response.end(`${CHUNK}data: {"choi`), "JSON"],
    ["an empty stream", (response) => response.end(END), "without a chunk"],
  ])("counts %s as a failure", async (_, fail, reason) => {
    const server = await scripted((response, index) => (index % 2 ? fail(response) : response.end(CHUNK + END)));
    const { result, stdout } = await runClient(server);
    expect(result).toMatchObject({ num_prompts: 8, completed: 4, failed: 4, total_output_tokens: 24 });
    expect(stdout).toContain(reason);
  });

  it.each([
    ["a refusal", (response, words) => response.writeHead(401).end(words)],
    ["an error record", (response, words) => response.end(`data: {"error":"${words.slice(10)}"}\n\n`)],
    ["an event that is not JSON", (response, words) => response.end(`data: ${words.slice(295)}\n\n`)],
  ])("hides a secret in %s before it cuts the quote", async (_, fail) => {
    const key = "zq7xk-0123456789abcdefghijklmnop";
    const server = await scripted((response) => fail(response, `${".".repeat(295)}${key} is wrong`));
    const { stderr } = await runClient(server, {}, { env: { OPENAI_API_KEY: key } });
    expect(stderr).toContain("[secr");
    expect(stderr).not.toContain("zq7");
  });

  it.each([
    [true, (count) => expect(count).toBeLessThanOrEqual(5)],
    [[], (count) => expect(count).toBe(21)],
  ])("reuses connections only if told to (%s)", async (reuse, check) => {
    const sockets = new Set();
    const server = await scripted((response) => {
      sockets.add(response.socket);
      response.write(CHUNK);
      response.end(END);
    });
    const { result } = await runClient(server, {
      "num-prompts": 20,
      "reuse-http-connections": reuse,
      host: "localhost",
    });
    expect(result.completed).toBe(20);
    check(sockets.size);
  });

  it("counts the tokens of chunks that hold several", async () => {
    const { result } = await runClient(await simulateFleet({ decode: { stream_interval: 4 } }), {
      "random-output-len": 13,
    });
    expect(result.total_output_tokens).toBe(8 * 13);
    expect(result.mean_tpot_ms * 4).toBeCloseTo(result.mean_itl_ms);
  });

  it("writes no latency where nothing succeeded", async () => {
    const server = await scripted((response, index) => response.writeHead(index ? 500 : 200).end(CHUNK));
    const { result } = await runClient(server);
    expect(result.completed).toBe(0);
    expect(result).not.toHaveProperty("p99_ttft_ms");
  });

  it("stops if the trial request fails", async () => {
    const server = await scripted((response) => response.writeHead(404).end("no such model"));
    expect(await runClient(server)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("no such model") });
    expect(server.bodies).toHaveLength(1);
  });

  it("says when it has to count chunks as tokens", async () => {
    const { result } = await runClient(await scripted((response) => response.end(CHUNK + CHUNK)));
    expect(result).toMatchObject({ total_output_tokens: 16, output_tokens_estimated: true });
  });

  it("takes the server's count of a prompt of words", async () => {
    const server = await scripted((response) => response.end(CHUNK + END));
    expect((await runClient(server, { "prompt-format": "words" })).result.total_input_tokens).toBe(8 * 21);
    expect(server.bodies[0].prompt.split(" ")).toHaveLength(20);
  });

  it("slows the decode workers down, and always releases them", async () => {
    const [fleet, worker] = await Promise.all([simulateFleet(), scripted((response) => response.end())]);
    const { result } = await runClient(fleet, { "slow-down-server": worker.url, "slow-down-sleep-time": 2 });
    expect(result.completed).toBe(8);
    expect(worker.bodies).toEqual([{ forward_sleep_time: 2 }, { forward_sleep_time: null }]);
  });
});

describe("the schedule", () => {
  it("draws lengths from floor(ratio × length) to length", () => {
    const options = { seed: 0, inputLength: 11, outputLength: 5, rangeRatio: 0.8, promptFormat: "ids" };
    const bodies = Array.from({ length: 200 }, (_, index) => JSON.parse(promptAt(options, index).body));
    expect(new Set(bodies.map((body) => body.prompt.length))).toEqual(new Set([8, 9, 10, 11]));
    expect(new Set(bodies.map((body) => body.max_tokens))).toEqual(new Set([4, 5]));
  });

  it("offers requests at the rate, or all at once", () => {
    expect(arrivalTimes({ requests: 10_001, rate: 50, seed: 0 }).at(-1) / 200_000).toBeCloseTo(1, 1);
    expect(arrivalTimes({ requests: 5, rate: Infinity, seed: 0 }).at(-1)).toBe(0);
  });
});

describe("statistics", () => {
  it("interpolates percentiles and divides by n", () => {
    expect(summarize([40, 10, 30, 20])).toEqual({ mean: 25, median: 25, std: Math.sqrt(125), p90: 37, p99: 39.7 });
  });

  it("keeps a histogram's percentiles within 0.1% of the exact ones", () => {
    const durations = fc.array(fc.double({ min: 0.01, max: 1e6, noNaN: true }), { minLength: 1 });
    const property = fc.property(durations, (values) => {
      const halves = [emptyHistogram(), emptyHistogram()];
      for (const [index, value] of values.entries()) record(halves[index % 2], value);
      const [exact, binned] = [summarize(values), summarizeHistograms(halves)];
      for (const key of ["mean", "median", "p99"]) expect(Math.abs(binned[key] / exact[key] - 1)).toBeLessThan(0.001);
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });
});
