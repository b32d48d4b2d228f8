import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { marked } from "marked";
import { describe, expect, onTestFinished, test } from "vitest";
import { resultsCsvOf } from "../../harness/reports/csv.ts";
import { junitOf } from "../../harness/reports/junit.ts";
import { markdownOf } from "../../harness/reports/markdown.ts";
import { mergeResults } from "../../harness/reports/merge.ts";
import { isAllWell } from "../../harness/reports/results.ts";
import { appendStepSummary } from "../../harness/reports/step-summary.ts";
import { reportViewOf } from "../../harness/reports/view/report.ts";
import { csvOf } from "../../harness/support/csv.ts";
import { attempt, failed, HOSTILE, night, regressed, sweep, verdict } from "./night.ts";

const kvbench = regressed("kvbench", "bandwidth_gb_s", 45, 50, { kind: "ranks" });
const rowsOf = (markdown) => markdown.split("\n").filter((line) => /^\| [^S-]/.test(line));

describe("summary.md", () => {
  test("puts the widest regression first, with its age, what changed and what to type", () => {
    const tests = [verdict("a"), failed("b", "no memory"), regressed("c", "accuracy", 0.89, 0.9), sweep("d", 3)];
    const markdown = markdownOf(night(tests));
    expect(markdown).toMatch(/^## 🔴 2 of 4 tests regressed, 1 failed\n/);
    expect(rowsOf(markdown).map((row) => row.split(" | ")[1])).toEqual(["d", "c", "b", "a"]);
    expect(markdown).toContain("Regressed in 3 runs in a row, since 2027-01-13");
    expect(markdown).toContain("image.name: engine:42 -\\> engine:45");
    expect(markdown).toContain("npx disagg rerun d --run 20270115-020000-aaaaaa");
  });

  test("suggests a time limit as a config takes it", () => {
    const timeLimit = { limitSeconds: 14_400, suggestedSeconds: 4500, longestSeconds: 2950, runs: 12 };
    expect(markdownOf(night([verdict("a", { timeLimit }), verdict("b")]))).toMatch(
      /time limits\n\n- a: 01:15:00 in place of 4h: the longest of its last 12 jobs took 49m 10s\n$/,
    );
  });

  test("labels simulated figures", () => {
    const rows = rowsOf(markdownOf(night([verdict("mock", { simulated: true }), verdict("real")])));
    expect(rows.map((row) => row.includes("(simulated)"))).toEqual([true, false]);
    expect(markdownOf(night([verdict("a")], { simulated: true }))).toContain("All figures are simulated");
  });

  test("names a fabric regression beside the regressed serving tests of its cluster, and no other", () => {
    const east = night([
      sweep("slow", 1),
      verdict("fine"),
      kvbench,
      regressed("own", "goodput", 1, 2, { kind: "ranks" }),
    ]);
    const west = night([sweep("elsewhere", 1)], { id: "20270115-020000-bbbbbb", cluster: "west" });
    const noted = rowsOf(markdownOf(mergeResults([east, west]))).filter((row) => row.includes("The fabric"));
    expect(noted).toEqual([expect.stringMatching(/slow on east.*kvbench: bandwidth_gb_s is 10.0% below its limit/)]);
    expect(markdownOf(night([sweep("slow", 1), { ...kvbench, status: "passed" }]))).not.toContain("The fabric");
  });

  test("keeps text from logs and configs as text", () => {
    const text = `${HOSTILE}\n# h\n1. i\n---\n- j www.example.test https://example.test/k @someone`;
    const cause = { class: text, message: text, hint: text, evidence: { file: text, line: 1, text } };
    const attempts = [attempt({ logsUrl: "javascript:alert(1)" })];
    const html = marked.parse(markdownOf(night([failed(text, "", { cause, attempts })], { labels: { [text]: text } })));
    const count = (tag) => html.split(new RegExp(`<${tag}[ >]`)).length - 1;
    const tags = new Set([...html.matchAll(/<([^/ >]+)/g)].map(([, name]) => name));
    expect([...tags].sort().join(" ")).toBe("code h2 h3 li p pre table tbody td th thead tr ul");
    expect([count("td"), count("ul"), count("pre")]).toEqual([4, 1, 2]);
    expect(html).toContain("&amp;amp; `a` ``` | *b* _c_ [d](e) ~f~ $g$ \\");
  });

  test("fits into what is left of a step's summary", () => {
    const folder = mkdtempSync(join(tmpdir(), "disagg-step-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const [path, warnings] = [join(folder, "step.md"), []];
    const results = night(Array.from({ length: 200 }, (_, index) => failed(`t${index}`, "é".repeat(300))));
    const append = (file) => appendStepSummary(results, { GITHUB_STEP_SUMMARY: file }, (text) => warnings.push(text));
    writeFileSync(path, "x".repeat(1_000_000));
    for (let times = 0; times < 20 && warnings.length === 0; times++) append(path);
    expect(statSync(path).size).toBeLessThan(1024 * 1024);
    expect(readFileSync(path, "utf8")).toMatch(/^x+\n## 🔴 200 of 200 tests failed.* \|\n\nThis summary is cut short/s);
    append(folder);
    expect(warnings).toEqual([expect.stringContaining("limit of 1 MiB"), expect.stringContaining("could not write")]);
  });
});

test("every failed assertion of a hand-written test is in the summary and the page", () => {
  const cause = { class: "assertion", message: "keeps up: too slow\nscales: too flat" };
  const results = night([verdict("a.disagg.ts", { status: "regressed", cause, attempts: [], results: [] })]);
  expect(markdownOf(results)).toContain("- keeps up: too slow\n- scales: too flat");
  expect(reportViewOf(results).tests[0].cause).toEqual(cause);
});

describe("results.csv", () => {
  test("has a row for each figure with its limits, and one for a test without any", () => {
    const rows = parse([...resultsCsvOf(night([sweep("a", 1), failed("b", "no memory")]))].join(""), { columns: true });
    const row = rows.find(({ metric, concurrency }) => metric === "output_throughput" && concurrency === "8");
    expect(row).toMatchObject({ test: "a", cluster: "east", unit: "tok/s", simulated: "false", max: "", ok: "false" });
    expect(Number(row.min)).toBeCloseTo(Number(row.baseline) * 0.95);
    expect(rows.at(-1)).toMatchObject({ test: "b", status: "failed", cause: "gpu_oom", metric: "", value: "" });
  });

  test("keeps formulas as text and numbers as numbers", () => {
    const cells = ["=1+1", "+1", "-1", "@a", " \t=a", "a;=b", 'a,"b"\nc', "a=b", -1.5, null];
    expect(parse(csvOf([cells]))).toEqual([
      ["'=1+1", "'+1", "'-1", "'@a", "' \t'=a", "a;'=b", 'a,"b"\nc', "a=b", "-1.5", ""],
    ]);
  });
});

describe("merging", () => {
  const shard = (index, tests, cluster = "east") =>
    night(tests, { id: `20270115-020000-${cluster}${index}`, cluster, shard: { index, count: 2 } });
  const blamed = { attempts: [attempt({ suspectNodes: ["node01"] })] };

  test("counts a run once, in any order and through earlier merges", () => {
    const [one, two] = [shard(1, [verdict("a", blamed)]), shard(2, [verdict("b", blamed)])];
    const merged = mergeResults([one, two]);
    expect(mergeResults([two, merged, one])).toEqual(merged);
    expect(merged.run).toMatchObject({ cluster: "east", gpuHours: 12, flakyNodes: { node01: 2 } });
    expect(isAllWell(merged)).toBe(true);
  });

  test("is red while a cluster lacks a shard, and keeps clusters apart", () => {
    const east = [shard(1, [verdict("a", blamed)]), shard(2, [verdict("b")])];
    const merged = mergeResults([...east, shard(1, [verdict("a", blamed)], "west")]);
    expect(isAllWell(merged)).toBe(false);
    expect(merged.run.flakyNodes).toEqual({});
    const { alerts, tests } = reportViewOf(merged);
    expect(alerts).toEqual([{ text: "Shard 2 of 2 on west is missing, with its tests." }]);
    expect(tests.map(({ key }) => key)).toEqual(["a (east)", "a (west)", "b (east)"]);
    expect(tests[1].commands[0].command).toBe("npx disagg rerun a --run 20270115-020000-west1");
    expect([...junitOf(merged)].join("").match(/classname="[^"]*" name="a"/g)).toEqual([
      'classname="disagg.east" name="a"',
      'classname="disagg.west" name="a"',
    ]);
  });

  test("lets no later pass hide a regression", () => {
    const later = night([verdict("kvbench")], { id: "20270115-090000-aaaaaa" });
    const { tests, isAllWell } = reportViewOf(mergeResults([night([kvbench]), later]));
    expect([isAllWell, new Set(tests.map(({ key }) => key)).size]).toEqual([false, 2]);
  });
});

describe("the charts' data", () => {
  const [view] = reportViewOf(night([sweep("a", 6)])).tests;

  test("has the curve over the baseline's, per GPU and per user", () => {
    const [current, baseline] = view.charts[0].charts[0].lines;
    expect(baseline.points[0]).toEqual({ x: 119.05, y: 119.05, note: "concurrency=8" });
    expect(baseline.points.map(({ y }, index) => (y / current.points[index].y).toFixed(1))).toEqual(
      Array(4).fill("1.3"),
    );
  });

  test("opens on a missed metric's trend, with its band, its red runs and its change", () => {
    const [{ label, values, regressed, changes, band }] = view.trends;
    expect([label.split(" ")[0], values.length, view.trendRuns.length]).toEqual(["output_throughput", 46, 46]);
    expect(regressed).toEqual([40, 41, 42, 43, 44, 45]);
    expect(changes).toEqual([{ index: 40, label: expect.stringMatching(/^−(19|20)\.\d%$/) }]);
    expect(band.low / band.level).toBeCloseTo(0.95);
  });

  test("splits a job's time into stages, whatever the clocks say", () => {
    const skewed = attempt({ startedAt: "2027-01-15T01:59:59Z" });
    const neverStarted = attempt({ startedAt: undefined, benchmarkAt: undefined });
    const { bars } = reportViewOf(night([verdict("a", { attempts: [attempt(), skewed, neverStarted] })])).timeline;
    expect(bars.map(({ stage, from, to }) => `${stage} ${from / 60}-${to / 60}`)).toEqual([
      ...["queue 0-5", "startup 5-15", "benchmark 15-35"],
      ...["queue 0-0", "startup 0-15", "benchmark 15-35"],
      "queue 0-35",
    ]);
  });
});
