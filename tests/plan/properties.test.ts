import fc from "fast-check";
import { expect, it } from "vitest";
import { stepsOf } from "../../harness/model/plan.ts";
import { partsOf, refsIn } from "../../harness/model/text.ts";
import { planCase, rehearse } from "../../harness/plan/index.ts";
import { previewPlan } from "../../harness/plan/preview.ts";
import { attempt, flag } from "./planned.ts";

const PAIRS = [
  ["sglang", "dynamo"],
  ["sglang", "sglang-router"],
  ["trtllm", "dynamo"],
  ["trtllm", "trtllm_serve"],
  ["vllm", "dynamo"],
  ["vllm", "vllm-router"],
  ["mocker", "dynamo"],
  ["simulator", "simulator"],
  ["simulator", "sglang-router"],
];

const role = fc.record({
  workers: fc.integer({ min: 1, max: 5 }),
  gpus: fc.constantFrom(1, 1, 2, 2, 3, 4, 6, 8, 16),
  spareNodes: fc.constantFrom(0, 0, 0, 1),
  dataParallel: fc.boolean(),
  kvEvents: fc.boolean(),
  // Among them the numbers that other listeners would get.
  ownPort: fc.option(fc.constantFrom(30001, 7500, 8000, 2379, 6100), { freq: 2 }),
});

const configs = fc
  .record({
    pair: fc.constantFrom(...PAIRS),
    gpusPerNode: fc.constantFrom(4, 8),
    roles: fc.oneof({ weight: 3, arbitrary: fc.record({ prefill: role, decode: role }) }, fc.record({ agg: role })),
    flags: fc.array(fc.boolean(), { minLength: 9, maxLength: 9 }),
  })
  .map(({ pair: [engine, frontend], gpusPerNode, roles, flags }) => {
    const [spread, several, infra, client, apart, perGpu, colocate, shared, power] = flags;
    const roleKeys = (name, { workers, gpus, spareNodes, dataParallel, kvEvents, ownPort }) => ({
      nodes:
        name === "decode" && shared
          ? "colocate"
          : spareNodes + Math.ceil(workers * (spread ? Math.ceil(gpus / gpusPerNode) : gpus / gpusPerNode)),
      workers,
      gpus,
      ...(/sglang|vllm/.test(engine) && { kv_events: kvEvents }),
      args: {
        ...(dataParallel && /sglang|vllm/.test(engine) && { "data-parallel-size": gpus }),
        ...(ownPort &&
          engine === "sglang" && { [name === "prefill" ? "disaggregation-bootstrap-port" : "port"]: ownPort }),
      },
    });
    return {
      engine: {
        type: engine,
        ...(engine === "vllm" && {
          dp_launch_mode: perGpu && frontend === "dynamo" ? "per_gpu" : "per_node",
          allow_prefill_decode_colocation: colocate,
          allow_prefill_decode_colocation_across_nodes: colocate,
        }),
      },
      resources: { gpus_per_node: gpusPerNode, spread_workers: spread },
      roles: Object.fromEntries(Object.entries(roles).map(([name, each]) => [name, roleKeys(name, each)])),
      frontend: { type: frontend, enable_multiple_frontends: several && frontend !== "trtllm_serve" },
      services: infra ? ["etcd", "nats"].map((type) => ({ name: type, type, placement: { node: "dedicated" } })) : [],
      observability: { tachometer: { enabled: power } },
      benchmark: {
        type: "sa-bench",
        isl: 8,
        osl: 8,
        concurrencies: [1],
        placement: { node: client ? "dedicated" : "head" },
        colocate_with_frontend: !apart,
      },
    };
  });

const RUNS = 250;
let sampled = null;

/** Made once, inside a test, since loading needs a test's clean-up. */
function samples() {
  sampled ??= fc.sample(configs, { seed: 20_260_101, numRuns: RUNS }).flatMap((keys) => {
    const { plan, testCase } = attempt(keys);
    return plan ? [{ keys, plan, testCase, preview: previewPlan(plan), about: JSON.stringify(keys) }] : [];
  });
  expect(sampled.length).toBeGreaterThan(RUNS / 3);
  return sampled;
}

const isWorker = ({ role }) => ["prefill", "decode", "agg"].includes(role);

/** The GPUs that a process can really reach, by what it is told. */
function seatsOf(step, gpusPerNode) {
  const told = step.env.CUDA_VISIBLE_DEVICES ?? flag(step, "--device-ids");
  const all = told?.split(",") ?? Array.from({ length: gpusPerNode }, (_, gpu) => gpu);
  const onLast =
    step.prelude
      ?.join()
      .match(/CUDA_VISIBLE_DEVICES=([\d,]+);/)?.[1]
      .split(",") ?? all;
  return step.nodes.flatMap((node, index) =>
    (index === step.nodes.length - 1 ? onLast : all).map((gpu) => `${node}:${gpu}`),
  );
}

it("gives each worker its GPUs, and no GPU to two", () => {
  for (const { keys, preview, about } of samples().filter(({ keys }) => keys.engine.type !== "simulator")) {
    const seats = preview.steps.filter(isWorker).flatMap((step) => seatsOf(step, keys.resources.gpus_per_node));
    const wanted = Object.values(keys.roles).reduce((sum, { workers, gpus }) => sum + workers * gpus, 0);
    expect([seats.length, new Set(seats).size], about).toEqual([wanted, wanted]);
    expect(
      preview.steps.flatMap(({ nodes }) => nodes).every((node) => Number(node.slice(4)) <= preview.nodes),
      about,
    ).toBe(true);
  }
});

