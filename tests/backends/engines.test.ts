import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { config, flag, matching, ONE_EACH, planned, refusals } from "../plan/planned.ts";

const agg = (args, nodes = 1, more = {}) => ({ roles: { agg: { nodes, workers: 1, args, ...more } } });

describe("sglang", () => {
  it("turns options into flags: numbers as spelt, maps as JSON, lists as several values", () => {
    const args = {
      mem_fraction: "FLOAT",
      on: true,
      off: false,
      sizes: [1, 2],
      extra: { a: true, b: "FLOAT", c: null },
    };
    const line = planned(config(agg(args)).replaceAll("FLOAT", "1.0")).line("agg_0");
    expect(line).toContain('--extra {"a": true, "b": 1.0, "c": null} --mem-fraction 1.0 --on --sizes 1 2');
    expect(line).not.toContain("--off");
  });

  it("lets an option replace the generated flag, not repeat it", () => {
    expect(
      planned(agg({ host: "::" }))
        .line("agg_0")
        .match(/--host \S+/g),
    ).toEqual(["--host ::"]);
  });

  it("joins a worker's nodes at its leader", () => {
    const [leader, follower] = planned(agg({}, 2)).role("agg");
    expect(
      [leader, follower].map((step) => ["--dist-init-addr", "--node-rank", "--port"].map((name) => flag(step, name))),
    ).toEqual([
      ["10.0.0.1:8300", "0", "6100"],
      ["10.0.0.1:8300", "1", "0"],
    ]);
    expect(flag(leader, "--dump-config-to")).not.toBe(flag(follower, "--dump-config-to"));
  });

  it("warns that a worker with no frontend does not get its own port", () => {
    const { warnings } = planned({ ...agg({ port: 30000 }), frontend: { type: "sglang" } });
    expect(warnings).toEqual(matching(/args.port: has no effect/));
    expect(planned(agg({ port: 30000 })).warnings).toEqual([]);
  });

  it("warns of a role's served name that another role's replaces", () => {
    const role = (name) => ({ nodes: 1, workers: 1, args: { "served-model-name": name } });
    const warningsWith = (name) => planned({ roles: { prefill: role("a"), decode: role(name) } }).warnings;
    expect(warningsWith("b")).toEqual(matching(/decode.args.served-model-name: has no effect.* a$/));
    expect(warningsWith("a")).toEqual([]);
  });

  it("warns of sizes that cannot fit", () => {
    expect(planned(agg({ "tp-size": 8 })).warnings).toEqual(matching(/need 8 GPUs, but each agg worker has 4/));
  });
});

describe("trtllm", () => {
  it("is one MPI step, which srun_options reach, bound to memory on Grace", () => {
    const plan = planned({
      engine: "trtllm",
      resources: { gpu_type: "gb200" },
      roles: { ...ONE_EACH, decode: { nodes: 2, workers: 1, extra_args: ["--more"] } },
      srun_options: { mem: "0" },
    });
    expect(plan.line("decode_0")).toMatch(
      /^numactl -m 0,1 trtllm-llmapi-launch python3 -m dynamo.trtllm .*--publish-metrics --more$/,
    );
    expect(plan.step("decode_0").srun).toMatchObject({ nodes: "2", ntasks: "8", mpi: "pmix", mem: "0" });
    expect(plan.step("decode_0").env.TRTLLM_EPLB_SHM_NAME).toBe("moe_shared_1000_decode_0");
    expect(plan.sbatch[0]).toMatchObject({ ntasks: "12", "ntasks-per-node": "4" });
  });

  it("writes a file that YAML 1.1 reads back with the same types", () => {
    const args = {
      whole: "WHOLE",
      tiny: "TINY",
      word: "QUOTED",
      line: "a: b\n#c",
      none: null,
      empty: {},
      deep: { 4: [1, { y: 2 }] },
    };
    const text = config({ engine: "trtllm", ...agg(args) })
      .replace("WHOLE", "1.0")
      .replace("TINY", "1.0e-5")
      .replace("QUOTED", '"yes"');
    const { content } = planned(text).plan.files.find(({ name }) => name === "trtllm_config_agg.yaml");
    expect(parse(content, { version: "1.1" })).toEqual({
      ...args,
      whole: 1,
      tiny: 1e-5,
      word: "yes",
      enable_iter_perf_stats: false,
    });
    expect(content).toMatch(/^whole: 1\.0$/m);
    expect(content).toMatch(/^ {2}4: /m);
  });

  it("starts a node's workers in turns", () => {
    const { steps, probes } = planned({
      engine: { type: "trtllm", sequential_node_start: 1 },
      roles: { agg: { nodes: 1, workers: 2 } },
    });
    expect(steps.filter(({ role }) => role === "agg").map(({ phase }) => phase)).toEqual([
      "workers, turn 1",
      "workers, turn 2",
    ]);
    expect(probes.filter(({ phase }) => /turn/.test(phase)).map(({ target }) => target)).toEqual([
      "http://10.0.0.1:7500/health",
    ]);
  });
});

