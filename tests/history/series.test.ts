import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { loadCases } from "../../harness/dialects/index.ts";
import { planCase } from "../../harness/plan/index.ts";
import { seriesKeyOf, seriesNameOf } from "../../harness/run/history-series.ts";

const SERVING = fileURLToPath(new URL("../../configs/h100/qwen3-32b-sglang.yaml", import.meta.url));
const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

function keyOf(file, options = {}) {
  const [loaded] = loadCases(file, "a", { site: {}, env: {}, images: [], set: [], unset: [], ...options });
  return seriesKeyOf(loaded.case, planCase(loaded.case, { supportsSegment: true }).plan, "local");
}

it("keys a config as the stored history does, so that an upgrade starts no series afresh", () => {
  const runs = fixture("format-1/tracks/main/runs");
  const record = JSON.parse(readFileSync(`${runs}/${readdirSync(runs)[0]}`, "utf8"));
  expect(record.tests[0]).toMatchObject(seriesNameOf("a", keyOf(fixture("recorded.yaml"))));
});

it("tells the built-in client from the real one, and ignores the image", () => {
  const builtIn = keyOf(SERVING);
  expect(builtIn.client).toBe("built-in");
  expect(keyOf(SERVING, { site: { srtctl_root: "/srtctl" } })).toEqual({ ...builtIn, client: "sa-bench" });
  expect(keyOf(SERVING, { images: ["example/other:2"] })).toEqual(builtIn);
});

it("follows each of several evaluations of one type", () => {
  const withShots = (first) => {
    const evaluations = [
      { type: "lm-eval", tasks: ["gsm8k"], num_shots: first },
      { type: "lm-eval", tasks: ["mmlu"] },
    ];
    return keyOf(SERVING, { set: [`accuracy=${JSON.stringify(evaluations)}`] });
  };
  expect(withShots(8)).not.toEqual(withShots(3));
});
