import { dirname } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { hintFor, loadRules, STOP_MARKER, triage } from "../../harness/triage/index.ts";
import { lastWords } from "../../harness/triage/last-words.ts";
import { removeSamples, save } from "../parsers/samples.ts";
import { FAILURES, HEALTHY } from "./lines.ts";

afterAll(removeSamples);

const rules = loadRules();
const causeOf = (...logs) =>
  triage(
    logs.map((lines, at) => save(lines.join("\n"), `${at}.log`)),
    rules,
  );
const line = (name) => FAILURES.find(([each]) => each === name)[1];
const TRACEBACK = "Traceback (most recent call last):";
const PEER_GONE = "ncclRemoteError: A call failed possibly due to a network error or a remote process exiting";

test.each(FAILURES)("%s: %s", async (name, text) => {
  expect(await causeOf(["starting", text, "bye"])).toMatchObject({
    class: name,
    evidence: { line: 2, text },
    hint: hintFor(name),
  });
});

test.each(HEALTHY)("harmless: %s", async (text) => {
  expect((await causeOf([text])).class).toBe("none");
});

test.each([
  ["a cause beats the symptoms in an earlier log", [[line("collective")], [line("gpu_oom")]], "gpu_oom"],
  ["the first cause in a log wins", [[line("disk_full"), line("model_load")]], "disk_full"],
  ["the likelier log wins among equals", [[line("model_load")], [line("disk_full")]], "model_load"],
  ["a lost node explains everything", [[line("gpu_fault")], [line("node_failure")]], "node_failure"],
  ["a hang explains the time limit", [[line("collective"), line("time_limit")]], "collective"],
  ["the time limit explains what follows it", [[line("time_limit"), line("gpu_fault")]], "time_limit"],
  ["a crash beats the peers that miss it", [[PEER_GONE], [TRACEBACK, "KeyError: 'x'"]], "unknown"],
  [
    "DeepEP's time-out is not a GPU's fault",
    [["DeepEP timeout check failed: 0", "CUDA error: unspecified launch failure"]],
    "collective",
  ],
  ["errors after a cancellation are no cause", [[HEALTHY.at(-3), line("kv_transfer"), TRACEBACK]], "none"],
  ["nor is anything after the servers are stopped", [[STOP_MARKER, line("gpu_fault")]], "none"],
  [
    "nor is what a server survived",
    [[TRACEBACK, line("gpu_oom"), "The server is fired up and ready to roll!"]],
    "none",
  ],
  [
    "frames give an exception its class",
    [[TRACEBACK, '  File "/x/model_loader/loader.py", line 3, in f', "KeyError: 'x'"]],
    "model_load",
  ],
  [
    "but not a crash after the server survived that traceback",
    [
      [
        TRACEBACK,
        '  File "/x/huggingface_hub/file_download.py", line 3, in f',
        "KeyError: 'x'",
        "Application startup complete.",
        "Fatal Python error: Segmentation fault",
      ],
    ],
    "unknown",
  ],
])("%s", async (_, logs, expected) => {
  expect((await causeOf(...logs)).class).toBe(expected);
});

test("an unknown failure quotes the first traceback's exception", async () => {
  const log = [
    "Scheduler hit an exception: Traceback (most recent call last):",
    "  raise KeyError(key)",
    "KeyError: 'x'",
    "RuntimeError: worker died",
  ];
  expect((await causeOf(log)).evidence).toMatchObject({ line: 3, text: "KeyError: 'x'" });
});

test("lines are counted across blocks, past progress bars, colour and endless lines", async () => {
  const log = [
    ...Array(30_000).fill("10%\r20%\r\x1b[32mfine\x1b[0m\r"),
    `${"x".repeat(2e6)} \x1b[31m${line("disk_full")}\x1b[0m`,
  ];
  const { evidence } = await causeOf(log);
  expect(evidence.line).toBe(30_001);
  expect(evidence.text).toMatch(/^….{50,150}Disk quota exceeded$/);
});

test("a step's last words have their own line number after a long progress bar", async () => {
  const log = save(`start\n${"loading 10%\r".repeat(1e5)}\nthe reason\n`);
  expect(await lastWords(log)).toMatchObject({ line: 3, text: "the reason" });
});

test("a folder's logs are read, but not its script or results", async () => {
  save(line("gpu_oom"), "job/job.sh");
  save(line("gpu_oom"), "job/result.json");
  const log = save(line("discovery"), "job/workers/decode.out");
  const cause = await triage([`${log}.missing`, dirname(dirname(log))], rules);
  expect(cause).toMatchObject({ class: "discovery", evidence: { file: log } });
});

describe("a site's rules", () => {
  const load = (text) => loadRules(save(text, "rules.yaml"));

  test("add classes and harmless lines, and survive JSON", async () => {
    const site = load(
      "rules: [{class: lustre, pattern: 'LustreError: [0-9]+', hint: Call storage.}]\nharmless: [/scratch/probe]",
    );
    const log = save(`${line("disk_full")}: /scratch/probe\nLustreError: 11 evicted\n`);
    expect(await triage([log], JSON.parse(JSON.stringify(site)))).toMatchObject({
      class: "lustre",
      hint: "Call storage.",
    });
  });

  test.each([
    ["rules:\n- class: gpu_oom\n  pattern: '\\d+ MiB'", /rules.yaml:3: rules\[0\].pattern: .*write \[0-9\]/],
    ["rules: [{class: gpu_om, pattern: x}]", /Did you mean gpu_oom\?/],
    ["rules: [{class: none, pattern: x}]", /other than none/],
    ["rules: [{class: gpu_oom}]", /pattern/],
    ["harmles: [x]", /harmless/],
    ["harmless: ['.*']", /matches every line/],
  ])("%j is refused", (text, message) => {
    expect(() => load(text)).toThrow(message);
  });
});
