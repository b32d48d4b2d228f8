import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { createProject, customConfig } from "../support/project.ts";

const env = { DISAGG_SCHEDULER: "local" };
const needing = (needs, keys = {}) => customConfig({ test: { needs }, ...keys });
const statuses = ({ tests }) => Object.fromEntries(tests.map(({ id, status }) => [id, status]));

test("-t, a shard and a rerun each bring along what a test needs", { timeout: 120_000 }, async () => {
  const project = createProject(
    {
      "configs/a.yaml": needing("z", { before: 'test -e "$PROJECT/z-ran" || exit 1' }),
      "configs/b.yaml": customConfig(),
      "configs/c.yaml": customConfig(),
      "configs/z.yaml": customConfig({ before: 'sleep 0.3; touch "$PROJECT/z-ran" || exit 1' }),
    },
    { env },
  );
  const run = await project.vitest(["-t", "^a$"], { PROJECT: project.root });
  expect(statuses(project.results()), run.all).toEqual({ z: "passed", a: "passed" });

  const rerun = await project.disagg(["rerun", "a", "--json"], { PROJECT: project.path("absent") });
  expect(JSON.parse(rerun.stdout).tests).toMatchObject([
    { id: "z", status: "failed" },
    { id: "a", status: "cancelled", attempts: [], cause: { class: "prerequisite" } },
  ]);
  expect(rerun.exitCode).toBe(1);

  await project.vitest(["list", "--shard", "1/2"]);
  const parts = globSync(".disagg/*/part[12].disagg.mjs", { cwd: project.root }).sort().map(project.read);
  expect(parts.map((source) => source.match(/(?<=test\.concurrent\(")\w+/g))).toEqual([["a", "c", "z"], ["b"]]);
});

test("a list pulls in needs, and an unknown ID or a cycle is named", { timeout: 60_000 }, async () => {
  const project = createProject({
    "configs/one.yaml": { base: customConfig(), override_x: {}, override_y: { test: { needs: ":override_x" } } },
    "configs/typo.yaml": needing("onr"),
    "configs/egg.yaml": needing("hen"),
    "configs/hen.yaml": needing("egg"),
    "list.txt": "one:override_y\ntypo\negg\n",
  });
  const { cases } = JSON.parse((await project.disagg(["validate", "--testlist", "list.txt", "--json"])).stdout);
  const cycle = [{ key: "test.needs", message: "these tests wait for each other: egg -> hen -> egg" }];
  expect(cases).toMatchObject([
    { id: "one:override_x", errors: [] },
    { id: "one:override_y", errors: [] },
    { id: "typo", errors: [{ line: expect.any(Number), message: "onr matches no test. Did you mean one?" }] },
    { id: "hen", errors: cycle },
    { id: "egg", errors: cycle },
  ]);
});
