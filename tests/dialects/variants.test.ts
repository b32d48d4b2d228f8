import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { caseOf, errorsOf, idsOf, indent, jobOf, load, matching, SIMULATOR, validCases, warningsOf } from "./load.ts";

const BASE = `base:\n  name: job\n  environment: {A: a, B: b}\n${indent(SIMULATOR)}`;
const FAMILY = `${BASE}override_b: {environment: {A: null}}
override_a: {name: own, benchmark: {concurrencies: [9]}}
zip_override_z:
  benchmark: {isl: [16, 32], concurrencies: [[4, 8]]}
  environment: {B: [x, null]}
  test: {tags: [p, q, r]}
zip_override_named: {name: [low lat, max], benchmark: {osl: [1, 2]}}
`;
const lengths = (cases) => cases.map(({ job }) => job.workloads.benchmark.isl);

describe("overrides", () => {
  test("run in order, and are named as srtctl names them", () => {
    expect(validCases(FAMILY).map(({ id, name }) => `${id} ${name}`)).toEqual([
      "t:override_a own",
      "t:override_b job_b",
      "t:low-lat low lat",
      "t:max max",
      "t:zip_override_z_0 job_z_0",
      "t:zip_override_z_1 job_z_1",
    ]);
  });

  test("maps merge, lists replace, null deletes, and our keys are no columns", () => {
    const [a, b, , , first, second] = validCases(FAMILY).map(({ job }) => job);
    expect(a.workloads.benchmark).toMatchObject({ isl: 8, concurrencies: [9] });
    expect([b.env, first.env, second.env]).toEqual([{ B: "b" }, { A: "a", B: "x" }, { A: "a" }]);
    expect(second.workloads.benchmark).toMatchObject({ isl: 32, concurrencies: [4, 8] });
    expect(load(FAMILY).at(-1)?.tags).toEqual(["p", "q", "r"]);
  });

  test.each([
    ["base", ["t:base"]],
    ["override_b", ["t:override_b"]],
    ["zip_override_named", ["t:low-lat", "t:max"]],
    ["zip_override_z[1]", ["t:zip_override_z_1"]],
    ["max", ["t:max"]],
    ["override_?", ["t:override_a", "t:override_b"]],
    ["*b*", ["t:override_b"]],
  ])("the selector %s", (selector, ids) => {
    expect(idsOf(FAMILY, { selector })).toEqual(ids);
  });

  test("a base alone runs, and rows of one name keep apart", () => {
    expect(idsOf(BASE)).toEqual(["t"]);
    expect(idsOf(`${BASE}zip_override_z: {name: [x, x]}`)).toEqual(["t:x", "t:zip_override_z_1"]);
  });

  test("a bad variant leaves the others valid", () => {
    const loaded = load(`${BASE}zip_override_z:\n  benchmark:\n    isl:\n      - 1\n      - x\n`);
    expect(loaded.map(({ errors }) => errors.map(({ line }) => line))).toEqual([[], [12]]);
  });

  test.each([
    [`${BASE}zip_override_z: {benchmark: {isl: [1, 2], osl: [1, 2, 3]}}`, /osl has 3 values, but .*isl has 2/],
    [`${BASE}zip_override_z: {benchmark: {isl: []}}`, /empty list/],
    [`${BASE}zip_override_z: {benchmark: {isl: 1}}`, /has no list/],
    [`${BASE}threshold: []`, /Did you mean thresholds/],
    [`${SIMULATOR}override_a: {}`, /needs a `base`/],
  ])("refuses a file that cannot be expanded (%#)", (text, message) => {
    expect(errorsOf(text)).toEqual(matching(message));
  });

  test("names a selector that matches nothing, and a key that is ignored", () => {
    expect(errorsOf(FAMILY, { selector: "overide_a" })).toEqual(matching(/Did you mean override_a\?/));
    expect(warningsOf(`${BASE}notes: x`)).toEqual(matching(/notes has no effect/));
  });
});