it("gives no port of a node to two listeners, and one number to each name", () => {
  for (const { plan, about } of samples()) {
    const ports = new Map();
    for (const port of refsIn(plan).filter(({ ref }) => ref === "port")) {
      if (ports.has(port.name) && ports.get(port.name) !== port) expect(port, about).toEqual(ports.get(port.name));
      ports.set(port.name, port);
    }
    const cells = [...ports.values()].flatMap(({ node, preferred, span = 1 }) =>
      Array.from({ length: span }, (_, offset) => `${node}:${preferred + offset}`),
    );
    expect(new Set(cells).size, about).toBe(cells.length);
  }
});

/** The `address:port` pairs that a process opens, read from its own arguments as the program would read them. */
function listeners(step, files) {
  const address = `10.0.0.${Number(step.nodes[0].slice(4))}`;
  const leads = (flag(step, "--node-rank") ?? "0") === "0";
  const configured = { nginx: files["nginx.conf"]?.match(/listen (\d+)/)[1], frontend: files["ser.yaml"]?.port };
  const ports = [
    ...["--port", "--http-port", "--prometheus-port", "--disaggregation-bootstrap-port", "-p"].map((name) =>
      flag(step, name),
    ),
    ...["--listen-client-urls", "--address", "-web.listen-address"].map((name) => flag(step, name)?.split(":").at(-1)),
    step.argv.join(" ").match(/--web.listen-address=:(\d+)/)?.[1],
    leads && flag(step, "--dist-init-addr")?.split(":")[1],
    step.env.DYN_SYSTEM_PORT,
    step.env.VLLM_NIXL_SIDE_CHANNEL_PORT,
    configured[step.role],
    step.argv.includes("sglang_router.launch_router") && !flag(step, "--prometheus-port") && 29000,
  ].filter(Boolean);
  const addresses = step.role.endsWith("_exporter")
    ? step.nodes.map((node) => `10.0.0.${Number(node.slice(4))}`)
    : [address];
  return addresses.flatMap((each) => ports.map((port) => `${each}:${port}`));
}

it("tells every process and probe a port on which its peer really listens", () => {
  for (const { preview, about } of samples()) {
    const { steps, files, probes } = preview;
    const told = JSON.stringify([steps.map(({ argv, env }) => [argv, env]), files, probes]).match(/10\.0\.0\.\d+:\d+/g);
    const bootstraps = steps.flatMap(({ argv }) => [
      ...argv.join(" ").matchAll(/--prefill \w+:\/\/([\d.]+):\d+ (\d+)/g),
    ]);
    const clients = steps
      .filter(({ role }) => role === "benchmark")
      .map((step) => `${flag(step, "--host")}:${flag(step, "--port")}`);
    const dialled = [...told, ...bootstraps.map(([, host, port]) => `${host}:${port}`), ...clients];
    const served = new Set(steps.filter(({ role }) => role !== "benchmark").flatMap((step) => listeners(step, files)));
    expect(
      dialled.filter((address) => !served.has(address)),
      about,
    ).toEqual([]);
  }
});

it("pairs each port with the address of its own node, so that it also holds where ports move", () => {
  const pairsIn = (value) => {
    if (typeof value !== "object" || value === null) return [];
    const parts = Array.isArray(value) ? partsOf(value) : [];
    const here = parts.flatMap((part, at) =>
      part?.ref === "port" && parts[at - 1] === ":" ? [[parts[at - 2], part]] : [],
    );
    return [...here, ...Object.values(value).flatMap(pairsIn)];
  };
  for (const { plan, about } of samples()) {
    const pairs = pairsIn(plan).filter(([host, port]) => host && !port.name.endsWith("exporter"));
    expect(pairs.length, about).toBeGreaterThan(0);
    expect(
      pairs.filter(([host, port]) => host.node !== port.node),
      about,
    ).toEqual([]);
  }
});

it("names each step once, and gives each server its own log", () => {
  for (const { preview, about } of samples()) {
    const names = preview.steps.map(({ name }) => name);
    const logs = preview.steps.filter((step) => isWorker(step) || step.role === "frontend").map(({ log }) => log);
    expect([new Set(names).size, new Set(logs).size], about).toEqual([names.length, logs.length]);
  }
});

it("rehearses on the same nodes, with a process for each worker and no container", () => {
  for (const { testCase, plan, about } of samples()) {
    const rehearsal = planCase(rehearse(testCase), { supportsSegment: true });
    expect(rehearsal.errors, about).toEqual([]);
    const leaders = (each) =>
      stepsOf(each)
        .filter((step) => isWorker(step) && !/rank/.test(step.name))
        .map(({ name, nodes }) => `${name} ${nodes[0]}`);
    expect(leaders(rehearsal.plan), about).toEqual(leaders(plan));
    expect(
      rehearsal.plan.allocation.map(({ nodes }) => nodes),
      about,
    ).toEqual(plan.allocation.map(({ nodes }) => nodes));
    expect(
      stepsOf(rehearsal.plan).filter((step) => step.container || /rank|etcd|nats|exporter/.test(step.name)),
      about,
    ).toEqual([]);
    expect([rehearsal.plan.prerequisites, rehearsal.plan.allocation[0].directives["gpus-per-node"]], about).toEqual([
      [],
      undefined,
    ]);
  }
});
