import { existsSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { stringify } from "yaml";
import { backfill, scriptedConfig, scriptedProject, wobble } from "./nights.ts";

/** Its throughput is what the variable BUILD says after the dash. */
function buildConfig() {
  const config = scriptedConfig({ environment: { BUILD: "v0-1000" } });
  config.benchmark.command = config.benchmark.command.replace(/^.*/, () => 'value=$(echo "$BUILD" | cut -d - -f 2)');
  return config;
}
const BISECT = ["bisect", "a", "--key", "environment.BUILD", "--over", "builds.txt"];

describe.concurrent("commands", () => {
  it("accept names the thresholds that still fail, and --write mends them in the test's own file", async (context) => {
    const base = stringify(scriptedConfig({ thresholds: [{ metric: "output_throughput", min: 900 }] }));
    const own = "# Mine.\nextends:   _base.yaml   # as it was\n";
    const project = scriptedProject(context, own, { "configs/_base.yaml": base });
    await project.night([800]);
    const accept = ["baseline", "accept", "a", "--run", "latest", "--reason", "slower on purpose"];
    expect((await project.disagg(accept)).stdout).toMatch(/Would still fail: output_throughput.*_base.yaml:\d+/);

    expect((await project.json([...accept, "--write"])).tests[0].stillFailing).toEqual([]);
    expect(project.read("configs/_base.yaml")).toBe(base);
    expect(project.read("configs/a.yaml")).toBe(`${own}thresholds:
  - {metric: output_throughput, min: 760}
  - {metric: ttft_ms.p50, at: {concurrency: 8}, reference: 50, tolerance: 5%}
`);
    expect((await project.night([790])).status).toBe("passed");

    const table = await project.json(["compare", project.records()[0].split(".")[0], "latest"]);
    expect(table.comparisons[0].figures[0]).toMatchObject({ a: 800, b: 790, interval: null });
  });

  it("changes dates a shift in a test's history", async (context) => {
    const project = scriptedProject(context);
    await project.night([1000]);
    backfill(project, [...wobble(15, 1.2), ...wobble(14)]);
    const [throughput, ttft] = await project.json(["changes", "a"]);
    expect(throughput).toMatchObject({
      changes: [15],
      shifts: [{ run: project.records()[15].split(".")[0], worse: true }],
    });
    expect(ttft.shifts).toMatchObject([{ worse: false }]);
    expect((await project.disagg(["changes", "aa"])).stderr).toMatch(/aa is not in the history.*Did you mean a\?/);
  });

  it("compare interleaves two arms, and gives an interval", async (context) => {
    const project = scriptedProject(context);
    project.feed([1000, 900, 905, 1010, 990, 885]);
    const arms = ["--b", "environment.MODE=slow", "--repeat", "3", "--batch-size", "1"];
    const [{ figures }] = (await project.json(["compare", "a", ...arms])).comparisons;
    expect(figures).toMatchObject([
      { samples: { a: [1000, 1010, 990], b: [900, 905, 885] }, finding: "worse" },
      { difference: 0, finding: "within noise" },
    ]);
    expect(figures[0].interval).toEqual([expect.closeTo(-110.5, 1), expect.closeTo(-96.2, 1)]);
    expect(existsSync(project.path("reports/latest")) || existsSync(project.path("reports/history"))).toBe(false);
  });

  it("compare follows the headline metrics that a config names", async (context) => {
    const project = scriptedProject(context, scriptedConfig({ test: { headline_metrics: ["ttft_ms.p50"] } }));
    await project.night([1000, 1000, 1000]);
    for (const args of [
      ["latest", "latest"],
      ["a", "--b", "environment.MODE=slow", "--repeat", "1", "--batch-size", "1"],
    ]) {
      const [{ figures }] = (await project.json(["compare", ...args])).comparisons;
      expect(figures.map(({ metric }) => metric)).toEqual(["ttft_ms.p50"]);
    }
  });

  it("bisect steps round a broken value", async (context) => {
    const builds = "# oldest first\nv1-1000\nv2-break\nv3-1001\nv4-800\nv5-801\n";
    const project = scriptedProject(context, buildConfig(), { "builds.txt": builds });
    const found = await project.json([...BISECT, "--metric", "output_throughput"]);
    expect(found).toMatchObject({ exitCode: 0, outcome: "found", lastGood: "v3-1001", firstBad: "v4-800" });
    expect(found.probes.map(({ status }) => status)).toEqual(["good", "broken", "good", "bad", "bad"]);
  });

  it.for([BISECT, ["compare", "a", "--a", "environment.BUILD=v-hang"]].map((args) => [args[0], args]))(
    "Ctrl-C cancels the jobs of %s",
    async ([, args], context) => {
      const project = scriptedProject(context, buildConfig(), { "builds.txt": "v1-hang\nv2-hang\n" });
      const running = project.disagg([...args, "--batch-size", "1"]);
      await vi.waitUntil(() => existsSync(project.path("values.hung")), { timeout: 90_000 });
      running.kill("SIGINT");
      const { exitCode, stderr } = await running;
      expect(exitCode).toBe(130);
      const { run, tests } = project.results(stderr.match(/run (\S+), in/)[1]);
      expect(run.leftBehind).toEqual([]);
      expect(tests.flatMap(({ attempts }) => attempts)).toMatchObject([{ state: "CANCELLED" }]);
    },
  );

  it("refuses bad usage and bad input before any job", async (context) => {
    const project = scriptedProject(context, buildConfig(), { "builds.txt": "1\n2\n", "one.txt": "1\n" });
    for (const [args, exitCode, message] of [
      [["compare", "a"], 2, "give two runs, two tests"],
      [["compare", "a", "--b", "benchmark.comand=x"], 1, "Nothing was submitted"],
      [[...BISECT, "--metric", "output_thruput"], 2, "Did you mean output_throughput"],
      [[...BISECT, "--over", "one.txt"], 1, "expected two values or more"],
      [["baseline", "accept", "a", "--run", "latest"], 2, "--reason"],
    ]) {
      expect(await project.disagg(args)).toMatchObject({ exitCode, stderr: expect.stringContaining(message) });
    }
    expect(existsSync(project.path("reports"))).toBe(false);
  });
});
