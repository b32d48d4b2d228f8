import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { extractAnswer } from "../../harness/agents/evaluator/questions.ts";
import { runEvaluator, scripted, tempFolder } from "./processes.ts";

const QUESTIONS = [1, 2, 3, 4]
  .map((n) => JSON.stringify({ question: `Q${n}?`, answer: `So.\n#### ${n},000` }))
  .join("\r\n");
const reply = (text) => JSON.stringify({ choices: [{ text }] });

function dataFile(text) {
  const path = join(tempFolder(), "test.jsonl");
  writeFileSync(path, text);
  return path;
}

describe("the evaluator", () => {
  it("tells right, wrong and failed apart, and never shows a question its own answer", async () => {
    const answers = [
      reply(" $1,000.\nQuestion: 7?"),
      reply("no idea"),
      '{"error":"oom"}',
      reply("#### 4000 in 2 days"),
    ];
    const server = await scripted((response, index) => response.end(answers[index]));
    const { result } = await runEvaluator(server, {
      data: dataFile(QUESTIONS),
      "num-examples": 4,
      "num-shots": 2,
      concurrency: 1,
    });
    expect(result).toEqual({
      format: "disagg-eval",
      task: "gsm8k",
      accuracy: 2 / 3,
      accuracy_stderr: expect.closeTo(0.272, 3),
      samples: 4,
      completed: 3,
      failed: 1,
    });
    const shown = server.bodies.map((body) => body.prompt.match(/Q\d/g).join(" "));
    expect(shown).toEqual(["Q2 Q3 Q1", "Q1 Q3 Q2", "Q1 Q2 Q3", "Q1 Q2 Q4"]);
  });

  it("gives no accuracy when every request fails", async () => {
    const { result } = await runEvaluator(await scripted((response) => response.writeHead(500).end()));
    expect(result).toMatchObject({ completed: 0, failed: 20 });
    expect(result).not.toHaveProperty("accuracy");
  });

  it("downloads its questions, or names dataset_path", async () => {
    const site = await scripted((response, index) => response.writeHead(index ? 404 : 200).end(QUESTIONS));
    const server = await scripted((response) => response.end(reply("1000")));
    const values = { data: `${site.url}/test.jsonl`, "num-examples": 2, "num-shots": 0 };
    expect((await runEvaluator(server, values)).result.accuracy).toBe(0.5);
    expect((await runEvaluator(server, values)).stderr).toMatch(/HTTP 404.*dataset_path/);
  });

  it.each([
    [QUESTIONS, "has 4 questions"],
    [`${QUESTIONS}\n{"question": "Q5?"}`, "test.jsonl:5: expected"],
  ])("refuses short or malformed data before it asks anything", async (text, message) => {
    const server = await scripted((response) => response.end());
    expect(await runEvaluator(server, { data: dataFile(text) })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(message),
    });
    expect(server.bodies).toEqual([]);
  });

  it.each([
    ["It is 1,234.5 dollars.", 1234.5],
    ["#### -3", -3],
    ["10-4", 4],
    ["#### 18\nThen 5 more", 18],
    ["none", undefined],
  ])("extracts the answer of %j", (text, answer) => {
    expect(extractAnswer(text)).toBe(answer);
  });
});
