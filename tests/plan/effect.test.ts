import { describe, expect, it } from "vitest";
import { imageIdentity } from "../../harness/run/preflight.ts";
import { folderWith, load } from "../dialects/load.ts";
import { config, flag, matching, ONE_EACH, planned, refusals } from "./planned.ts";

const AGG = { agg: { nodes: 1, workers: 1 } };
const single = (type, more = {}) => ({ type, enable_multiple_frontends: false, ...more });
const warned = (keys, options = {}) => load(config(keys), options)[0].warnings.map(({ key }) => key);

describe("a key that the job does not read", () => {
  it.each([
    ["roles.agg.args", { roles: { ...ONE_EACH, agg: { workers: 0, args: { a: 1 } } } }],
    ["roles.agg.kv_events", { engine: "trtllm", roles: { agg: { ...AGG.agg, kv_events: true } } }],
    ["engine.publish_metrics", { engine: { type: "trtllm", publish_metrics: true }, frontend: single("trtllm_serve") }],
    ["engine.numa_memory_bind", { schema: 1, engine: { type: "trtllm", numa_memory_bind: true }, roles: AGG }],
    ["engine.vllm_serve_binary", { engine: { type: "vllm", vllm_serve_binary: "other" } }],
    ["engine.connector", { engine: { type: "vllm", connector: "lmcache" }, roles: AGG, frontend: single("vllm") }],
    [
      "engine.allow_prefill_decode_colocation_across_nodes",
      { engine: { type: "vllm", allow_prefill_decode_colocation_across_nodes: true } },
    ],
    [
      "frontend.ctx_router",
      { engine: "trtllm", roles: AGG, frontend: single("trtllm_serve", { ctx_router: { a: 1 } }) },
    ],
    ["frontend.nginx_container", { roles: AGG, frontend: { type: "sglang", nginx_container: "proxy" } }],
    ["services[0].placement.per", { services: [{ name: "etcd", placement: { per: "worker" } }] }],
    ["telemetry.startup_timeout_seconds", { telemetry: { enabled: true, startup_timeout_seconds: 5 } }],
  ])("%s warns", (key, keys) => {
    expect(warned(keys)).toEqual([key]);
  });

  it("warns that samples are rarer than asked", () => {
    const { warnings } = planned({ telemetry: { enabled: true, collect_interval_ms: 200 } });
    expect(warnings).toEqual(matching(/once a second, not every 0.2 s/));
  });
});

it("binds an aggregated worker's memory when schema 2 asks", () => {
  const { line } = planned({ engine: { type: "trtllm", numa_memory_bind: true }, roles: AGG });
  expect(line("agg_0")).toMatch(/^numactl -m 0,1 /);
});

it("starts a node's workers one by one for `sequential_node_start: true`", () => {
  const { plan } = planned({
    engine: { type: "trtllm", sequential_node_start: true },
    roles: { agg: { nodes: 1, workers: 2 } },
  });
  expect(plan.phases.filter(({ name }) => name.startsWith("workers, turn"))).toHaveLength(2);
});

it("warms up at warmup_req_rate", () => {
  const { step } = planned({ benchmark: { type: "sa-bench", isl: 8, osl: 4, concurrencies: 2, warmup_req_rate: 3 } });
  expect(flag(step("benchmark_warmup_c2"), "--request-rate")).toBe("3");
});

it("warns of a nightly Dynamo unless pip is given an index", () => {
  const keys = { dynamo: { source: { pypi: "1.3.0.dev20260601" } } };
  expect(warned(keys)).toEqual(["dynamo.source.pypi"]);
  expect(warned(keys, { env: { PIP_EXTRA_INDEX_URL: "http://127.0.0.1/simple" } })).toEqual([]);
});

it("mounts no folder that an older checkout of srtctl lacks", () => {
  const mounts = (files) =>
    planned({}, { site: { srtctl_root: folderWith(files) } })
      .step("prefill_0")
      .mounts.join();
  expect(mounts({ "configs/a": "" })).not.toContain("/srtctl-runtime");
  expect(mounts({ "src/srtctl/runtime_scripts/a": "" })).toContain("/srtctl-runtime");
});

it("records the image and the model that `identity` declares", () => {
  const { testCase } = planned({ identity: { container: { image: "engine:1" }, model: { repo: "org/small" } } });
  expect(imageIdentity(testCase)).toMatchObject({ "image.declared": "engine:1", "model.declared": "org/small" });
});

it("refuses what Pyxis would split, and a size that no job has", () => {
  expect(refusals({ model: { path: "/models/a:b", container: "engine" } })).toEqual(matching(/^model.path: .*colon/));
  const roles = { agg: { ...AGG.agg, kv_events: true, args: { "dp-size": 1e9 } } };
  expect(refusals({ roles })).toEqual(matching(/dp-size: .*up to 16384/));
});
