import { afterAll, describe, expect, test } from "vitest";
import { IncompleteResultError, patternProblem, UnknownFormatError } from "../../harness/parsers/index.ts";
import {
  AIPERF,
  block,
  CSV,
  LM_TABLE,
  NEMO_TABLE,
  parse,
  REPEATS,
  removeSamples,
  resultsOf,
  SERVING,
  save,
  TABLE,
} from "./samples.ts";

afterAll(removeSamples);

const FIGURES = { completed: 80, output_tokens: 8000, "ttft_ms.p50": 31.5, "e2e_ms.p99.9": 900 };

describe("serving clients", () => {
  test("a latency with no unit is in seconds", async () => {
    const run = { completed: 4, output_throughput: 9, median_ttft: 1.5, p99_tpot_ms: 20, p99_tpot: 7 };
    expect((await resultsOf(run))[0].metrics).toMatchObject({ "ttft_ms.p50": 1500, "tpot_ms.p99": 20 });
  });

  test("JSON", async () => {
    expect(await parse(SERVING)).toEqual({
      format: "sa-bench-json",
      kind: "json",
      results: [
        { point: { concurrency: 8 }, metrics: { ...FIGURES, requested: 80, duration_s: 4, output_throughput: 2000 } },
      ],
    });
  });

  test("a client that could not keep up says so", async () => {
    expect((await parse({ ...SERVING, client_limited: true })).clientLimit).toContain("keep up");
  });

  test("appended runs, with Python's NaN and Infinity", async () => {
    const run = (rate) => JSON.stringify(SERVING).replace('"inf"', rate).replace("31.5", "NaN");
    const results = await resultsOf(`${run("Infinity")}\n${run("2.5")}\n`);
    expect(results.map((result) => result.point)).toEqual([{ concurrency: 8 }, { concurrency: 8, request_rate: 2.5 }]);
    expect(results[0].metrics).not.toHaveProperty(["ttft_ms.p50"]);
  });

  test("the console's block, by whole labels", async () => {
    expect(await resultsOf(`Namespace(seed=0, num_prompts=90)\n${block()}`)).toEqual([
      { point: { concurrency: 8 }, metrics: { ...FIGURES, requested: 90, output_throughput: 2000.5 } },
    ]);
  });

  test("warm-ups are not results", async () => {
    const run = (c) => `${block(c, "1.00")}Running benchmark with concurrency: ${c}\n${block(c, `${c}00.00`)}`;
    const results = await resultsOf(run(4) + run(8));
    expect(results.map((result) => result.metrics.output_throughput)).toEqual([400, 800]);
    await expect(parse(`SA-Bench Config: isl=1\n${block()}`)).rejects.toThrow("lacks the measured run");
    await expect(parse(`${run(4)}Running benchmark with concurrency: 8\n`)).rejects.toThrow("concurrency 8 lacks");
  });

  test("ranks whose lines interleave", async () => {
    const [a, b] = [block(4, "400.00").split("\n"), block(8, "800.00").split("\n")];
    const results = await resultsOf(a.map((line, at) => `0: ${line}\n1: ${b[at]}\n`).join(""));
    expect(results.map(({ point, metrics }) => [point.concurrency, metrics.output_throughput])).toEqual([
      [4, 400],
      [8, 800],
    ]);
  });
});

