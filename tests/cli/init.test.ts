import { existsSync } from "node:fs";
import { describe, test } from "vitest";
import { createProject, customConfig } from "../support/project.ts";

describe.concurrent("disagg init", () => {
  test("--from wraps each recipe, and overwrites nothing", async (context) => {
    const { expect } = context;
    const project = createProject(
      {
        "our recipes/a: b #1.yml": customConfig(),
        "our recipes/h100/variants.yaml": {
          base: customConfig(),
          override_x: { name: "x" },
          override_y: { name: "y" },
        },
        "our recipes/typo.yaml": { ...customConfig(), benchmrk: {} },
        "our recipes/served.yaml": { ...customConfig({ thresholds: [] }), benchmark: { type: "manual" } },
        "our recipes/mine.yaml": customConfig(),
        "our recipes/notes.yaml": { colour: "blue" },
        "configs/our_recipes/mine.yaml": "extends: ../../our recipes/mine.yaml\ntest: {tags: [mine]}\n",
        "disagg.yaml": "batch_size: 3\n",
      },
      { context },
    );
    const { exitCode, stdout, stderr } = await project.disagg(["init", "--from", "our recipes", "--json"]);
    expect(exitCode).toBe(0);
    expect(JSON.parse(stdout).kept).toEqual(["vitest.config.mjs", "disagg.yaml", "configs/our_recipes/mine.yaml"]);
    expect(project.read("disagg.yaml")).toBe("batch_size: 3\n");
    expect(stderr).toContain("notes.yaml is left out");
    expect(stderr).toMatch(/our_recipes\/typo will be red .*benchmrk/);

    const listed = await project.disagg(["list", "--testlist", "testlist_our_recipes.txt", "--json"]);
    expect(JSON.parse(listed.stdout).tests.map(({ id, tags, errors }) => [id, tags, errors.length])).toEqual([
      ["our_recipes/a_b_#1", [], 0],
      ["our_recipes/h100/variants:override_x", [], 0],
      ["our_recipes/h100/variants:override_y", [], 0],
      ["our_recipes/mine", ["mine"], 0],
      ["our_recipes/typo", [], 1],
    ]);
  });

  test("writes nothing if --from has no recipe", async (context) => {
    const project = createProject({ "empty/notes.yaml": { colour: "blue" } }, { context });
    const result = await project.disagg(["init", "--from", "empty"]);
    context.expect(result).toMatchObject({ exitCode: 1, stderr: "disagg: --from: there is no recipe under empty" });
    context.expect(existsSync(project.path("configs"))).toBe(false);
  });

  test("asks for the plugin in a config that it keeps, and DISAGG=1 is red until it is there", async (context) => {
    const { expect } = context;
    const project = createProject({ "vitest.config.mjs": "export default {};" }, { context });
    expect((await project.disagg(["init"])).stderr).toContain("add to vitest.config.mjs");
    expect(await project.vitest(["run", "--passWithNoTests"])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("no cluster test ran"),
    });
  });
});
