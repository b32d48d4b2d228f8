import { describe, expect, it } from "vitest";
import { isProfiled, isSimulated, rehearse } from "../../harness/plan/index.ts";
import { splitWords } from "../../harness/support/split-words.ts";
import { attempt, flag, matching, ONE_EACH, planned, refusals } from "./planned.ts";

const SITE = { site: { srtctl_root: "/opt/srtctl" } };
const withEnv = (env) => ({ roles: { ...ONE_EACH, decode: { nodes: 1, workers: 1, env } } });

describe("a job with no engine", () => {
  const text = "resources: {gpu_type: h100}\nbackend: {type: none}\nbenchmark: {type: custom, command: my-bench}\n";

  it("takes one node, and starts no server and no container", () => {
    const { nodes, steps, probes, testCase } = planned(text);
    expect([nodes, probes]).toEqual([1, []]);
    expect(steps.map(({ role, image }) => [role, image])).toEqual([
      ["benchmark", undefined],
      ["identity", undefined],
    ]);
    expect([rehearse(testCase), isSimulated(testCase), isProfiled(testCase)]).toEqual([undefined, false, false]);
  });
});

describe("variables", () => {
  it("of the job beat a role's, and workers get their node filled in", () => {
    const plan = planned({ ...withEnv({ A: "role", B: "/tmp/{node}-{node_id}-{other}" }), environment: { A: "job" } });
    expect(plan.step("decode_0").env).toMatchObject({ A: "job", B: "/tmp/node02-1-{other}" });
  });

  it("keep JSON whole, and undouble the braces that srtctl needed", () => {
    const plan = planned(withEnv({ PLAIN: '{"a": {"b": 1}}', DOUBLED: '{{"at": "{node}"}}' }));
    expect(plan.step("decode_0").env).toMatchObject({ PLAIN: '{"a": {"b": 1}}', DOUBLED: '{"at": "node02"}' });
    expect(plan.warnings).toEqual(matching(/DOUBLED: workers get doubled braces/));
  });

  it("that are secret are shown by name only", () => {
    const plan = planned({ environment: { HF_TOKEN: "hf_not_a_real_one" } });
    expect(plan.step("prefill_0").env.HF_TOKEN).toMatch(/^\$\w+$/);
    expect(JSON.stringify(plan.plan)).not.toContain("hf_not_a_real_one");
  });

  it("carry OpenTelemetry to workers and Dynamo frontends", () => {
    const plan = planned({ observability: { enable_otel: true, otel_endpoint: "http://collector:4317" } });
    expect(["decode_0", "frontend_0"].map((name) => plan.step(name).env.OTEL_SERVICE_NAME)).toEqual([
      "dynamo-decode",
      "dynamo-frontend",
    ]);
  });
});

describe("discovery", () => {
  const started = (keys) => planned(keys).steps.flatMap(({ role }) => (/etcd|nats/.test(role) ? role : []));

  it("starts only what is used", () => {
    expect(started({})).toEqual(["etcd"]);
    expect(started({ dynamo: { request_plane: "nats" } })).toEqual(["nats", "etcd"]);
    expect(started({ frontend: { type: "sglang-router" } })).toEqual([]);
    expect(planned().step("prefill_0").env).not.toHaveProperty("NATS_SERVER");
  });

  it("uses an external etcd", () => {
    const plan = planned({ services: [{ name: "etcd", type: "etcd", external: "http://etcd.example:2379" }] });
    expect([plan.step("etcd"), plan.step("frontend_0").env.ETCD_ENDPOINTS]).toEqual([
      undefined,
      "http://etcd.example:2379",
    ]);
  });

  it("looks in srtctl's configs first", () => {
    expect(planned({}, SITE).step("etcd").prelude[0]).toMatch(/^PATH=\/configs:/);
  });
});

describe("mounts", () => {
  it("may name a folder twice, and have placeholders", () => {
    const plan = planned({ extra_mount: ["/data:/a", "/data:/b:ro"], container_mounts: { "/tmp/{run_name}": "/run" } });
    expect(plan.step("prefill_0").mounts).toEqual(
      expect.arrayContaining(["/data:/a", "/data:/b:ro", "/tmp/job_1000:/run", "/models/small:/model"]),
    );
  });

  it("that Pyxis would split are refused", () => {
    expect(refusals({ extra_mount: ["/a,b:/c"] })).toEqual(matching(/Pyxis cannot mount/));
  });

  it("give way to host paths where there is no container", () => {
    const plan = planned({
      model: { path: "/models/small", container: "none" },
      srun_options: { "container-writable": "", mem: "0" },
    });
    expect(flag(plan.step("prefill_0"), "--model-path")).toBe("/models/small");
    expect(plan.step("prefill_0").srun).toEqual({ nodes: "1", ntasks: "1", mem: "0" });
  });
});