describe("sweeps", () => {
  const SWEPT = SIMULATOR.replace("isl: 8", "isl: '{i}'").replace("[2]", "'{c}'");

  test("are a grid, unless they zip", () => {
    const grid = ["t:i1_c3", "t:i1_c4", "t:i2_c3", "t:i2_c4"];
    expect(idsOf(`${SWEPT}sweep: {i: [1, 2], c: [3, 4]}`)).toEqual(grid);
    expect(idsOf(`${SWEPT}sweep: {mode: grid, parameters: {i: [1, 2], c: [3, 4]}}`)).toEqual(grid);
    expect(idsOf(`${SWEPT}sweep: {mode: zip, i: [1, 2], c: [3, 4]}`)).toEqual(["t:i1_c3", "t:i2_c4"]);
  });

  test("values keep their types, and become text inside text", () => {
    const args = "args: {a: '{f}', b: '{m}', c: 'n{c}-{m}-{node}', d: {f}}";
    const text = `${SWEPT.replace("workers: 1", `workers: 1, ${args}`)}sweep: {i: [1], c: [[1, 2]], f: [false], m: [1.0]}`;
    const { id, job } = caseOf(text);
    expect(id).toBe("t:i1_c1x2_ffalse_m1.0");
    expect(job.roles.agg?.args).toEqual({ a: false, b: { $number: "1.0" }, c: "n1,2-1.0-{node}", d: false });
  });

  test("work under benchmark and inside an override", () => {
    expect(lengths(validCases(SIMULATOR.replace("isl: 8", "sweep: {parameters: {isl: [5, 6]}}")))).toEqual([5, 6]);
    const text = `${BASE}override_s: {benchmark: {isl: '{i}'}, sweep: {i: [5, 6]}}`;
    expect(idsOf(text)).toEqual(["t:override_s_i5", "t:override_s_i6"]);
  });

  test("an unused parameter warns; a repeated point and too many are refused", () => {
    expect(warningsOf(`${SIMULATOR}sweep: {n: [1, 2]}`)).toEqual(matching(/sweep.n has no effect/));
    expect(errorsOf(`${SIMULATOR}sweep: {n: [1, 1]}`)).toEqual(matching(/n1 comes twice/));
    const many = [..."abcdefghij"].map((name) => `${name}: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]`);
    expect(errorsOf(`${SIMULATOR}sweep: {${many}}`)).toEqual(matching(/over the limit of 10,000/));
  });

  test("IDs are distinct, plain, and do not depend on the other values", () => {
    const ids = (values) => idsOf(`${SIMULATOR}environment: {V: '{v}'}\nsweep: {v: ${JSON.stringify(values)}}`);
    const property = fc.property(fc.uniqueArray(fc.string(), { minLength: 2, maxLength: 5 }), (values) => {
      const all = ids(values);
      expect(new Set(all).size).toBe(values.length);
      expect(all.join("")).not.toMatch(/[\s[\]*#!]/);
      expect(ids(values.slice(1))).toEqual(all.slice(1));
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe("extends", () => {
  const files = { "_r/family.yaml": FAMILY, "_r/plain.yaml": SIMULATOR };

  test("a wrapper has the variants of its file, and its keys win", () => {
    const cases = validCases("extends: _r/family.yaml\nbenchmark: {isl: 99}", { files });
    expect(cases.map(({ id }) => id)).toEqual(idsOf(FAMILY));
    expect(new Set(lengths(cases))).toEqual(new Set([99]));
    expect(cases[0].source.files.map(({ path }) => path.split("/").at(-1))).toEqual(["t.yaml", "family.yaml"]);
  });

  test("a selector picks variants, and one alone has the wrapper's ID", () => {
    expect(idsOf("extends: _r/family.yaml:zip_override_named", { files })).toEqual(["t:low-lat", "t:max"]);
    expect(caseOf("extends: _r/family.yaml:override_b", { files })).toMatchObject({ id: "t", name: "job_b" });
    const swept = { "_s.yaml": `${SIMULATOR.replace("8", "'{i}'")}sweep: {i: [5, 6]}` };
    expect(lengths(validCases("extends: _s.yaml:i6", { files: swept }))).toEqual([6]);
  });

  test("nests, merges a list in order, and can stand in for base", () => {
    const more = {
      ...files,
      "_r/one.yaml": "extends: plain.yaml\nenvironment: {A: 1, B: 1}",
      "_two.yaml": "environment: {B: 2}",
    };
    const job = jobOf("extends: [_r/one.yaml, _two.yaml]\nengine: {decode_ms: 3}\noverride_x: {environment: {C: 3}}", {
      files: more,
    });
    expect(job.env).toEqual({ A: "1", B: "2", C: "3" });
    expect(job.engine).toEqual({ type: "simulator", settings: { decode_ms: 3 } });
  });

  test("an error names the file that holds it", () => {
    const [{ errors }] = load("extends: _bad.yaml", { files: { "_bad.yaml": `${SIMULATOR}nmae: x` } });
    expect(errors).toMatchObject([{ file: expect.stringMatching(/_bad.yaml$/), line: 5, key: "nmae" }]);
  });

  test("refuses a missing file, a cycle and an explosion", () => {
    expect(errorsOf("name: x\nextends: _gone.yaml")).toEqual(matching(/^2 extends .*_gone.yaml does not exist/));
    expect(errorsOf("extends: _a.yaml", { files: { "_a.yaml": "extends: t.yaml" } })).toEqual(
      matching(/extends cycle/),
    );
    const doubling = Array.from({ length: 30 }, (_, n) => [
      `_${n}.yaml`,
      n ? `extends: [_${n - 1}.yaml, _${n - 1}.yaml]` : "name: x",
    ]);
    expect(errorsOf("extends: _29.yaml", { files: Object.fromEntries(doubling) })).toEqual(
      matching(/extends explosion/),
    );
  });
});

describe("--set and --unset", () => {
  test("values are YAML, but maps, comments and what is not YAML stay text", () => {
    const values = ["a=2", "b=[1, x]", 'c={"k": 1}', "d=", "e=x #y", "f=[open", '"g.h"=1.0', "i=k=v", "j='2'"];
    const { args } = jobOf(SIMULATOR, { set: values.map((each) => `roles.agg.args.${each}`) }).roles.agg ?? {};
    expect(args).toEqual({
      a: 2,
      b: [1, "x"],
      c: '{"k": 1}',
      d: "",
      e: "x #y",
      f: "[open",
      "g.h": { $number: "1.0" },
      i: "k=v",
      j: "2",
    });
  });

  test("reach every variant, and sets come before unsets", () => {
    const cases = validCases(FAMILY, {
      set: ["benchmark.isl=7", "environment.B=q"],
      unset: ["environment.B", "absent.key"],
    });
    expect(lengths(cases)).toEqual([7, 7, 7, 7, 7]);
    expect(cases.some(({ job }) => "B" in job.env)).toBe(false);
  });

  test("come before sweeps, and index lists", () => {
    const text = `${SIMULATOR.replace("8", "'{i}'")}sweep: {i: [5, 6]}`;
    const { workloads, engine } = jobOf(text, {
      set: ["sweep.i=[3]", "benchmark.concurrencies[0]=6", "engine.decode_ms=1"],
    });
    expect(workloads.benchmark).toMatchObject({ isl: 3, concurrencies: [6] });
    expect(engine).toMatchObject({ settings: { decode_ms: 1 } });
  });

  test("both count a negative index from the end", () => {
    const edits = { set: ["benchmark.concurrencies[-2]=3"], unset: ["benchmark.concurrencies[-1]"] };
    expect(jobOf(SIMULATOR.replace("[2]", "[1, 2, 4]"), edits).workloads.benchmark).toMatchObject({
      concurrencies: [1, 3],
    });
  });

  test.each([
    ["benchmark.ils=1", /Did you mean benchmark.isl\? \(from --set benchmark.ils\)/],
    ["benchmark.isl=x", /whole number.*from --set/],
    ["benchmark.concurrencies[3]=1", /has no item 3.*from --set/],
    ["benchmark.isl.x=1", /benchmark.isl is not a map/],
    ["slurm.time_limit=60", /ambiguous.*from --set/],
    ["benchmark.isl", /KEY=VALUE/],
    ["a..b=1", /expected a key/],
  ])("refuses %s", (edit, message) => {
    expect(errorsOf(SIMULATOR, { set: [edit] })).toEqual(matching(message));
  });
});

test("a stored config loads as the same single case", () => {
  for (const first of validCases(FAMILY, { set: ["roles.agg.args.x=1.0", "environment.E=on"] })) {
    const again = caseOf(first.source.resolved);
    expect(again).toMatchObject({ id: "t", name: first.name, seriesKey: first.seriesKey });
    expect(again.job).toEqual(first.job);
  }
});
