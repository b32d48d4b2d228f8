// The built-in load client beside aiperf and bare node:http: what a streamed token costs it, and how true its figures are.
import { figure, row, sideBySide } from "../measure.mjs";
import { aiperf, bare, builtIn, requireAiperf } from "./client/contenders.mjs";

/** The same number of tokens, at 12,800 and 20,480 a second, which one core of the server can write on time. */
const COST_LOADS = [
  { streams: 256, length: 512, tpotMs: 20 },
  { streams: 4096, length: 32, tpotMs: 200 },
];
/** Short answers, in which a millisecond shows. */
const KNOWN_LOAD = { streams: 16, requests: 96, length: 64, ttftMs: 250, tpotMs: 10 };
/** Fewer and longer ones, since on two cores aiperf adds tens of milliseconds of its own to each request. */
const SHARED_LOAD = { streams: 4, requests: 8, length: 512, ttftMs: 600, tpotMs: 10 };

export async function measure() {
  requireAiperf();
  const rows = [];
  for (const load of COST_LOADS) rows.push(...(await costRows(load)));
  return [...rows, ...(await accuracyRows())];
}

async function costRows({ streams, length, tpotMs }) {
  const load = { streams, requests: streams, length, ttftMs: 100, tpotMs, together: true };
  // From the first token to the written result: no client is charged for starting, connecting or shutting down.
  const costTo = (client) => async () => {
    const { tokens, cpuSecondsAt, reportedAt, truth } = await client(load);
    const uncounted = cpuSecondsAt(truth.firstTokenAt);
    return { tokensPerCpuSecond: tokens / (cpuSecondsAt(reportedAt) - uncounted), startUpCpuSeconds: uncounted };
  };
  const costs = await sideBySide({ "built-in": costTo(builtIn), aiperf: costTo(aiperf), "node:http": costTo(bare) });
  const ours = costs["built-in"].tokensPerCpuSecond;
  return Object.entries({ aiperf: 5, "node:http": 0.75 }).map(([peer, atLeast]) => {
    const theirs = costs[peer].tokensPerCpuSecond;
    const what = `Tokens per CPU-second at ${figure(streams)} streams, over ${peer}'s`;
    return row(what, ours / theirs, { unit: "times", atLeast, from: `${figure(ours)} and ${figure(theirs)}` });
  });
}

async function accuracyRows() {
  const figuresOf = (client, load) => async () => {
    const { throughput, ttftMs, tpotMs, truth } = await client(load);
    return { throughput, ttftMs, tpotMs, serversThroughput: truth.throughput };
  };
  const {
    "built-in, short": short,
    "built-in, long": long,
    aiperf: theirs,
  } = await sideBySide({
    "built-in, short": figuresOf(builtIn, KNOWN_LOAD),
    "built-in, long": figuresOf(builtIn, SHARED_LOAD),
    aiperf: figuresOf(aiperf, SHARED_LOAD),
  });
  // The latencies are those that the server is told to keep. Throughput also depends on when requests reach it.
  const known = { ...KNOWN_LOAD, throughput: short.serversThroughput };
  return [...errorRows("the known value", short, known), ...errorRows("aiperf's", long, theirs)];
}

function errorRows(name, ours, other) {
  const twoPercentOrOneMs = (key) => Math.max(2, Math.floor(1000 / other[key]) / 10);
  return [
    ["Throughput", "throughput", "tokens/s", 1],
    ["Median TTFT", "ttftMs", "ms", twoPercentOrOneMs("ttftMs")],
    ["Median TPOT", "tpotMs", "ms", twoPercentOrOneMs("tpotMs")],
  ].map(([what, key, unit, atMost]) => {
    const from = `${ours[key].toFixed(2)} and ${other[key].toFixed(2)} ${unit}`;
    return row(`${what}, off ${name}`, 100 * Math.abs(ours[key] / other[key] - 1), { unit: "%", atMost, from });
  });
}
