import { expect, test } from "vitest";
import { lastStatuses, newsOf } from "../../harness/reports/notify/webhook.ts";
import { request } from "../../harness/support/http.ts";
import { listen } from "../support/listener.ts";

const resultsOf = (statuses, message = "why") => ({
  run: { id: "r", cluster: "east", track: "main" },
  tests: Object.entries(statuses).map(([id, status]) => ({ id, status, attempts: [], cause: { message } })),
});

test("a test is compared with its last telling status on the same cluster", async () => {
  const index = (cluster, statuses) => ({ cluster, tests: resultsOf(statuses).tests });
  const newestFirst = () => [
    index("west", { a: "passed", b: "regressed" }),
    index("east", { a: "infra", c: "failed" }),
    index("east", { a: "regressed", b: "passed", c: "passed", d: "regressed" }),
  ];
  const before = await lastStatuses({ newestFirst }, ["a", "b", "c", "d", "e"], "east");
  const tonight = resultsOf({ a: "regressed", b: "regressed", c: "passed", d: "waived", e: "passed" });
  expect(newsOf(tonight, before)).toBe(
    "*1 new regression, 1 recovery* (east, run r)\n• b regressed: why\n• c recovered",
  );
  expect(newsOf(resultsOf({ a: "regressed", b: "infra" }), before)).toBeUndefined();
  expect(newsOf(tonight, undefined)).toMatch(/^\*2 regressions\*[\s\S]*could not be read/);
});

test("a message is short, and a log's text mentions nobody", () => {
  const statuses = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [index, "failed"]));
  const text = newsOf(resultsOf(statuses, `<!channel> & ${"x".repeat(9000)}`), new Map());
  expect(text).toMatch(/&lt;!channel&gt; &amp; [\s\S]*and 485 others$/);
  expect(text.length).toBeLessThan(4000);
});

test("a redirected message is a failure, and no error quotes the address or the token", async () => {
  const server = await listen(() => [302, "", { location: "/login" }]);
  const options = { method: "POST", body: {}, timeoutSeconds: 60, signal: new AbortController().signal };
  await expect(request(`${server.url}/hook`, options)).rejects.toThrow(/^HTTP 302$/);
  await expect(request(server.url, { ...options, token: "hun\nter2" })).rejects.toThrow(/^the token has characters/);
  expect(server.requests).toHaveLength(1);
});