describe("the model", () => {
  it("is staged on every worker node, and every engine reads the copy", () => {
    const plan = planned({ model: { path: "/models/small", container: "engine", stage_dir: "/raid/models" } });
    expect(plan.role("stage_model").map(({ nodes }) => nodes[0])).toEqual(["node01", "node02"]);
    expect(flag(plan.step("decode_0"), "--model-path")).toBe("/raid/models/small");
  });

  it("is downloaded once, with all of the hub's variables", () => {
    const plan = planned({
      model: { path: "hf:org/small", container: "engine" },
      ...withEnv({ HF_HOME: "/hf", HF_HUB_OFFLINE: "1" }),
    });
    expect(plan.step("download").env).toEqual({ HF_HOME: "/hf", HF_HUB_OFFLINE: "1" });
    expect(plan.plan.prerequisites).toEqual([]);
  });

  it("and the image must exist before submission", () => {
    expect(planned().plan.prerequisites.map(({ path, key }) => `${key} ${path}`)).toEqual([
      "model.path /models/small",
      "model.container /images/engine.sqsh",
    ]);
  });
});

it("needs a client's image file before submission", () => {
  const { plan } = planned({
    benchmark: { type: "custom", command: "true", container_image: "/images/client.sqsh" },
    accuracy: [{ type: "mmlu", container_image: "org/evals:1" }],
  });
  expect(plan.prerequisites.slice(2)).toEqual([
    { kind: "file", path: "/images/client.sqsh", key: "benchmark.container_image" },
  ]);
});

describe("installing Dynamo", () => {
  const install = (dynamo) =>
    planned({ dynamo }, SITE)
      .step("frontend_0")
      .prelude.at(-1)
      .replace(/.*install-dynamo.sh /, "");

  it("takes each kind of source", () => {
    expect(install({ source: { pypi: "1.4.2" } })).toBe("release 1.4.2");
    expect(install({ source: { wheel: "1.5.0.dev1" } })).toBe("wheel 1.5.0.dev1 /srtctl/wheelhouse/dynamo");
    expect(install({ source: { wheel: "/wheels" } })).toBe("folder /wheels");
    expect(install({ source: { rev: "0123abc", git: "/src/dynamo" } })).toMatch(
      /^source \/src\/dynamo 0123abc \/configs\/dynamo-wheels\/0123abc-/,
    );
    expect(install({ top_of_tree: true })).toMatch(/ HEAD ''$/);
  });

  it("comes after the setup script and before the fingerprint, as root", () => {
    const { prelude, srun } = planned({ dynamo: {}, setup_script: "fix.sh" }, SITE).step("prefill_0");
    expect(prelude).toEqual(matching(/\/configs\/patches\/fix.sh/, /install-dynamo/, /fingerprint/));
    expect(srun.export).toBe("ALL,ENROOT_REMAP_ROOT=yes");
  });

  it("never touches the user's own Python", () => {
    const plan = planned({ model: { path: "/models/small", container: "none" }, dynamo: {} });
    expect(JSON.stringify(plan.steps)).not.toContain("install-dynamo");
    expect(plan.warnings).toEqual(matching(/Dynamo is not installed/));
  });
});

describe("profiling", () => {
  const steps = { prefill: { start_step: 2, stop_step: 5 }, decode: { start_step: 3, stop_step: 9 } };

  it("wraps each worker and triggers each leader", () => {
    const plan = planned({ profiling: { type: "nsys", ...steps } });
    expect(plan.step("decode_0").wrapper.join(" ")).toMatch(
      /^nsys profile .* -o \/logs\/profiles\/decode\/node02_decode_w0/,
    );
    expect(JSON.stringify(plan.steps)).toContain("http://10.0.0.2:7501/engine/start_profile");
    expect([isProfiled(plan.testCase), isProfiled(rehearse(plan.testCase))]).toEqual([true, false]);
  });

  it("points torch at a folder that the container has", () => {
    expect(planned({ profiling: { type: "torch", ...steps } }).step("prefill_0").env.SGLANG_TORCH_PROFILER_DIR).toBe(
      "/logs/profiles/prefill",
    );
  });

  it.each([
    [{ profiling: { type: "nsys", prefill: steps.prefill } }, /profiling.decode: is required/],
    [
      { profiling: { type: "nsys", ...steps, decode: { start_step: 9, stop_step: 3 } } },
      /expected more than start_step/,
    ],
    [{ profiling: { type: "nsys-time", delay_secs: 5 } }, /duration_secs: is required/],
    [{ engine: "trtllm", profiling: { type: "torch", ...steps } }, /cannot be profiled with torch/],
  ])("is refused: %j", (keys, message) => {
    expect(refusals(keys)).toEqual(matching(message));
  });
});

