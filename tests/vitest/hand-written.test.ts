import { existsSync } from "node:fs";
import { describe, test } from "vitest";
import { createProject, customConfig } from "../support/project.ts";

const env = { DISAGG_SCHEDULER: "local" };
const statuses = (project) => Object.fromEntries(project.results().tests.map(({ id, status }) => [id, status]));
const submitted = (project) => project.journal("intent").map((entry) => entry.key);
const testFile = (tests) =>
  [
    'import { runJob } from "disagg-harness";\nimport { expect, test } from "vitest";',
    ...Object.entries(tests).map(([name, body]) => `test.concurrent("${name}", async (context) => { ${body} });`),
  ].join("\n");
const compares = (first, second) => `
  const [a, b] = await Promise.all([runJob(context, "${first}"), runJob(context, "${second}")]);
  expect(a.metric("output_throughput")).toBeGreaterThan(b.metric("output_throughput"));`;

describe.concurrent("hand-written tests", () => {
  test("share the run's jobs, window and reports", async (context) => {
    const { expect } = context;
    const project = createProject(
      {
        "configs/fast.yaml": customConfig({ throughput: 300 }),
        "configs/slow.yaml": customConfig(),
        "configs/red.yaml": customConfig({ throughput: 1 }),
        "configs/unasked.yaml": customConfig(),
        "configs/waived.yaml": customConfig({ test: { waive: { reason: "bug 1" } } }),
        "configs/holds.disagg.ts": testFile({ one: compares("fast", "slow"), two: compares("fast", "slow") }),
        "configs/misses.disagg.ts": testFile({ backwards: compares("slow", "fast") }),
        "configs/skips.disagg.ts": testFile({ waived: compares("waived", "fast") }),
        "configs/errs.disagg.ts": testFile({
          mistyped: 'await runJob(context, "fasst")',
          red: 'await runJob(context, "red")',
          unmeasured: '(await runJob(context, "fast")).metric("ttft_ms.p99")',
        }),
        "configs/broken.disagg.ts": 'import "./nowhere.ts";',
        "configs/excluded.disagg.ts": testFile({ never: 'await runJob(context, "unasked")' }),
        "testlists/night.txt": "fast\n*.disagg.ts\n!configs/excluded.disagg.ts\ngone.disagg.ts\n",
      },
      { env, context },
    );
    const { exitCode, all } = await project.vitest(["--testlist", "night.txt", "--batch-size", "1"]);

    expect(statuses(project)).toEqual({
      fast: "passed",
      slow: "passed",
      red: "regressed",
      waived: "waived",
      "holds.disagg.ts": "passed",
      "misses.disagg.ts": "regressed",
      "skips.disagg.ts": "waived",
      "errs.disagg.ts": "failed",
      "broken.disagg.ts": "failed",
      "gone.disagg.ts": "invalid",
    });
    expect(exitCode).toBe(1);
    expect(all).toContain("8 requested, 7 selected, 1 left out");
    expect(submitted(project).sort()).toEqual(["fast", "red", "slow"]);
    const steps = project.read("reports/latest/journal.jsonl").match(/(?<="type":")(intent|ended)/g);
    expect(steps).toEqual(["intent", "ended", "intent", "ended", "intent", "ended"]);
    const verdicts = project.verdicts();
    expect(verdicts["misses.disagg.ts"].cause.message).toBe("backwards: expected 200 to be greater than 300");
    expect(verdicts["errs.disagg.ts"].cause.message.split("\n")).toEqual([
      "mistyped: fasst matches no test. Did you mean fast?",
      expect.stringMatching(/^red: red: output_throughput .* below the minimum/),
      expect.stringContaining("unmeasured: fast did not measure ttft_ms.p99. It has: output_throughput"),
    ]);
    expect(project.read("reports/latest/failed.txt")).toContain("misses.disagg.ts");
  });

  test("leave a job to finish when the test that asked for it has ended", async (context) => {
    const project = createProject(
      {
        "configs/waived.yaml": customConfig({ test: { waive: { reason: "bug 1" } } }),
        "configs/other.yaml": customConfig(),
        "configs/pair.disagg.ts": testFile({ pair: compares("waived", "other") }),
      },
      { env, context },
    );
    context.expect((await project.vitest(["pair.disagg.ts"])).exitCode).toBe(0);
    context.expect(statuses(project)).toEqual({ waived: "waived", other: "passed", "pair.disagg.ts": "waived" });
  });

  test("are cancelled by a signal, and taken up by --resume", async (context) => {
    const { expect } = context;
    const project = createProject(
      {
        "configs/fast.yaml": customConfig({ throughput: 300 }),
        "configs/slow.yaml": customConfig({ before: '[ -n "$HURRY" ] || sleep 100' }),
        "configs/pair.disagg.ts": testFile({ pair: compares("fast", "slow") }),
      },
      { env, context },
    );
    const run = project.vitest(["pair.disagg.ts"]);
    await expect.poll(() => project.journal("verdict"), { timeout: 100_000 }).toHaveLength(1);
    run.kill("SIGTERM");
    expect((await run).exitCode).toBe(143);
    expect(statuses(project)).toEqual({ fast: "passed", slow: "cancelled", "pair.disagg.ts": "cancelled" });

    expect((await project.vitest(["--resume"], { HURRY: "1" })).exitCode).toBe(0);
    expect(statuses(project)).toEqual({ fast: "passed", slow: "passed", "pair.disagg.ts": "passed" });
    expect(submitted(project).sort()).toEqual(["fast", "slow", "slow"]);
  });

  test("stay apart from a project's own tests, also under `projects`", async (context) => {
    const { expect } = context;
    const project = createProject(
      {
        "vitest.config.mjs": `import { disagg } from "disagg-harness";
          export default { plugins: [disagg()], test: { projects: [{ extends: true, test: { name: "unit" } }] } };`,
        "configs/a.yaml": customConfig(),
        "configs/pair.disagg.ts": testFile({ pair: compares("a", "a") }),
        "own.test.ts": testFile({ own: 'await expect(runJob(context, "a")).rejects.toThrow("only with DISAGG=1")' }),
      },
      { env, context },
    );
    const own = await project.vitest(["run"], { DISAGG: "" });
    expect(own).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/Tests\s+1 passed \(1\)/) });
    const listed = await project.vitest(["list"]);
    expect(listed.stdout.match(/> \w+$/gm)?.sort()).toEqual(["> a", "> pair"]);
    expect(existsSync(project.path("reports"))).toBe(false);
  });
});