describe("aiperf and genai-perf", () => {
  test("JSON, in our units and without the warm-up", async () => {
    const latencies = { "e2e_ms.mean": 1500, "e2e_ms.p99": 2000, "tpot_ms.mean": 4 };
    expect(await resultsOf(AIPERF)).toEqual([
      {
        point: { concurrency: 4 },
        metrics: { requested: 20, completed: 20, failed: 0, request_throughput: 5, ...latencies },
      },
    ]);
  });

  test("a run in which every request failed", async () => {
    const file = { error_request_count: { unit: "requests", avg: 7 }, was_cancelled: false };
    expect(await resultsOf(file)).toEqual([{ point: {}, metrics: { failed: 7 } }]);
  });

  test("the warm-up phase's own export", async () => {
    save({ phases: [{ phase_name: "heat", phase_kind: "warmup" }] }, "phase_manifest.json");
    await expect(parse(AIPERF, "phases/heat/export.json")).rejects.toThrow(UnknownFormatError);
    expect(await resultsOf(AIPERF, "phases/profiling/export.json")).toHaveLength(1);
  });

  test("a CSV, also as a German spreadsheet saves it", async () => {
    const results = await resultsOf(CSV);
    expect(results[0].metrics).toMatchObject({ "e2e_ms.mean": 1500, "tpot_ms.p99": 5.25, output_throughput: 1234.56 });
    expect(results[0].metrics).not.toHaveProperty(["tpot_ms.p50"]);
    const german = `sep=;\nMetric;avg;min;p50;p99\nRequest Latency (ms);1.500;900,25;1.400,1;2000
Inter Token Latency (ms);4;3;;5,25\n;;;;\nMetric;Value;;;\nOutput Token Throughput (tokens/sec);1234,56;;;
Request Count;20;;;\nRequest Throughput (requests/sec);5,25E+00;;;`;
    expect(await resultsOf(german)).toEqual(results);
  });

  test("tables with wrapped labels, one run after another", async () => {
    const metrics = {
      "e2e_ms.mean": 1500,
      "e2e_ms.p99": 2000,
      output_throughput: 1234.56,
      request_throughput: 5.25,
      duration_s: 3.81,
    };
    expect(await resultsOf(TABLE + TABLE.replace("\n4 --", "\n16 --"))).toEqual([
      { point: { concurrency: 4 }, metrics },
      { point: { concurrency: 16 }, metrics },
    ]);
  });

  test("the table of errors counts as failures", async () => {
    const errors =
      "NVIDIA AIPerf | Error Summary\n┃ Code ┃ Type ┃ Message ┃ Count ┃\n│ 500 │ Oops │ a | b │ 3 │\n└──┘\n";
    expect((await resultsOf(errors + TABLE))[0].metrics.failed).toBe(3);
  });

  test("genai-perf's table", async () => {
    const parsed = await parse(TABLE.replace("   Metric ┃", "Statistic ┃").replace("AIPerf", "GenAI-Perf"));
    expect(parsed.format).toBe("genai-perf-console");
  });
});

describe("accuracy", () => {
  const scores = (results) => results.map(({ point, metrics }) => [point.task, point.filter, metrics.accuracy]);

  test("lm-eval's JSON has a result for each filter", async () => {
    const quiz = { "exact_match,strict": 0.1, "exact_match_stderr,strict": "N/A", "exact_match,loose": 0.8 };
    expect(await resultsOf({ results: { quiz }, "n-samples": { quiz: { original: 99, effective: 10 } } })).toEqual([
      { point: { task: "quiz", filter: "strict" }, metrics: { accuracy: 0.1, samples: 10 } },
      { point: { task: "quiz", filter: "loose" }, metrics: { accuracy: 0.8, samples: 10 } },
    ]);
  });

  test.each([
    [
      "lm-eval's table",
      LM_TABLE,
      [
        ["quiz", null, 0.5],
        ["birds", null, 0.6],
      ],
    ],
    ["SGLang's mean of repeats", REPEATS, [["longbench_v2", undefined, 0.75]]],
    ["SGLang's few-shot script", "Accuracy: 0.900\nInvalid: 0.000\n", [[undefined, undefined, 0.9]]],
    ["SGLang's JSON", { score: 0.4, "score:std": 0.49 }, [["gpqa", undefined, 0.4]]],
    ["NeMo Skills' JSON", { hle: { "pass@1": { num_entries: 8, judge_correct: 25 } } }, [["hle", "pass@1", 0.25]]],
    [
      "NeMo Skills' mean",
      { hle: { greedy: { num_entries: 8, correct: { avg: 25, std: 2 } } } },
      [["hle", "greedy", 0.25]],
    ],
    ["NeMo Skills' table", NEMO_TABLE, [["aime25", "pass@1[avg-of-4]", 0.5]]],
    ["our evaluator", { format: "disagg-eval", task: "gsm8k", accuracy: 0, samples: 5 }, [["gsm8k", undefined, 0]]],
  ])("%s", async (_, content, expected) => {
    expect(scores(await resultsOf(content, "gpqa_org_model.json"))).toEqual(expected);
  });
});

