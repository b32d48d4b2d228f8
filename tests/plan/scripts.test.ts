import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { readIdentity } from "../../harness/parsers/identity.ts";
import { meanPowerWatts } from "../../harness/parsers/power.ts";
import { folderWith } from "../dialects/load.ts";

const REVISION = "0123abcd".repeat(5);

/** An output folder, with `tools` as programs on PATH. */
function sandbox(tools = {}, files = {}) {
  const programs = Object.entries(tools).map(([name, body]) => [`bin/${name}`, `#!/bin/bash\n${body}\n`]);
  const dir = folderWith({ ...files, ...Object.fromEntries(programs) });
  for (const [name] of programs) chmodSync(join(dir, name), 0o755);
  const env = {
    PATH: `${dir}/bin:${process.env.PATH}`,
    HOME: dir,
    TMPDIR: dir,
    DISAGG_OUTPUT: dir,
    DISAGG_JOB_ID: "7",
  };
  const run = (name, args = [], more = {}) => {
    const script = fileURLToPath(new URL(`../../harness/plan/scripts/${name}.sh`, import.meta.url));
    return execa("bash", [script, ...args], {
      cwd: dir,
      env: { ...env, ...more },
      extendEnv: false,
      reject: false,
      detached: true,
    });
  };
  return { dir, run, read: (name) => readFileSync(join(dir, name), "utf8") };
}

describe("identity", () => {
  const TOOLS = {
    python3: "echo python=3.12.1; echo frameworks.dynamo=1.4.2+cu13; echo a stray line",
    "nvidia-smi": "for _ in 1 2; do echo 'NVIDIA GB200, 580.65, 2062 MHz, 3996 MHz, [N/A], 1200.00 W'; done",
    enroot: `echo sha256:${"a".repeat(64)}`,
  };
  const MODEL = { "model/.cache/huggingface/download/config.json.metadata": `${REVISION}\netag\n` };

  async function recorded(tools) {
    const box = sandbox(tools, MODEL);
    expect((await box.run("fingerprint", ["decode_0", "model", "dynamo=ai-dynamo"])).exitCode).toBe(0);
    return box;
  }

  it("records versions, the model's revision, the GPU and the image's digest", async () => {
    const { dir, run } = await recorded(TOOLS);
    await run("image-digest", ["org/engine:1"]);
    expect(await readIdentity(dir)).toEqual({
      arch: expect.any(String),
      python: "3.12.1",
      "frameworks.dynamo": "1.4.2+cu13",
      "model.revision": REVISION,
      "gpu.model": "NVIDIA GB200",
      "gpu.driver": "580.65",
      "gpu.max_sm_clock": "2062 MHz",
      "gpu.max_memory_clock": "3996 MHz",
      "gpu.power_limit": "1200.00 W",
      "image.digest": `sha256:${"a".repeat(64)}`,
    });
  });

  it.each([
    ["frameworks.dynamo=1.4.2", 0, ""],
    ["model.revision=0123abc", 0, ""],
    ["frameworks.dynamo=1.4", 1, "has 1.4.2+cu13"],
    ["frameworks.vllm=0.20.0", 1, "has not installed"],
    ["model.revision=fffffff", 1, `has ${REVISION}`],
  ])("holds %s against them", async (expected, status, said) => {
    const { exitCode, stdout } = await (await recorded(TOOLS)).run("check-identity", [expected]);
    expect([exitCode, stdout]).toEqual([status, expect.stringContaining(said)]);
  });

  it("passes, saying so, where the tools do not run", async () => {
    const { run } = await recorded({ python3: "exit 127", "nvidia-smi": "echo no driver; exit 9" });
    expect(await run("check-identity", ["frameworks.dynamo=1.4.2"])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/could not be verified/),
    });
  });

  it("lists every value where nodes differ, and nothing where none was recorded", async () => {
    const dir = folderWith({
      "identity/a.0.txt": "node=a\ngpu.driver=580\n",
      "identity/b.0.txt": "node=b\ngpu.driver=575\n",
    });
    expect([await readIdentity(dir), await readIdentity(join(dir, "absent"))]).toEqual([
      { "gpu.driver": "575, 580" },
      {},
    ]);
  });
});

