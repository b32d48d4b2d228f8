import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { planTest } from "../../harness/suite/planned.ts";
import { loadOptionsOf, openProject } from "../../harness/suite/project.ts";
import { selectMatching, selectTests } from "../../harness/suite/select.ts";
import { parseTestList } from "../../harness/suite/test-list.ts";
import { createProject, customConfig } from "../support/project.ts";

const FILES = {
  "configs/gb200/one.yaml": customConfig({ resources: { gpu_type: "GB200" }, test: { tags: ["nightly"] } }),
  "configs/gb200/deep/many.yml": {
    base: customConfig(),
    override_low: { name: "low" },
    override_high: { name: "high" },
  },
  "configs/h100/my config.yaml": customConfig(),
  "configs/h100/_part.yaml": "{}",
  "configs/_parts/other.yaml": "{}",
};
const MANY = ["gb200/deep/many:override_high", "gb200/deep/many:override_low"];

function select(list, { files = {}, flags = {} } = {}) {
  const { root } = createProject({ ...FILES, ...files, ...(list !== undefined && { "testlists/list.txt": list }) });
  const project = openProject(root, {}, { ...flags, testlist: list === undefined ? undefined : "list.txt" }, () => {});
  const selection = selectTests(project.settings, loadOptionsOf(project), root);
  return {
    ...selection,
    project,
    ids: selection.tests.map(({ id, errors }) => (errors.length > 0 ? `invalid ${id}` : id)),
  };
}

