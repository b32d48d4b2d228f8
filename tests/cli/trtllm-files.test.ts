import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseResultFile } from "../../harness/parsers/index.ts";
import { PERF_COLUMNS, readPerfCsv } from "../../harness/parsers/perf-csv.ts";
import { compareBackends } from "../../harness/reports/backend-pairs.ts";
import { folderWith } from "../dialects/load.ts";
import { CHECKOUT, createProject } from "../support/project.ts";
import { GSM8K, iterationLine, trtllmConfig } from "../support/trtllm.ts";

const REAL_CSV = join(CHECKOUT, "../shared/corpus/trtllm/results/perf_script_test_results.csv");

function csv(...rows) {
  const lines = rows.map(([stem, value, type = "SERVER_MEDIAN_TTFT"]) => {
    const cells = { test_name: `test_benchmark[${stem}]_con:4`, perf_metric: value, metric_type: type, state: "valid" };
    return PERF_COLUMNS.map((name) => cells[name] ?? "").join();
  });
  return [PERF_COLUMNS.join(), ...lines].join("\n");
}

const rowsOf = (text) => readPerfCsv(join(folderWith({ "r.csv": text }), "r.csv"));

describe("NIXL against UCX", () => {
  test("takes a rerun's row, knows which way is worse, and names a missing half", async () => {
    const throughput = "SERVER_OUTPUT_TOKEN_THROUGHPUT";
    const text = csv(
      ["disagg_perf_a_ccb-DEFAULT", 200],
      ["disagg_perf_a_ccb-UCX", 100],
      ["disagg_perf_a_ccb-DEFAULT", 104],
      ["disagg_perf_a_ccb-DEFAULT", 90, throughput],
      ["disagg_perf_a_ccb-UCX", 100, throughput],
      ["disagg_perf_b_ccb-UCX", 1],
      ["wideep_perf_c_ccb-NIXL", 1],
    );
    expect(compareBackends(await rowsOf(text), () => 5)).toMatchObject({
      pairs: [
        { difference: 4, status: "Pass" },
        { difference: -10, regression: 10, status: "Fail" },
      ],
      unpaired: ["test_benchmark[disagg_perf_b_ccb-UCX]_con:4 has no NIXL half"],
    });
  });

  test("refuses a row that is cut short or has no number, by its line", async () => {
    await expect(rowsOf(csv(["a", 1], ["a", "n/a"]))).rejects.toThrow(/r.csv: line 3: perf_metric is n\/a/);
    await expect(rowsOf(`${csv(["a", 1])}\nx,y`)).rejects.toThrow(/r.csv: line 3: expected 17 cells, got 2/);
    await expect(rowsOf("a,b\n1,2")).rejects.toThrow(/with the columns test_name/);
  });

  test("reads a file that a spreadsheet saved again", async () => {
    const saved = `Nightly\r\n${csv(["a", 236.92]).replaceAll(",", ";").replace("236.92", "236,92")}`;
    expect(await rowsOf(saved)).toMatchObject([{ line: 3, concurrency: 4, metric: "ttft_ms.p50", value: 236.92 }]);
  });

  test("the command takes a threshold for each metric, and fails on a missing file", async () => {
    const project = createProject({ "r.csv": csv(["disagg_perf_a_ccb-NIXL", 110], ["disagg_perf_a_ccb-UCX", 100]) });
    const [strict, loose, missing] = await Promise.all([
      project.disagg(["compare", "r.csv", "--output", "pairs.csv"]),
      project.disagg(["compare", "r.csv", "--threshold", "SERVER_MEDIAN_TTFT=20"]),
      project.disagg(["compare", "none.csv"]),
    ]);
    expect([strict, loose, missing].map(({ exitCode }) => exitCode)).toEqual([1, 0, 1]);
    expect(project.read("pairs.csv")).toContain("SERVER_MEDIAN_TTFT,110,100,10,10,Fail");
  });

  test.skipIf(!existsSync(REAL_CSV))("gives the known differences of a real file, where that is present", async () => {
    const { pairs, unpaired } = compareBackends(await readPerfCsv(REAL_CSV), () => 5);
    const summary = (type) => {
      const own = pairs.filter((pair) => pair.type === type).map(({ difference }) => difference);
      return [own.length, Math.min(...own).toFixed(1), Math.max(...own).toFixed(1), own.filter((it) => it > 5).length];
    };
    expect(summary("DISAGG_SERVER_TTFT")).toEqual([23, "-21.2", "17.5", 8]);
    expect(summary("DISAGG_SERVER_E2EL")).toEqual([23, "-2.3", "2.5", 0]);
    expect(unpaired).toHaveLength(1);
  });
});