describe("identity", () => {
  const identity = { frameworks: { dynamo: "1.4.2" }, model: { revision: "0123abcd" } };

  it("is checked before the frontend starts, unless --image replaces the build", () => {
    const names = planned({ identity }).steps.map(({ name }) => name);
    expect(names.indexOf("identity")).toBe(names.indexOf("frontend_0") - 1);
    expect(planned({ identity }, { images: ["/images/tonight.sqsh"] }).step("identity")).toBeUndefined();
  });

  it("is held against the model's path before submission", () => {
    const model = { path: `/hub/models--org--small/snapshots/${"f".repeat(40)}`, container: "engine" };
    expect(refusals({ model, identity: { model: { repo: "org/large", revision: "0123abcd" } } })).toEqual(
      matching(/repo: is org\/large, but model.path is org\/small/, /revision: is 0123abcd/),
    );
  });

  it("asks for a registry image's digest only", () => {
    expect(planned({ model: { path: "/m", container: "org/engine:1" } }).step("image_digest")).toBeDefined();
    expect(planned().step("image_digest")).toBeUndefined();
  });
});

describe("services", () => {
  it("start where and when they are asked to, with placeholders filled in", () => {
    const watcher = {
      name: "watch",
      command: ["watch", "{worker_gpus}", "{head_ip}"],
      start: "before_workers",
      placement: { node: "prefill", per: "worker" },
    };
    const plan = planned({ roles: { ...ONE_EACH, prefill: { nodes: 1, workers: 2 } }, services: [watcher] });
    expect(plan.role("service").map(({ argv }) => argv.join(" "))).toEqual([
      "watch 0,1 10.0.0.1",
      "watch 2,3 10.0.0.1",
    ]);
    expect(plan.steps.map(({ role }) => role).join(" ")).toMatch(/^etcd service service prefill/);
  });

  it("keep their ports: ours move, and two of theirs clash", () => {
    const on = (name, port) => ({ name, command: ["serve"], readiness: { port } });
    expect(flag(planned({ services: [on("a", 8000)] }).step("frontend_0"), "--http-port")).toBe("8001");
    expect(refusals({ services: [on("a", 9000), on("b", 9000)] })).toEqual(
      matching(/port 9000 is also used by service a/),
    );
  });

  it("include a Mooncake master, which workers must use", () => {
    const services = [{ name: "mooncake-master", type: "mooncake-master" }];
    expect(refusals({ services })).toEqual(matching(/no worker uses it/));
    const roles = {
      ...ONE_EACH,
      prefill: { nodes: 1, workers: 1, args: { "disaggregation-transfer-backend": "mooncake" } },
    };
    expect(planned({ services, roles }).step("decode_0").env).toMatchObject({
      MOONCAKE_MASTER: "10.0.0.1:8700",
      MOONCAKE_LOCAL_HOSTNAME: "10.0.0.2",
    });
  });
});

it("samples the power of the workers' GPUs only", () => {
  const plan = planned({
    roles: { agg: { nodes: 1, workers: 3, gpus: 1 } },
    telemetry: { enabled: true, dcgm_exporter: { container_image: "dcgm", port: 9401 } },
  });
  expect(plan.line("sampler")).toContain("dcgm_exporter_0 http://10.0.0.1:9401/metrics 0,1,2");
  expect(plan.plan.powerSamples).toEqual(["telemetry/*.power.csv"]);
});

it("checks first that Node.js runs, if and where an agent needs it", () => {
  expect(planned().step("node_check")).toBeUndefined();
  const { steps } = planned({ engine: "simulator" }, { nodeImage: "node:22" });
  expect(steps.slice(0, 2).map(({ role, image }) => `${role} ${image}`)).toEqual([
    "node_check node:22",
    "prefill node:22",
  ]);
});

it("checks the Node.js of a client's own image, and the host's only if that is used too", () => {
  const benchmark = { type: "sa-bench", isl: 8, osl: 8, concurrencies: [1], container_image: "client" };
  const checked = (more) =>
    planned({ benchmark, ...more })
      .role("node_check")
      .map(({ image }) => image);
  expect(checked({})).toEqual(["client"]);
  expect(checked({ accuracy: [{ type: "gsm8k", client: "builtin" }] })).toEqual(["client", undefined]);
});

it("runs the site's preamble first in each step that has a shell", () => {
  const { steps } = planned({}, { site: { default_bash_preamble: "ulimit -s unlimited" } });
  expect(new Set(steps.map(({ prelude }) => prelude[0]))).toEqual(new Set(["ulimit -s unlimited"]));
});

it("gives the same plan every time", () => {
  expect(attempt({ engine: "trtllm" }).plan).toEqual(attempt({ engine: "trtllm" }).plan);
});

it("reads an exporter's command by the shell's quoting", () => {
  expect(splitWords(`run -f '/a b' "c \\"d\\""e f\\ g ''`)).toEqual(["run", "-f", "/a b", 'c "d"e', "f g", ""]);
  expect(splitWords("run 'open")).toBeUndefined();
});
