import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { globSync } from "tinyglobby";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { planOf, shown } from "./planned.ts";

const CORPUS = fileURLToPath(new URL("../../../shared/corpus/srtctl/", import.meta.url));

/** Flags whose values are each launcher's own, and those that docs/from-srtctl.md says we add. */
const OWN_VALUES = /^(-m|--model|--result-dir|--result-filename|--artifact-dir|--server-metrics|--slow-down-server)$/;
const ADDED = {
  "sglang-bench": ["--tokenizer", "--output-file"],
  "trace-replay": ["--no-gpu-telemetry", "--osl"],
  "mooncake-router": ["--osl", "--no-gpu-telemetry", "--tokenizer-trust-remote-code", "--workers-max"],
  gsm8k: ["--repeat"],
};

function flagsOf(words) {
  const flags = {};
  let values = [];
  for (const word of words) {
    if (word.startsWith("--")) values = flags[word] = [];
    else values.push(word);
  }
  return flags;
}

function comparable(flags, ignored = []) {
  const kept = Object.entries(flags).filter(
    ([name]) => !OWN_VALUES.test(name) && name !== "--server-metrics-formats" && !ignored.includes(name),
  );
  const wordsOf = (value) =>
    value === true ? [] : [value].flat().map((word) => (/^[\d.]+$/.test(word) ? Number(word) : word));
  return Object.fromEntries(kept.map(([name, value]) => [name, wordsOf(value)]));
}

/** These run other programs here, or showed a bug that changes the client's flags. */
function differsOnPurpose({ benchmarkType, backend, bugs = [] }) {
  if (benchmarkType === "router" || (benchmarkType === "gsm8k" && backend !== "sglang")) return true;
  return bugs.some((bug) => bug !== "model-name" && bug !== "agg-gpu-count" && benchmarkType !== "mooncake-router");
}

it("gives each client the flags that srtctl's wrappers give it", ({ skip }) => {
  skip(!existsSync(CORPUS), "the corpus of srtctl's launches is not beside this checkout");
  const compared = new Set();
  for (const file of globSync("**/*.json", { cwd: `${CORPUS}expected` })) {
    const { form, variants } = JSON.parse(readFileSync(`${CORPUS}expected/${file}`, "utf8"));
    const [variant] = variants;
    if (form !== "plain" || !variant.client?.runs || differsOnPurpose(variant)) continue;
    const recipe = readFileSync(`${CORPUS}recipes/${file.replace(/json$/, "yaml")}`, "utf8");
    const { benchmark } = parse(recipe, { uniqueKeys: false, merge: true });
    benchmark.concurrencies &&= String(benchmark.concurrencies).split(/[x,]/).map(Number);
    const { common, each } = variant.client.runs;
    const context = {
      backend: variant.backend,
      frontend: variant.frontend,
      tokenizer: common.flags["--tokenizer"] ?? "/model",
    };
    const steps = planOf(benchmark, context).steps.filter((step) => step.role === "benchmark");

    const ours = steps.map((step) => step.argv.map(shown));
    const added = ADDED[benchmark.type];
    expect(
      ours.map((words) => comparable(flagsOf(words), added)),
      file,
    ).toEqual(each.map((run) => comparable({ ...common.flags, ...run.flags }, added)));
    for (const words of ours) expect(words.slice(0, common.cmd.length), file).toEqual(common.cmd);
    compared.add(benchmark.type);
  }
  expect([...compared].sort().join(" ")).toBe(
    "gpqa gsm8k longbenchv2 mmlu mooncake-router sa-bench sglang-bench trace-replay",
  );
});