it("stages a model, copying only what changed, and refuses a folder that holds another", async () => {
  const { dir, run, read } = sandbox({}, { "model/a b.bin": "weights", "model/sub/config.json": "{}" });
  const stage = () => run("stage-model", ["model", "disk/model"]);
  const changedAt = () => statSync(join(dir, "disk/model/a b.bin"), { bigint: true }).ctimeNs;
  expect((await stage()).exitCode).toBe(0);
  const before = changedAt();
  writeFileSync(join(dir, "model/sub/config.json"), '{"new": 1}');
  expect((await stage()).exitCode).toBe(0);
  expect([read("disk/model/a b.bin"), read("disk/model/sub/config.json"), changedAt()]).toEqual([
    "weights",
    '{"new": 1}',
    before,
  ]);
  writeFileSync(join(dir, "disk/model/other.bin"), "");
  expect(await stage()).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/differs from the model/) });
});

it("downloads with whichever of the hub's tools there is", async () => {
  const { run } = sandbox({ hf: 'echo "hf $*"' });
  expect((await run("download-model", ["org/small"], { HF_HOME: "cache" })).stdout).toBe(
    "hf download org/small --quiet",
  );
});

describe("a scratch folder", () => {
  const left = (dir) => readdirSync(dir).filter((name) => name.startsWith("disagg-scratch"));

  it("is removed when the server exits, whose status is kept", async () => {
    const { dir, run } = sandbox({ server: "touch data; exit 3" });
    expect([(await run("scratch", ["server"])).exitCode, left(dir)]).toEqual([3, []]);
  });

  it("is removed when the job stops, even if the server will not", async () => {
    const { dir, run } = sandbox({ server: 'trap "" TERM; touch "$HOME/up"; exec sleep 100' });
    const running = run("scratch", ["server"]);
    await vi.waitUntil(() => existsSync(join(dir, "up")), { timeout: 30_000 });
    expect(left(dir)).toHaveLength(1);
    running.kill("SIGTERM");
    expect([(await running).exitCode, left(dir)]).toEqual([143, []]);
  });
});

describe("installing Dynamo", () => {
  const PIP = { python3: '[ "$3" = --version ] || { shift 2; echo "$*"; } >>"$HOME/pip.log"' };

  it("happens once for all tasks of a step", async () => {
    const { run, read } = sandbox(PIP);
    await Promise.all([1, 2, 3].map(() => run("install-dynamo", ["release", "1.4.2"], { SLURM_STEP_ID: "4" })));
    expect(read("pip.log")).toBe("install --quiet ai-dynamo-runtime==1.4.2 ai-dynamo==1.4.2\n");
  });

  it("happens again when a job's ID recurs on a node", async () => {
    const { run, read } = sandbox(PIP);
    for (const DISAGG_START_ID of ["first", "second"]) {
      await run("install-dynamo", ["release", "1.4.2"], { SLURM_STEP_ID: "4", DISAGG_START_ID });
      await run("install-trtllm", ["a.whl"], { SLURM_STEP_ID: "4", DISAGG_START_ID });
    }
    expect(read("pip.log").match(/^install/gm)).toHaveLength(4);
  });

  it("fails when pip does", async () => {
    expect((await sandbox({ python3: '[ "$3" = --version ]' }).run("install-dynamo", ["release", "9"])).exitCode).toBe(
      1,
    );
  });

  it("aims another pip at the server's Python if that has none", async () => {
    const { dir, run, read } = sandbox({ python3: "exit 1", pip: 'echo "$*" >"$HOME/pip.log"' });
    await run("install-dynamo", ["release", "1.4.2"]);
    expect(read("pip.log")).toContain(`--python ${dir}/bin/python3 install`);
  });

  it("takes staged wheels with no index", async () => {
    const { run, read } = sandbox(PIP, { "wheels/a.whl": "" });
    await run("install-dynamo", ["wheel", "1.5.0.dev1", "wheels"]);
    expect(read("pip.log")).toMatch(/^install --no-index --find-links wheels .*ai-dynamo==1.5.0.dev1\n$/);
  });

  it("builds a patched commit of a local clone once, keeps its wheels, and builds no other in its place", async () => {
    const maturin = '[ "$1" = --version ] || { cat Cargo.toml >>"$HOME/built"; touch "$4/runtime.whl"; }';
    const manifest = '[dependencies]\ntokio = "1"\ntokio-util = "2"\n';
    const { dir, run, read } = sandbox(
      { ...PIP, maturin, cargo: "", protoc: "", ldconfig: "echo libclang.so", "apt-get": "exit 1" },
      { "src/lib/bindings/python/Cargo.toml": manifest },
    );
    const git = (...args) =>
      execa("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], {
        cwd: join(dir, "src"),
      });
    await git("init", "-q");
    await git("add", ".");
    await git("commit", "-qm", "Start");
    const args = [
      "source",
      join(dir, "src"),
      (await git("rev-parse", "HEAD")).stdout,
      join(dir, "cache"),
      'tokio = { path = "a&b|c" }',
    ];
    for (const step of ["1", "2"])
      expect((await run("install-dynamo", args, { SLURM_STEP_ID: step })).exitCode).toBe(0);
    expect(read("built")).toBe('[dependencies]\ntokio = { path = "a&b|c" }\ntokio-util = "2"\n');
    expect(read("pip.log").match(/--no-index/g)).toHaveLength(2);

    const unknown = await run("install-dynamo", ["source", join(dir, "src"), "0123abc", ""], { SLURM_STEP_ID: "3" });
    expect(unknown.exitCode).not.toBe(0);
    expect(unknown.stdout).not.toContain("building");
  });
});

