import { expect, it } from "vitest";
import { flag, matching, ONE_EACH, planned, refusals } from "../plan/planned.ts";

const single = (type, more = {}) => ({ frontend: { type, enable_multiple_frontends: false, ...more } });
const ONE_AGG = { roles: { agg: { nodes: 1, workers: 1 } } };
const waits = ({ probes }, phase = "health") =>
  probes
    .filter((probe) => probe.phase === phase)
    .map(({ target, counts = [] }) => [target, ...counts.map(({ atLeast }) => atLeast)].join(" "));

it("counts Dynamo's workers, then asks for a completion", () => {
  const plan = planned({ roles: { ...ONE_EACH, decode: { nodes: 1, workers: 2 } } });
  expect(waits(plan)).toEqual(["http://10.0.0.1:8000/health 1 2", "http://10.0.0.1:8000/v1/completions 1"]);
  expect(JSON.parse(plan.probes.at(-1).body)).toMatchObject({ model: "small", max_tokens: 2 });
});

it("puts several frontends behind nginx, and waits for each of them", () => {
  const plan = planned({
    roles: { agg: { nodes: 4, workers: 4 } },
    frontend: { num_additional_frontends: 1, nginx_session_affinity: true, nginx_session_affinity_header: "X-Chat-ID" },
  });
  expect(plan.files["nginx.conf"].match(/(server \d|listen |hash |map )[^;{]*/g)).toEqual([
    "map $http_x_chat_id $affinity ",
    "hash $affinity consistent",
    "server 10.0.0.2:8180",
    "server 10.0.0.3:8180",
    "listen 8000",
  ]);
  expect(waits(plan).map((wait) => wait.slice("http://10.0.0.".length))).toEqual([
    "2:8180/health 4",
    "3:8180/health 4",
    "2:8180/v1/completions 1",
    "3:8180/v1/completions 1",
    "1:8000/v1/completions 1",
  ]);
});

it("passes a frontend's arguments in order and as spelt, and follows its own port", () => {
  const plan = planned(single("dynamo", { args: { z_first: 1, list: ["a", "b"], bare: true, "http-port": 9000 } }));
  expect(plan.line("frontend_0")).toBe("python3 -m dynamo.frontend --http-port 9000 --z_first 1 --list a b --bare");
  expect(plan.role("benchmark")[0].env.SRT_FRONTEND_PORT).toBe("9000");
});

it("tells the SGLang router the bootstrap port that each worker really has", () => {
  const prefill = { nodes: 1, workers: 2, args: { "disaggregation-bootstrap-port": 30001 } };
  const plan = planned({ ...single("sglang-router"), roles: { ...ONE_EACH, prefill } });
  expect(plan.role("prefill").map((step) => flag(step, "--disaggregation-bootstrap-port"))).toEqual(["30001", "30002"]);
  expect(plan.line("frontend_0")).toContain(
    "--prefill http://10.0.0.1:6100 30001 --prefill http://10.0.0.1:6132 30002 --decode http://10.0.0.2:6100",
  );
  expect(plan.warnings).toEqual(matching(/port 30001 is wanted twice/));
  expect(waits(plan)[0]).toBe("http://10.0.0.1:8000/workers 2 1");
});

it("routes to gRPC workers, and asks them for a chat", () => {
  const plan = planned({
    ...single("sglang-router"),
    roles: { agg: { nodes: 1, workers: 1, args: { "grpc-mode": true } } },
  });
  expect(flag(plan.step("frontend_0"), "--worker-urls")).toBe("grpc://10.0.0.1:6100");
  expect(plan.probes.at(-1).target).toMatch(/chat\/completions$/);
});

it("gives the vLLM router NIXL ports, and counts each replica", () => {
  const role = { nodes: 1, workers: 1, args: { "data-parallel-size": 4 } };
  const plan = planned({ engine: "vllm", ...single("vllm-router"), roles: { prefill: role, decode: role } });
  const nixl = plan.step("prefill_0").env.VLLM_NIXL_SIDE_CHANNEL_PORT;
  expect(plan.line("frontend_0")).toContain(`--vllm-pd-disaggregation --prefill http://10.0.0.1:6100 ${nixl} `);
  expect(flag(plan.step("frontend_0"), "--intra-node-data-parallel-size")).toBe("4");
  expect(plan.line("decode_0")).toMatch(/^vllm serve \/model .*--port 6100 --kv-transfer-config/);
  expect(waits(plan).slice(0, 3)).toEqual([
    "http://10.0.0.1:8000/workers 4 4",
    "http://10.0.0.1:6100/health",
    "http://10.0.0.2:6100/health",
  ]);
});

it("starts trtllm-serve once its workers are up", () => {
  const plan = planned({ engine: "trtllm", ...single("trtllm_serve", { ctx_router: { type: "kv_cache_aware" } }) });
  expect(waits(plan, "worker health")).toEqual(["http://10.0.0.1:6100/health", "http://10.0.0.2:6100/health"]);
  expect(plan.files["ser.yaml"]).toEqual({
    context_servers: { num_instances: 1, urls: ["10.0.0.1:6100"], router: { type: "kv_cache_aware" } },
    generation_servers: { num_instances: 1, urls: ["10.0.0.2:6100"] },
    hostname: "0.0.0.0",
    port: 8000,
  });
});

it.each([
  ["sglang", "sglang"],
  ["vllm", "vllm"],
  ["trtllm", "trtllm_serve"],
])("lets one %s worker take the public port", (engine, type) => {
  const plan = planned({ engine, ...single(type), ...ONE_AGG });
  expect([flag(plan.step("agg_0"), "--port"), plan.role("frontend"), plan.role("etcd")]).toEqual(["8000", [], []]);
  expect(refusals({ engine, ...single(type), roles: { agg: { nodes: 1, workers: 2 } } })).toEqual(
    matching(/exactly one worker/),
  );
});

it.each([
  [{ engine: "trtllm", ...single("sglang-router") }, /cannot front the trtllm engine: use dynamo or trtllm-serve/],
  [{ engine: "vllm", ...single("vllm") }, /serves one aggregated worker/],
  [{ engine: "trtllm", frontend: { type: "trtllm_serve" } }, /enable_multiple_frontends: .*set it to false/],
])("refuses %j", (keys, message) => {
  expect(refusals(keys)).toEqual(matching(message));
});
