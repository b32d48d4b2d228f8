// A completions server with known timing: one token a write, each at its own deadline.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { median } from "../../../dist/gates/summary.js";

const { streams, ttftMs, tpotMs, trials, together } = JSON.parse(process.argv[2]);
const WORDS = [" the", " server", " writes", " one", " token", " at", " a", " time", ",", " évidemment", ".\n"];

/** Streams, by the millisecond in which their next token is due. */
const due = new Map();
const waiting = [];
const ended = [];
let [requests, handledUpTo] = [0, Math.floor(performance.now())];

const server = createServer(async (request, response) => {
  if (request.method !== "POST") return void response.writeHead(404).end();
  const arrivedAt = performance.now();
  const number = ++requests;
  const { model, max_tokens: length } = JSON.parse(await text(request));
  const id = `cmpl-${String(number).padStart(32, "0")}`;
  const head = `data: {"id":"${id}","object":"text_completion","created":1767225600,"model":${JSON.stringify(model)}`;
  const stream = { response, head, length, arrivedAt, firstDueAt: arrivedAt + ttftMs, sent: 0 };
  response.writeHead(200, { "content-type": "text/event-stream" });
  // A client's untimed trial request is not worth waiting for.
  if (number <= trials) return void response.end(chunkOf(stream) + endOf(stream));
  if (!together) schedule(stream);
  else if (waiting.push(stream) === streams) startTogether();
});
server.keepAliveTimeout = 0;
server.listen({ host: "127.0.0.1", port: 0, backlog: 65535 }, () => process.send(server.address().port));
process.on("message", () => process.send(account()));
process.on("disconnect", () => process.exit());

setInterval(() => {
  for (const until = performance.now(); handledUpTo + 1 <= until; due.delete(handledUpTo)) {
    for (const stream of due.get(++handledUpTo) ?? []) writeToken(stream);
  }
}, 1);

/** Every client then has all of its streams open throughout, and gets the same even flow of tokens. */
function startTogether() {
  const start = performance.now() + ttftMs;
  for (const [index, stream] of waiting.entries()) {
    stream.firstDueAt = start + (tpotMs * index) / streams;
    schedule(stream);
  }
}

function schedule(stream) {
  const at = Math.max(handledUpTo + 1, Math.round(stream.firstDueAt + stream.sent * tpotMs));
  if (due.has(at)) due.get(at).push(stream);
  else due.set(at, [stream]);
}

function writeToken(stream) {
  const { response } = stream;
  stream.lastAt = performance.now();
  stream.firstAt ??= stream.lastAt;
  // Left alone, Node holds a write until the end of the tick, and joins it to the next.
  response.cork();
  response.write(chunkOf(stream));
  response.uncork();
  if (++stream.sent < stream.length) return schedule(stream);
  response.end(endOf(stream));
  ended.push({ ...stream, response: undefined });
}

function chunkOf({ head, sent, length }) {
  const choice = `"index":0,"text":${JSON.stringify(WORDS[sent % WORDS.length])},"logprobs":null`;
  return `${head},"choices":[{${choice},"finish_reason":${sent === length - 1 ? '"length"' : null}}],"usage":null}\n\n`;
}

function endOf({ head, length }) {
  const usage = JSON.stringify({ prompt_tokens: 128, completion_tokens: length, total_tokens: 128 + length });
  return `${head},"choices":[],"usage":${usage}}\n\ndata: [DONE]\n\n`;
}

/** What it really did, which on a busy machine is not quite what it was told to. */
function account() {
  const tokens = ended.reduce((sum, { sent }) => sum + sent, 0);
  const earliest = (event) => ended.reduce((first, stream) => Math.min(first, stream[event]), Infinity);
  return {
    tokens,
    firstTokenAt: performance.timeOrigin + earliest("firstAt"),
    throughput: (1000 * tokens) / (ended.at(-1)?.lastAt - earliest("arrivedAt")),
    ttftMs: median(ended.map(({ arrivedAt, firstAt }) => firstAt - arrivedAt)),
    tpotMs: median(ended.map(({ firstAt, lastAt, sent }) => (lastAt - firstAt) / (sent - 1))),
  };
}