describe("a test list", () => {
  test.for([
    [undefined, [...MANY, "gb200/one", "h100/my_config"]],
    ["h100/my_config\ngb200/one\ngb200/one", ["h100/my_config", "gb200/one"]],
    ["gb200/deep/many", MANY],
    ["gb200/deep/many:override_low", [MANY[1]]],
    ["gb200/deep/many:*high", [MANY[0]]],
    ["gb200/deep/many:base", ["gb200/deep/many:base"]],
    ["*low*", [MANY[1]]],
    ["!gb200/deep/*\ngb200/*", ["gb200/one"]],
    ["gb200/deep/", MANY],
    ["tag:nightly", ["gb200/one"]],
    ["configs\\h100\\my config.yaml", ["h100/my_config"]],
    ["\ufeff# note\r\n\r\n\t gb200/one\u00a0 # why\r\n", ["gb200/one"]],
    ["gb200/one\ngb200/deep/many:override_mid", ["gb200/one", "invalid gb200/deep/many:override_mid"]],
    ["gb200/one\n!gb200/deep/many:override_mid", ["gb200/one", "invalid !gb200/deep/many:override_mid"]],
    [
      "gb200/one\n!gb200/won\ntag:nitely\ngb300/*",
      ["gb200/one", "invalid !gb200/won", "invalid tag:nitely", "invalid gb300/*"],
    ],
  ])("%j selects %j", ([list, ids]) => {
    expect(select(list).ids).toEqual(ids);
  });

  test("never drops a broken file that may have been meant", () => {
    const files = { "configs/broken.yaml": "test: {tags: [nightly]\n", "configs/gb200/one.yml": customConfig() };
    expect(select("tag:nightly", { files }).ids).toEqual(["invalid broken", "invalid gb200/one"]);
    expect(select("broken:override_x", { files }).ids).toEqual(["invalid broken"]);
  });

  test.for([
    ["gb200/*:override_low", [MANY[1], "invalid gb200/torn"]],
    ["*low*", [MANY[1], "invalid gb200/torn"]],
    ["*high", [MANY[0]]],
    ["*/deep/*low", [MANY[1]]],
    ["gb200/torn\n!gb200/torn:override_low", ["invalid gb200/torn"]],
    ["gb200/torn\n!*low*", ["invalid gb200/torn"]],
    ["gb200/torn\n!tag:slow", ["invalid gb200/torn"]],
    ["gb200/torn\ngb200/torn:override_low SKIP (bug 1)", ["invalid gb200/torn"]],
    ["gb200/one\ngb200/torn\n!*/torn", ["gb200/one"]],
  ])("with a file whose variants are unknown, %j selects %j and waives nothing", ([list, ids]) => {
    const selection = select(list, { files: { "configs/gb200/torn.yaml": "override_low: {test: {tags: [slow]}\n" } });
    expect(selection.ids).toEqual(ids);
    expect(selection.tests.filter(({ skip }) => skip)).toEqual([]);
  });

  test("a broken file may have a tag from what its base extends", () => {
    const files = { "configs/heir.yaml": "base:\n  extends: _gone.yaml\n" };
    expect(select("tag:nightly", { files }).ids).toEqual(["gb200/one", "invalid heir"]);
  });

  test("counts what another GPU type or a rehearsal leaves out", () => {
    expect(select("*", { flags: { gpu_type: "gb200" } })).toMatchObject({
      ids: ["gb200/one"],
      leftOut: { "not for gb200": 3 },
    });
    expect(select("*", { flags: { simulate: true } }).leftOut).toEqual({ "no servers to simulate": 4 });
  });

  test("keeps any entry and reason, whatever surrounds them", () => {
    const blank = fc.stringMatching(/^[ \t]{0,3}$/);
    const entry = fc.record({
      pattern: fc.stringMatching(/^[a-z][a-z0-9/:*_.-]{0,20}$/),
      excludes: fc.boolean(),
      skip: fc.option(fc.stringMatching(/^[a-z](\(#\d\)|[a-z0-9:/ ]){0,9}[a-z]$/), { nil: undefined }),
    });
    const property = fc.property(
      entry,
      blank,
      blank,
      fc.boolean(),
      ({ pattern, excludes, skip }, before, after, hasComment) => {
        const line = `${before}${excludes ? "!" : ""}${pattern}${skip ? ` SKIP (${skip})` : ""}${after}${hasComment ? " # c" : ""}`;
        expect(parseTestList(`\n${line}\n`, "f")).toEqual([
          { pattern, excludes, skip, location: { file: "f", line: 2, column: 1 } },
        ]);
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

test.for([
  [{ concurrency: 8 }, 0],
  [{ concurrency: 16 }, 1],
  [{ task: "gsm8k" }, 1],
])("a limit at %o gives %i errors before submission, for a load at concurrency 8", ([at, errors]) => {
  const config = {
    schema: 2,
    engine: "simulator",
    roles: { agg: { nodes: 1, workers: 1 } },
    benchmark: { type: "sa-bench", isl: 8, osl: 8, concurrencies: [8] },
    thresholds: [{ metric: "completed", at, min: 1 }],
  };
  const { tests, project } = select("a", { files: { "configs/a.yaml": config } });
  expect(planTest(tests[0], project.settings).errors).toHaveLength(errors);
});

describe("the short cut for -t", () => {
  const matching = (pattern, list, files = {}) => {
    const { project } = select(list, { files });
    return selectMatching(pattern, project.settings, loadOptionsOf(project), project.cwd);
  };

  test("gives the matching tests as the list has them, and counts the others", () => {
    expect(matching(/low$/, "*\n*low SKIP (bug 1)")).toMatchObject({
      tests: [{ id: MANY[1], case: { name: "low" }, skip: { reason: "bug 1" } }],
      leftOut: { "not matched by -t": 3 },
    });
    expect(matching(/gb200/, "*\n!tag:nightly").tests.map(({ id }) => id)).toEqual(MANY);
  });

  test.for([
    ["no test matches", /nothing/, "*", {}],
    ["a tag's tests were not read", /nightly|low/, "tag:nightly\n*low", {}],
    ["a test needs another", /late/, "*", { "configs/late.yaml": customConfig({ test: { needs: ["gb200/one"] } }) }],
    ["a hand-written test may ask for any", /low/, undefined, { "configs/own.disagg.ts": "" }],
  ])("is not taken where %s", ([, pattern, list, files]) => {
    expect(matching(pattern, list, files)).toBeUndefined();
  });
});

test("a compact case is stored alike, and still knows its lines", () => {
  const { project, tests } = select("gb200/one");
  const [{ case: compact }] = selectTests(
    project.settings,
    { ...loadOptionsOf(project), isCompact: true },
    project.cwd,
  ).tests;
  expect(compact.source).toEqual(tests[0].case.source);
  expect(compact.locate("benchmark.type")).toEqual({ ...tests[0].case.locate("benchmark.type"), line: 6 });
});