describe("a command's own output", () => {
  const results = [{ point: { size: 4 }, metrics: { output_throughput: 12 } }];

  test("our JSON, in a file or among other lines", async () => {
    expect(await resultsOf({ results })).toEqual(results);
    expect(await resultsOf(`{"level": "info"}\nstarting\n${JSON.stringify({ results }, null, 2)}\ndone\n`)).toEqual(
      results,
    );
  });

  test("several formats in one log", async () => {
    const parsed = await parse(block() + LM_TABLE + TABLE);
    expect(parsed.format).toBe("serving-console+aiperf-console+lm-eval-table");
    expect(parsed.results).toHaveLength(4);
  });

  test("patterns", async () => {
    const pattern = {
      regex: "^(?<mode>\\w+) c=(?P<concurrency>\\d+) (?<goodput>\\S+) (?<tail>\\S+)",
      metrics: { tail: "ttft_ms.p99" },
    };
    expect(await resultsOf("0: fast c=4 1,200.5 9\n", "x.log", [pattern])).toEqual([
      { point: { mode: "fast", concurrency: 4 }, metrics: { goodput: 1200.5, "ttft_ms.p99": 9 } },
    ]);
    await expect(parse("fast c=4 nan 9\n", "x.log", [pattern])).rejects.toThrow("lacks a number for goodput");
    await expect(parse("nothing\n", "x.log", [pattern])).rejects.toThrow("no line matches");
  });

  test.each([
    [{ regex: "(" }, "Invalid regular expression"],
    [{ regex: "(?<godput>.)" }, "Did you mean goodput?"],
    [{ regex: "(?<a>.)", metrics: { b: "goodput" } }, "no group named b"],
    [{ regex: "(?<a>.)", metrics: { a: "ttft" } }, "ttft is not a metric"],
  ])("%j can give no result", (pattern, problem) => {
    expect(patternProblem(pattern)).toContain(problem);
  });
});

test.each([
  ["an empty file", ""],
  ["a binary file", Buffer.from([137, 80, 78, 71, 0, 0, 0, 13])],
  ["a server's log", "[INFO] ready\nScore: 3\nAccuracy: high\n"],
  ["a config that is printed in part", 'args:\n{"num_prompts": 3, "seed\nready\n'],
  ["per-request records, the last one torn", '{"metrics": {"request_latency": {"value": 1}}}\n{"completed": 1, "met'],
  ["prompts", { data: [{ payloads: ["x".repeat(3e6)] }] }],
  ["someone else's results", { results: [{ name: "a", metrics: { speed: 1 } }] }],
  ["someone else's CSV", "Metric,Value\nGoodput,3\n"],
  ["a table too narrow for its numbers", TABLE.replace("1,234.56", "1,2…")],
])("%s is of no known format", async (_, content) => {
  const error = await parse(content, "other.json").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UnknownFormatError);
  expect(error.message).toContain("other.json: ");
});

test.each([
  [JSON.stringify(SERVING).slice(0, -9), "closing bracket"],
  [`${JSON.stringify(SERVING)}\n{"da`, "closing bracket"],
  [{ ...SERVING, output_throughput: null }, "output_throughput"],
  [block().slice(0, -60), "closing line"],
  [{ ...AIPERF, was_cancelled: true }, "cancelled"],
  [{ ...AIPERF, is_complete: false, incomplete_reason: "records stalled" }, "records stalled"],
  [{ ...AIPERF, request_latency: { unit: "ticks", avg: 1 } }, "ticks"],
  [CSV.slice(0, CSV.indexOf("\n\n")), "request throughput"],
  [CSV.slice(0, -2), "end of its number"],
  ["Metric,avg,min,p99\n", "lacks its rows"],
  [TABLE.slice(0, TABLE.indexOf("└")), "bottom border"],
  [TABLE.replace("3.81 sec", "3.81 sec (cancelled early)"), "cancelled"],
  [LM_TABLE.slice(0, 170), "cut short"],
  [{ results: [{ point: {}, metrics: { output_thruput: 1 } }] }, "Did you mean output_throughput?"],
])("an incomplete result (%#) says what it lacks", async (content, lack) => {
  const error = await parse(content, "torn.out").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(IncompleteResultError);
  expect(error.message).toContain("torn.out: ");
  expect(error.message).toContain(lack);
});