describe("vllm", () => {
  const awaited = ({ probes }) => probes.find(({ counts }) => counts).counts[0].atLeast;

  it("runs data-parallel replicas in a pool on each node", () => {
    const plan = planned({ engine: "vllm", ...agg({ "data-parallel-size": 4, "tensor-parallel-size": 2 }, 2) });
    expect(plan.line("agg_0_rank1")).toContain(
      "--data-parallel-size-local 2 --data-parallel-start-rank 2 --data-parallel-address 10.0.0.1",
    );
    expect(plan.step("agg_0").env).not.toHaveProperty("VLLM_PORT");
    expect(awaited(plan)).toBe(2);
  });

  it("makes followers headless when a replica is wider than a node", () => {
    const plan = planned({ engine: "vllm", ...agg({ "data-parallel-size": 2, "tensor-parallel-size": 8 }, 4) });
    expect(plan.role("agg").map(({ argv }) => argv.includes("--headless"))).toEqual([false, true, true, true]);
    expect(awaited(plan)).toBe(1);
  });

  it("can run a process for each GPU", () => {
    const plan = planned({ engine: { type: "vllm", dp_launch_mode: "per_gpu" }, ...agg({ "data-parallel-size": 4 }) });
    expect(plan.role("agg").map((step) => flag(step, "--device-ids") + flag(step, "--data-parallel-rank"))).toEqual([
      "00",
      "11",
      "22",
      "33",
    ]);
    expect(awaited(plan)).toBe(4);
  });

  it("takes a role's connector over the engine's", () => {
    const connector = (keys) => flag(planned(keys).step("agg_0"), "--kv-transfer-config");
    expect(JSON.parse(connector({ engine: "vllm", ...agg({ connector: "lmcache" }) })).kv_connector).toBe(
      "LMCacheConnectorV1",
    );
    expect(connector({ engine: "vllm", ...agg({ connector: "none" }) })).toBeUndefined();
  });

  it.each([
    [{ "data-parallel-size": 2 }, /need 2 GPUs, but each agg worker has 4/],
    [{ "data-parallel-size": 4, headless: true }, /headless: remove it/],
    [{ "tensor-parallel-size": "many" }, /expected a whole number/],
    [{ connector: "nixel" }, /expected nixl, lmcache, kvbm/],
  ])("refuses %j", (args, message) => {
    expect(refusals({ engine: "vllm", ...agg(args) })).toEqual(matching(message));
  });
});

describe("mocker", () => {
  it("is named, and has a bootstrap port for each of its workers", () => {
    const line = planned({ engine: { type: "mocker", num_workers: 2, enable_prefix_caching: false } }).line(
      "prefill_0",
    );
    expect(line).toMatch(
      /--model-name small .*--bootstrap-ports 7200,7201 .*--num-workers 2 --no-enable-prefix-caching$/,
    );
  });

  it("keeps srtctl's command in schema 1, and is then asked for by its path", () => {
    const plan = planned({ schema: 1, engine: "mocker" });
    expect(plan.line("prefill_0")).not.toContain("--model-name");
    expect(JSON.parse(plan.probes.at(-1).body).model).toBe("/model");
  });
});

describe("simulator", () => {
  it("takes a role's settings over the engine's", () => {
    const line = planned({
      engine: { type: "simulator", decode_ms: 5, prefill_ms: 1 },
      ...agg({ "decode-ms": 7 }),
    }).line("agg_0");
    expect(line).toMatch(/ agg --host 10.0.0.1 --port 6100 --model small --decode-ms 7 --prefill-ms 1$/);
  });

  it("warns of a role's setting that only the other role reads", () => {
    const role = { nodes: 1, workers: 1, args: { decode_ms: 60, "prefill-ms": 5, error_rate: 0 } };
    const { warnings } = planned({
      engine: { type: "simulator", stream_interval: 2 },
      roles: { prefill: role, decode: role },
    });
    expect(warnings).toEqual(matching(/^roles.prefill.args.decode_ms: has no effect/, /^roles.decode.args.prefill-ms/));
  });

  it("refuses settings that it lacks, or that are out of range", () => {
    expect(refusals({ engine: "simulator", ...agg({ decode_mss: 1, error_rate: 2 }) })).toEqual(
      matching(/Did you mean decode_ms\?/, /from 0 to 1/),
    );
  });
});