test("the step time is that of the most common batch, without the first steps or those after an idle one", async () => {
  const log = [
    iterationLine(0, "N/A"),
    iterationLine(4, "900ms"),
    iterationLine(5, "10ms"),
    iterationLine(6, "11ms"),
    iterationLine(7, "12ms", { batch: 0 }),
    iterationLine(8, "800ms"),
    iterationLine(9, "15ms"),
    iterationLine(10, "2ms", { batch: 1 }),
  ];
  const { results } = await parseResultFile(join(folderWith({ "gen.log": log.join("") }), "gen.log"));
  expect(results).toMatchObject([{ metrics: { "step_time_ms.mean": 12, "step_time_ms.p50": 11 } }]);
});

describe("disagg judge, on a folder of the old launcher", () => {
  const block = (concurrency, completed = concurrency * 2) => `Maximum request concurrency: ${concurrency}
============ Serving Benchmark Result ============
Successful requests:                     ${completed}
Benchmark duration (s):                  2.00
Total input tokens:                      ${completed * 64}
Total generated tokens:                  ${completed * 8}
Request throughput (req/s):              4.00
Output token throughput (tok/s):         32.00
Total Token throughput (tok/s):          288.00
Median TTFT (ms):                        ${concurrency}0.50
Median E2EL (ms):                        90.00
==================================================
Benchmark with concurrency ${concurrency} done
`;
  const scores = (score) => ({
    results: { gsm8k: { "exact_match,flexible-extract": score } },
    "n-samples": { gsm8k: { effective: 1319 } },
  });
  const pattern = String.raw`
    ^.*?Median\ TTFT\ \(ms\):\s+([0-9.]+).*?$\n   # the figure
    (?:.*\n)*?
    ^Benchmark\ with\ concurrency\ (\d+)\ done`;
  const config = trtllmConfig(GSM8K, { metadata: { metrics: { extractor_pattern: pattern, metric_names: ["OWN"] } } });

  test.concurrent.for([
    ["passed", block(4) + block(8), 1205 / 1319, "16 of 16 requests"],
    ["regressed", block(4) + block(8), 1204 / 1319, "accuracy"],
    ["failed", block(4), 0.95, "concurrency 8: no result"],
    ["failed", block(4) + block(8, 15), 0.95, "15 of 16 requests"],
  ] as const)("%s (%#)", async ([status, log, score, said], context) => {
    const files = {
      "test_configs/disagg/stress/m.yaml": config,
      "logs/6_bench.log": log,
      "logs/accuracy_eval_gsm8k/m/results_1.json": JSON.stringify(scores(score)),
    };
    const run = await createProject(files, { context }).disagg(["judge", "disagg_stress_m", "logs", "--json"]);
    const verdict = JSON.parse(run.stdout);
    expect([verdict.status, run.exitCode], run.all).toEqual([status, status === "passed" ? 0 : 1]);
    expect(verdict.cause?.message ?? run.stdout).toContain(said);
    expect(verdict.results).toContainEqual({ point: { concurrency: 4 }, metrics: { "custom.OWN": 40.5 } });
  });
});
