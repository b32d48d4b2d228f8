// Usage: bare.mjs PORT STREAMS REQUESTS TOKENS. The least that node:http can do: it counts events, and parses and times none.
import { Agent, request } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";

const [port, streams, requests, length] = process.argv.slice(2).map(Number);
const body = JSON.stringify({ model: "paced", prompt: Array(128).fill(1000), max_tokens: length, stream: true });
const agent = new Agent();
let [sent, tokens] = [0, 0];

function stream() {
  return new Promise((resolve, reject) => {
    const options = { host: "127.0.0.1", port, path: "/v1/completions", method: "POST", agent };
    const outgoing = request(options, (response) => {
      // The usage record and [DONE] are no tokens.
      let lineEnds = -4;
      response.on("data", (bytes) => {
        for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) lineEnds++;
      });
      response.on("end", () => resolve(lineEnds / 2)).on("error", reject);
    });
    outgoing.on("error", reject).end(body);
  });
}

async function fillSlot() {
  while (sent++ < requests) {
    const count = await stream();
    tokens += count;
  }
}

const slots = [];
while (slots.push(fillSlot()) < streams) await nextTurn();
await Promise.all(slots);
console.log(JSON.stringify({ tokens, reportedAt: Date.now() }));
