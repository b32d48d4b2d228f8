import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadRules, watchPatterns } from "../../harness/triage/index.ts";
import { portabilityProblem } from "../../harness/triage/portable.ts";
import { Sieve } from "../../harness/triage/sieve.ts";
import { FAILURES, HEALTHY } from "./lines.ts";

const rules = loadRules();
const PATTERNS = [...rules.rules.map((rule) => rule.pattern), ...rules.harmless];
const LINES = [...FAILURES.map(([, text]) => text), ...HEALTHY];

function grep(pattern, lines, flags = "-aE") {
  const input = lines.map((line) => `${line}\n`).join("");
  const { stdout, stderr } = spawnSync("grep", [flags, "-e", pattern], {
    input,
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C" },
  });
  expect(stderr, pattern).toBe("");
  return stdout.split("\n").slice(0, -1);
}

function ending(lines) {
  const { fatal, harmless } = watchPatterns(rules);
  return grep(harmless.join("|"), grep(fatal.join("|"), lines), "-avE");
}

const pieces = [
  ..."ab.|()*+?^$-]{} ",
  "ab",
  "ba",
  "[ab]",
  "[^a]",
  "[a-]",
  "\\.",
  "\\]",
  "\\(",
  "{2}",
  "{0,1}",
  "(a|bb)",
  "\\d",
];
const portable = fc
  .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 })
  .map((chosen) => chosen.join(""))
  .filter((pattern) => !portabilityProblem(pattern));
const SHORT_LINES = fc.sample(fc.string({ unit: fc.constantFrom(..."aaabbb.]-( }"), maxLength: 6 }), {
  seed: 5,
  numRuns: 300,
});
const matching = (pattern, lines) => lines.filter((line) => new RegExp(pattern).test(line));

test("every built-in pattern means the same to grep", () => {
  for (const pattern of PATTERNS) {
    expect(portabilityProblem(pattern), pattern).toBeUndefined();
    expect(grep(pattern, LINES), pattern).toEqual(matching(pattern, LINES));
  }
});

test("so does any pattern that is accepted", () => {
  const property = fc.property(portable, (pattern) => {
    expect(grep(pattern, SHORT_LINES)).toEqual(matching(pattern, SHORT_LINES));
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});

test.each(["\\bx", "(?i)x", "a+?", "[[:digit:]]", "[\\]]", "[]a]", "a{,2}", "(a|)b", "*a", "(a)\\1", "é", "(a"])(
  "%s is refused",
  (pattern) => {
    expect(portabilityProblem(pattern)).toBeTypeOf("string");
  },
);

test("the sieve loses no match", () => {
  const property = fc.property(fc.array(portable, { minLength: 1, maxLength: 4 }), (patterns) => {
    const offered = patterns.map(() => []);
    new Sieve(patterns).scan(Buffer.from(`${SHORT_LINES.join("\n")}\n`), 1, (text, _, candidates) => {
      for (const index of candidates) offered[index].push(text.toString());
    });
    for (const [index, pattern] of patterns.entries()) {
      expect(matching(pattern, offered[index])).toEqual(matching(pattern, SHORT_LINES));
    }
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test("only an engine's death ends a job", () => {
  const survivable = [
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB",
    "Decode transfer failed for request rank=0 with exception KVTransferError",
    "Traceback (most recent call last):",
    "ValueError: This model's maximum context length is 4096 tokens",
  ];
  expect(ending([...HEALTHY, ...survivable])).toEqual([]);
  const dead = [
    "[TP3] Scheduler hit an exception: Traceback (most recent call last):",
    "ERROR 01-02 [core.py:1] EngineCore encountered a fatal error.",
    "[TRT-LLM] [RANK 0] [E] Error in event loop: boom",
    "RuntimeError: CUDA error: an illegal memory access was encountered",
    "[Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=5)",
  ];
  expect(ending(dead)).toEqual(dead);
});
