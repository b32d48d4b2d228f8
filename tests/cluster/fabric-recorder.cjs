// Stands in for KVBench and for torchrun: saves how it was started, meets the other ranks, and prints their figures.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { connect, createServer } = require("node:net");
const { hostname } = require("node:os");
const { setTimeout: sleep } = require("node:timers/promises");

const argv = process.argv.slice(2);
const { env } = process;
const speed = Number(env.FABRIC_SPEED);
const flagValue = (flag) =>
  argv.find((word) => word.startsWith(`${flag}=`))?.split("=")[1] ?? argv[argv.indexOf(flag) + 1];

async function etcd(call, fields) {
  const encoded = Object.entries(fields).map(([name, value]) => [name, Buffer.from(value).toString("base64")]);
  const body = JSON.stringify(Object.fromEntries(encoded));
  return (await fetch(`${flagValue("--etcd_endpoints")}/v3/kv/${call}`, { method: "POST", body })).json();
}

async function kvbench() {
  const prefix = `${env.NIXL_ETCD_NAMESPACE}/`;
  const { header } = await etcd("put", { key: prefix + hostname(), value: "here" });
  let arrived = [];
  while (arrived.length < 2) {
    await sleep(50);
    arrived = (await etcd("range", { key: prefix, range_end: `${prefix}~` })).kvs;
  }
  if (arrived.some((each) => Number(each.create_revision) < Number(header.revision))) return;
  if (env.FABRIC_FAULT === "silent") return;
  console.log("Block Size (B)      Batch Size     B/W (GB/Sec)   Avg Lat. (us)");
  console.log(`4096                16             ${speed}       ${100 / speed}`);
  if (env.FABRIC_FAULT === "corrupt") console.error("Consistency check failed for iov 0:1");
}

async function torchrun() {
  const [host, port] = flagValue("--rdzv_endpoint").split(":");
  const isHead = env.PET_RDZV_CONF === "is_host=1";
  const dial = () =>
    new Promise((resolve) => {
      const socket = connect(Number(port), host, () => socket.end(() => resolve(true))).on("error", () =>
        resolve(false),
      );
    });
  if (isHead) await new Promise((resolve) => createServer(resolve).listen(Number(port), host));
  else while (!(await dial())) await sleep(50);
  const rdma = isHead ? 50 : speed;
  console.log(`[tuning] Best combine: SMs 24, 10.00 + 900.00 us, ${rdma} GB/s (RDMA), ${3 * rdma} GB/s (NVL)`);
}

const model = existsSync(flagValue("--model")) ? readFileSync(flagValue("--model"), "utf8") : undefined;
const record = { host: hostname(), argv, env, model, hasData: existsSync("/kv-data") };
writeFileSync(`/cloudai_run_results/${hostname()}.record`, JSON.stringify(record));
void (argv.includes("profile") ? kvbench() : torchrun()).then(() => process.exit(0));
