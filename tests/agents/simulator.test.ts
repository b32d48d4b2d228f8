import { describe, expect, it } from "vitest";
import { QUICK, runAgent, runClient, runEvaluator, simulate, simulateFleet } from "./processes.ts";

const post = (url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });
const metric = async (server, name) =>
  Number(
    (await (await fetch(`${server.url}/metrics`)).text()).match(new RegExp(`^simulator_${name}\\S* (\\d+)`, "m"))[1],
  );
const PROBLEM = "A depot starts with 30 fans and receives 12 more. Its stock is multiplied by 3, and it ships 6.";

describe("the simulator", () => {
  it("computes an answer on the decode worker from what prefill handed over", async () => {
    const fleet = await simulateFleet();
    const answer = await (await post(`${fleet.url}/v1/completions`, { prompt: PROBLEM })).json();
    expect(answer.choices[0]).toMatchObject({ text: " 30+12=42 42*3=126 126-6=120 #### 120", finish_reason: "stop" });
    expect(await metric(fleet.decode, "kv_bytes_total")).toBe(PROBLEM.length);
    expect(await metric(fleet.decode, "prompt_tokens_total")).toBe(0);
    expect(await metric(fleet.prefill, "generated_tokens_total")).toBe(0);
  });

  it("streams chat in chunks of stream_interval tokens, then usage", async () => {
    const { url } = await simulate("agg", { ...QUICK, "stream-interval": 4 });
    const body = { messages: [{ role: "user", content: [{ type: "text", text: "a b c" }] }], max_tokens: 40 };
    const options = { stream: true, ignore_eos: true, stream_options: { include_usage: true } };
    const events = (await (await post(`${url}/v1/chat/completions`, { ...body, ...options })).text())
      .trim()
      .split("\n\n");
    expect(events.pop()).toBe("data: [DONE]");
    const chunks = events.map((event) => JSON.parse(event.slice(6)));
    expect(chunks.pop().usage).toEqual({ prompt_tokens: 3, completion_tokens: 40, total_tokens: 43 });
    const sizes = chunks.map((chunk) => chunk.choices[0].delta.content.trim().split(" ").length);
    expect(sizes).toEqual([1, 4, 4, 4, 4, 4, 4, 4, 4, 4, 3]);
  });

  it.each(["prefill", "decode"])("loses only accuracy when %s corrupts the hand-off", async (role) => {
    const fleet = await simulateFleet({ [role]: { kv_corruption: 0.5 } });
    expect((await runEvaluator(fleet)).result).toMatchObject({ accuracy: 0.5, completed: 20, failed: 0 });
    expect((await runClient(fleet)).result).toMatchObject({ completed: 8, total_output_tokens: 48 });
  });

  it("never delivers a token before its deadline", async () => {
    const { result } = await runClient(await simulateFleet({ prefill: { prefill_ms: 30 }, decode: { decode_ms: 10 } }));
    expect(result.median_ttft_ms).toBeGreaterThan(28);
    expect(result.median_e2el_ms).toBeGreaterThan(28 + 5 * 10);
  });

  it("counts only the workers that are ready, and fails requests when one dies", async () => {
    const [prefill, decode, late] = await Promise.all([
      simulate("prefill"),
      simulate("decode"),
      simulate("decode", { startup_ms: 1e6 }),
    ]);
    const { url } = await simulate("router", { prefill: prefill.url, decode: [decode.url, late.url] });
    expect(await (await fetch(`${url}/health`)).json()).toEqual({ prefill: 1, decode: 1, agg: 0 });
    await prefill.stop();
    expect(await (await fetch(`${url}/health`)).json()).toEqual({ prefill: 0, decode: 1, agg: 0 });
    expect((await post(`${url}/v1/completions`, { prompt: "a" })).status).toBe(502);
  });

  it("fails the stated share of requests", async () => {
    const fleet = await simulateFleet({ prefill: { error_rate: 0.25 } });
    expect((await runEvaluator(fleet)).result).toMatchObject({ accuracy: 1, completed: 15, failed: 5 });
  });

  it("refuses bad requests and goes on serving", async () => {
    const fleet = await simulateFleet();
    for (const body of [{}, [], { prompt: ["a", "b"] }, { prompt: "a", max_tokens: 0 }]) {
      expect((await post(`${fleet.url}/v1/completions`, body)).status).toBe(400);
    }
    expect((await post(`${fleet.decode.url}/v1/completions`, { prompt: "a" })).status).toBe(400);
    expect((await (await fetch(`${fleet.url}/v1/models`)).json()).data[0].id).toBe("sim");
  });

  it("stops decoding for a client that has left", async () => {
    const fleet = await simulateFleet({ decode: { decode_ms: 5 } });
    const response = await post(`${fleet.url}/v1/completions`, {
      prompt: "a",
      max_tokens: 1e6,
      ignore_eos: true,
      stream: true,
    });
    expect(await metric(fleet.decode, "decoding_requests")).toBe(1);
    await response.body.cancel();
    await expect.poll(() => metric(fleet.decode, "decoding_requests"), { timeout: 30_000 }).toBe(0);
  });

  it.each([
    ["decode --port 0 --kv-corruption 2", "--kv-corruption must be a number from 0 to 1"],
    ["decode --port 0 --decod-ms 2", "--decod-ms"],
    ["router --port 0", "needs both --prefill and --decode"],
    ["encode", "prefill, decode, agg or router"],
  ])("refuses %s", async (line, message) => {
    expect(await runAgent("simulator", line.split(" "))).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
