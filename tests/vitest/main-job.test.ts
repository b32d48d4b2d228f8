import { cpSync, existsSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { CHECKOUT, createProject, customConfig } from "../support/project.ts";

const env = { DISAGG_SCHEDULER: "local" };
const statuses = (project) => Object.fromEntries(project.results().tests.map(({ id, status }) => [id, status]));
const submitted = (project) => project.journal("intent").map((entry) => entry.key);
const printing = (result, keys = {}) => ({
  ...customConfig(keys),
  benchmark: { type: "custom", command: `echo '${JSON.stringify(result)}' > "$DISAGG_OUTPUT/out.json"` },
});
const SA_BENCH = {
  max_concurrency: 4,
  num_prompts: 40,
  completed: 40,
  duration: 2,
  total_input_tokens: 400,
  total_output_tokens: 400,
  request_throughput: 20,
  output_throughput: 200,
  total_token_throughput: 400,
  mean_ttft_ms: 5,
  median_ttft_ms: 5,
};

describe.concurrent("DISAGG=1 vitest", () => {
  test("gives each test of a list its own verdict, and only green ones that measured", async (context) => {
    const { expect } = context;
    const project = createProject(
      {
        "configs/good.yaml": printing(SA_BENCH),
        "configs/unlisted.yaml": customConfig(),
        "configs/silent.yaml": { ...customConfig(), benchmark: { type: "custom", command: "true" } },
        "configs/no-tokens.yaml": printing({ ...SA_BENCH, total_output_tokens: 0 }, { thresholds: [] }),
        "configs/short.yaml": printing({ ...SA_BENCH, completed: 39 }),
        "configs/tolerant.yaml": printing({ ...SA_BENCH, completed: 39 }, { test: { max_error_rate: "3%" } }),
        "configs/no-such-result.yaml": customConfig({ thresholds: [{ metric: "ttft_ms.p99", max: 5 }] }),
        "configs/crash.yaml": customConfig({ before: "echo 'torch.OutOfMemoryError: CUDA out of memory.'; exit 3" }),
        "configs/typo.yaml": "backend: {type: none}\nbenchmrk: {type: custom}\n",
        "configs/needs-env.yaml": customConfig({ test: { requires_env: ["NOT_SET_ANYWHERE"] } }),
        "configs/waived.yaml": customConfig({ test: { waive: { reason: "bug 1", since: "2020-01-01" } } }),
        "configs/expired.yaml": customConfig({ test: { waive: { reason: "bug 2", until: "2020-01-01" } } }),
        "configs/skipped.yaml": customConfig(),
        "testlists/night.txt": "*\n!unlisted\nskipped SKIP (bug #3)\ngod # mistyped\n",
      },
      { env, context },
    );
    const { exitCode, all } = await project.vitest(["--testlist", "night.txt"]);

    expect(statuses(project)).toEqual({
      good: "passed",
      silent: "failed",
      "no-tokens": "failed",
      short: "failed",
      tolerant: "passed",
      "no-such-result": "failed",
      crash: "failed",
      typo: "invalid",
      "needs-env": "invalid",
      waived: "waived",
      expired: "passed",
      skipped: "waived",
      god: "invalid",
    });
    expect(exitCode).toBe(1);
    expect(submitted(project)).toHaveLength(8);
    expect(all).toContain("14 requested, 13 selected, 1 left out");
    expect(all).toContain("39 of 40 requests completed");
    expect(all).toMatch(/night\.txt:4: god matches no test\. Did you mean good\?/);
    expect(all).toMatch(/waived\s+bug 1 \(\d+ days old, no end date\)/);
    expect(all).toContain("The waiver of expired has expired");
    expect(project.verdicts().crash.cause).toMatchObject({ class: "gpu_oom", evidence: { line: 1 } });
    expect(project.read("reports/latest/failed.txt").trim().split("\n").sort()).toEqual(
      ["crash", "god", "needs-env", "no-such-result", "no-tokens", "short", "silent", "typo"].sort(),
    );
    expect(project.read("reports/latest/junit.xml")).toContain('tests="13" failures="5" errors="3" skipped="2"');
  });

  test("lists every missed limit with its line, and --retry buys no second job", async (context) => {
    const { expect } = context;
    const project = createProject(
      {
        "configs/_load.yaml": printing(SA_BENCH, { thresholds: [] }),
        "configs/slow.yaml": [
          "extends: _load.yaml",
          "thresholds:",
          "  - {metric: output_throughput, at: {concurrency: 4}, reference: 250, tolerance: 10%}",
          "  - {metric: ttft_ms.p50, max: 4}",
        ].join("\n"),
      },
      { env, context },
    );
    const { exitCode, stderr } = await project.vitest([
      "--retry",
      "2",
      "--reporter=default",
      "--reporter=json",
      "--outputFile=v.json",
    ]);
    expect(exitCode).toBe(1);
    expect(stderr).toContain(
      "is 200 tok/s, 11.1% below the minimum of 225 (20.0% below the reference of 250) (configs/slow.yaml:3)",
    );
    expect(stderr).toContain("is 5 ms, 25.0% above the maximum of 4 (configs/slow.yaml:4)");
    expect(stderr).toMatch(/❯ configs\/slow\.yaml:3:\d+\n.*extends: _load/);
    expect(stderr).toContain(`npx disagg rerun slow --run ${project.results().run.id}`);
    expect(submitted(project)).toEqual(["slow"]);
    expect(JSON.parse(project.read("v.json")).testResults[0].assertionResults[0].meta.disagg.status).toBe("regressed");
  });

  test("submits only what -t, list and --shard select", async (context) => {
    const { expect } = context;
    const files = Object.fromEntries(["a", "ab", "c"].map((name) => [`configs/${name}.yaml`, customConfig()]));
    const project = createProject(files, { env, context });

    const listed = await project.vitest(["list"]);
    expect(listed.stdout.match(/> \w+$/gm)).toEqual(["> a", "> ab", "> c"]);
    const mistyped = await project.vitest(["-t", "nothing"]);
    expect(mistyped).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("no test was run") });
    expect(existsSync(project.path("reports"))).toBe(false);

    expect((await project.vitest(["--watch", "-t", "^a$"])).exitCode).toBe(0);
    expect(submitted(project)).toEqual(["a"]);
    const sharded = [];
    for (const shard of ["1/2", "2/2"]) {
      expect((await project.vitest(["--shard", shard])).exitCode).toBe(0);
      sharded.push(...submitted(project));
    }
    expect(sharded.sort()).toEqual(["a", "ab", "c"]);
  });

  test("keeps the window full, and --bail cancels the rest", async (context) => {
    const { expect } = context;
    const project = createProject(
      {
        "configs/a-long.yaml": customConfig({ before: "sleep 100" }),
        "configs/b-quick.yaml": customConfig(),
        "configs/c-red.yaml": customConfig({ throughput: 1 }),
        "configs/d-never.yaml": customConfig(),
      },
      { env, context },
    );
    expect((await project.vitest(["--batch-size", "2", "--bail", "1"])).exitCode).toBe(1);
    expect(statuses(project)).toEqual({
      "a-long": "cancelled",
      "b-quick": "passed",
      "c-red": "regressed",
      "d-never": "cancelled",
    });
    expect(submitted(project)).toEqual(["a-long", "b-quick", "c-red"]);
    expect(project.verdicts()["a-long"].attempts).toMatchObject([{ state: "CANCELLED" }]);
  });

  test("refuses bad usage before any run", async (context) => {
    const { expect } = context;
    const project = createProject(
      { "configs/a.yaml": customConfig(), "testlists/empty.txt": "# nothing\n" },
      { env, context },
    );
    for (const [args, extra, exitCode, message] of [
      [["--testlist", "x.txt"], { DISAGG: "" }, 2, "only with DISAGG=1"],
      [["run"], { DISAGG: "" }, 1, "No test files found"],
      [["--disagg", "--disagg-test-list=emty.txt"], { DISAGG: "" }, 1, "Did you mean empty.txt?"],
      [["--testlist", "empty.txt"], {}, 1, "names no test"],
      [["--batch-size", "many"], {}, 2, "--batch-size: expected a whole number"],
      [["--bial", "1"], {}, 1, "Unknown option"],
      [[], { DISAGG_GPU_TYPE: "GB200" }, 1, "1 not for gb200"],
    ]) {
      expect(await project.vitest(args, extra)).toMatchObject({ exitCode, all: expect.stringContaining(message) });
    }
    expect(existsSync(project.path("reports"))).toBe(false);
  });

  test("names --simulate where there is no sbatch", async (context) => {
    const project = createProject({ "configs/a.yaml": customConfig() }, { context });
    const { exitCode, all } = await project.vitest([], { PATH: project.path("empty") });
    context
      .expect({ exitCode, all })
      .toEqual({ exitCode: 1, all: context.expect.stringMatching(/sbatch is not on PATH.*--simulate/) });
  });

  test("rerun replays the stored config and variables, with secrets that were never stored", async (context) => {
    const { expect } = context;
    const before =
      '[ "$HF_TOKEN" = "hf_$(echo plante)d_value" ] && [ "$MODE" = first ] || exit 9; echo "token $HF_TOKEN" >/dev/null';
    const config = customConfig({
      before,
      throughput: 50,
      environment: { HF_TOKEN: "hf_planted_value" },
      test: { requires_env: ["MODE"] },
    });
    const project = createProject({ "configs/a.yaml": config, "configs/b.yaml": customConfig() }, { env, context });
    await project.vitest([], { MODE: "first" });
    const latest = readlinkSync(project.path("reports/latest"));
    project.write("configs/a.yaml", { ...config, thresholds: [] });

    const again = await project.disagg(["rerun", "--failed", "--repeat", "2", "--json"], { DISAGG_SCHEDULER: "" });
    expect(again.stderr).toContain("configs/a.yaml has changed since");
    expect(JSON.parse(again.stdout).tests).toMatchObject(
      [1, 2].map((repeat) => ({ id: "a", repeat, status: "regressed" })),
    );
    expect(again.exitCode).toBe(1);
    expect((await project.disagg(["rerun", "a", "--set", "thresholds[0].min=10"])).exitCode).toBe(0);
    expect(await project.disagg(["rerun", "c"])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("no test c"),
    });
    expect(readlinkSync(project.path("reports/latest"))).toBe(latest);

    const written = readdirSync(project.path("reports"), { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const leaks = written.filter((entry) =>
      project.read(join(entry.parentPath, entry.name)).includes("hf_planted_value"),
    );
    expect(written.length).toBeGreaterThan(20);
    expect(leaks).toEqual([]);
  });
});

test("the README's regressions are caught on the shipped local configs", async (context) => {
  const { expect } = context;
  const project = createProject({}, { env });
  for (const folder of ["configs", "testlists"])
    cpSync(join(CHECKOUT, folder), project.path(folder), { recursive: true });
  const missed = (id) =>
    project
      .verdicts()
      [id].checks.filter((check) => !check.ok)
      .map((check) => check.metric);

  expect((await project.vitest(["--testlist", "testlist_local.txt"])).exitCode).toBe(0);
  expect(project.results().tests.every((verdict) => verdict.simulated)).toBe(true);
  await project.vitest(["-t", "local/accuracy", "--set", "roles.decode.args.kv_corruption=0.5"]);
  expect(missed("local/accuracy")).toEqual(["accuracy"]);
  await project.vitest([
    "-t",
    "local/disagg",
    "--set",
    "roles.decode.args.decode_ms=60",
    "--set",
    "benchmark.concurrencies=[8]",
  ]);
  expect(missed("local/disagg")).toEqual(["tpot_ms.p50", "output_throughput"]);
});
