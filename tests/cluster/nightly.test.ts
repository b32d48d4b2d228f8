import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { CHECKOUT, createProject, customConfig, userEnv } from "../support/project.ts";
import { describeWith, serviceEnv } from "../support/services.ts";
import { github, gitlab, templatePath } from "./ci-runners.ts";

describeWith(["actionlint", "shellcheck"], "the GitHub template", () => {
  test("passes actionlint", async () => {
    const options = { env: serviceEnv(["actionlint"]), reject: false, all: true };
    expect(await execa("actionlint", [templatePath("github")], options)).toMatchObject({ exitCode: 0, all: "" });
  });
});

/** A checkout on a runner, whose `npm` only notes its arguments: the package is already there. */
function onRunner(system, files, context) {
  const project = createProject({ ...files, "bin/npm": '#!/bin/sh\necho "$1" >npm-was-run\n' }, { context });
  mkdirSync(project.path("node_modules/.bin"));
  symlinkSync(join(CHECKOUT, "harness/launcher/vitest.js"), project.path("node_modules/.bin/vitest"));
  symlinkSync(join(CHECKOUT, "dist/cli/main.js"), project.path("node_modules/.bin/disagg"));
  const base = {
    ...userEnv(),
    HOME: project.path("a home"),
    PATH: `${project.path("bin")}:${process.env.PATH}`,
    DISAGG_SCHEDULER: "local",
  };
  const runner = {
    ...project,
    output: "",
    step: undefined,
    artifact: () => JSON.parse(project.read("disagg-reports/results.json")),
    pipeline(pipeline) {
      for (const name of ["disagg-reports", "temp"]) rmSync(project.path(name), { recursive: true, force: true });
      mkdirSync(project.path("temp"));
      runner.output = "";
      return system(pipeline, shell, project.path("temp"));
    },
  };
  async function shell(script, env) {
    const options = { cwd: project.root, env: { ...base, ...env }, extendEnv: false, reject: false, all: true };
    const step = execa("bash", ["-eo", "pipefail", "-c", script], { ...options, forceKillAfterDelay: false });
    runner.step = { kill: (signal) => step.kill(signal) };
    step.all.on("data", (chunk) => {
      runner.output += chunk;
    });
    return (await step).exitCode ?? 137;
  }
  return runner;
}

const statuses = ({ tests }) => Object.fromEntries(tests.map(({ id, status }) => [id, status]));

// These need no service, but are too slow for a plain `npm test`.
describeWith(["actionlint"], "the templates' shell steps", () => {
  describe.concurrent.for([
    ["GitHub", github],
    ["GitLab", gitlab],
  ])("the shell steps for %s", ([, system]) => {
    test("run a night, rerun its failures, and test a change without recording it", async (context) => {
      const { expect } = context;
      const runner = onRunner(
        system,
        {
          "configs/good.yaml": customConfig(),
          "configs/red.yaml": customConfig({ throughput: 1 }),
          "testlists/testlist_h100.txt": "good\nred\n",
          "testlists/testlist_premerge.txt": "good\n",
        },
        context,
      );
      const history = () => readdirSync(runner.path("a home/disagg/history"), { recursive: true }).sort();

      expect(await runner.pipeline({ event: "night", list: "h100" })).toBe(1);
      expect(runner.output).toMatch(/set the .*variable NIGHTLY_IMAGE/);
      expect(runner.read("npm-was-run")).toBe("ci\n");

      expect(await runner.pipeline({ event: "night", list: "h100", image: "build-@GPU@:@DATE@" })).toBe(1);
      const night = runner.artifact();
      expect(statuses(night)).toEqual({ good: "passed", red: "regressed" });
      expect(night.run).toMatchObject({
        images: [expect.stringMatching(/^build-h100:20\d{6}$/)],
        labels: { commit: "abc123" },
      });
      expect(readdirSync(runner.path("disagg-reports"))).toEqual(expect.arrayContaining(["report.html", "junit.xml"]));
      expect(runner.output).toContain("Nothing is waiting to be uploaded.");
      const recorded = history();
      expect(recorded.join()).toContain(night.run.id);

      expect(await runner.pipeline({ event: "change", list: "premerge" })).toBe(0);
      expect(statuses(runner.artifact())).toEqual({ good: "passed" });
      expect(runner.artifact().run.history?.recorded ?? 0).toBe(0);
      expect(history()).toEqual(recorded);

      expect(await runner.pipeline({ event: "manual", list: "h100" })).toBe(1);
      expect(runner.artifact()).toMatchObject({ run: { replayOf: night.run.id }, tests: [{ id: "red" }] });
      expect(await runner.pipeline({ event: "manual", list: "h100", test: "good" })).toBe(0);
      expect(statuses(runner.artifact())).toEqual({ good: "passed" });

      const odd = `--failed "it's" $(touch made) ; *`;
      expect(await runner.pipeline({ event: "manual", list: "h100", test: odd })).toBe(1);
      expect(runner.output).toContain(`has no test ${odd}.`);
      expect([existsSync(runner.path("made")), readdirSync(runner.path("disagg-reports"))]).toEqual([false, []]);
    }, 300_000);

    test("leave no job behind when the runner ends a step, gently or not", async (context) => {
      const { expect } = context;
      const files = {
        "configs/long.yaml": customConfig({ before: "sleep 200" }),
        "testlists/testlist_h100.txt": "long",
      };
      const runner = onRunner(system, files, context);
      const endedBy = async (signal) => {
        const pipeline = runner.pipeline({ event: "night", list: "h100", image: "build" });
        await expect.poll(() => runner.output, { timeout: 100_000 }).toMatch(/long: running/);
        runner.step.kill(signal);
        return pipeline;
      };

      expect(await endedBy("SIGTERM")).toBe(143);
      expect(runner.artifact().tests).toMatchObject([{ status: "cancelled", attempts: [{ state: "CANCELLED" }] }]);
      expect(await endedBy("SIGKILL")).toBe(137);
      expect(runner.output).toMatch(/long, job \S+: CANCELLED\nNo job is left behind/);
    }, 300_000);
  });
});