describe("power", () => {
  it("is sampled from an exporter for the workers' GPUs, and other values are kept when they change", async () => {
    let requests = 0;
    const server = createServer((_request, response) => {
      const watts = [0, 1, 2].map(
        (gpu) => `DCGM_FI_DEV_POWER_USAGE{gpu="${gpu}",modelName="NVIDIA H100"} ${100 * (gpu + 1)}.5`,
      );
      response.end(["# HELP steady", "steady 1", `rising ${++requests}`, ...watts].join("\n"));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    const { dir, run, read } = sandbox();
    const from = Math.floor(Date.now() / 1000);
    const sampler = run("sample-metrics", [
      "telemetry",
      "0.05",
      "5",
      "gpus",
      `http://127.0.0.1:${server.address().port}/`,
      "0,2",
    ]);
    onTestFinished(() => void server.close());
    await vi.waitUntil(() => requests > 3, { timeout: 30_000 }).finally(() => process.kill(-sampler.pid));
    await sampler;
    expect(await meanPowerWatts(dir, ["telemetry/*.power.csv"], from, Date.now() / 1000)).toBe(401);
    expect(read("telemetry/gpus.prom").match(/^steady 1 \d{13}$/gm)).toHaveLength(1);
    expect(read("telemetry/gpus.prom")).toMatch(/^rising 3 \d{13}$/m);
  });

  const rows = (gpu, from, to, watts) =>
    Array.from({ length: to - from + 1 }, (_, at) => `${from + at},${gpu},${watts}\n`).join("");
  const mean = (...nodes) =>
    meanPowerWatts(
      folderWith(Object.fromEntries(nodes.map((text, node) => [`${node}.csv`, text]))),
      ["*.csv"],
      100,
      160,
    );
  const STEADY = `# gpus 0\ntime,gpu,watts\n${rows(0, 90, 99, 50)}${rows(0, 100, 160, 300)}`;

  it("is the sum of each GPU's mean within the window", async () => {
    expect(await mean(STEADY, `# gpus 3\n${rows(3, 100, 160, 200)}130,3,140737488355328\n`)).toBe(500);
  });

  it.each([
    ["a node never answered", "# gpus 0\n"],
    ["a GPU is missing", `# gpus 0,1\n${rows(0, 100, 160, 200)}`],
    ["an exporter died", `# gpus 0\n${rows(0, 100, 120, 200)}`],
  ])("is unknown if %s", async (_why, other) => {
    expect(await mean(STEADY, other)).toBeUndefined();
  });
});
