import { Agent } from "node:http";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { codeOf, InputError, messageOf, UsageError } from "../../support/errors.ts";
import { reportFailures } from "../common/failures.ts";
import { integerFlag, numberFlag, required, runAgent } from "../common/flags.ts";
import { authorization, expectOk, readBody, send } from "../common/http.ts";
import { quoted } from "../common/quote.ts";
import { writeResultFile } from "../common/result-file.ts";
import { extractAnswer, generateQuestions, loadQuestions, promptFor } from "./questions.ts";

const SILENCE_LIMIT_MS = 3600 * 1000;
const FLAGS = {
  "base-url": { type: "string" },
  model: { type: "string" },
  task: { type: "string", default: "gsm8k" },
  data: { type: "string" },
  generate: { type: "boolean", default: false },
  "num-examples": { type: "string" },
  "num-shots": { type: "string", default: "5" },
  "max-tokens": { type: "string", default: "256" },
  concurrency: { type: "string", default: "64" },
  temperature: { type: "string", default: "0" },
  "top-p": { type: "string" },
  "top-k": { type: "string" },
  output: { type: "string" },
} as const;

type Outcome = { correct: boolean } | { error: string };

runAgent("evaluator", async (args) => {
  const { values } = parseArgs({ args, options: FLAGS });
  if (values.generate === (values.data !== undefined)) throw new UsageError("give either --data or --generate");
  const url = `${required("base-url", values["base-url"])}/v1/completions`;
  const output = required("output", values.output);
  const samples = integerFlag("num-examples", values["num-examples"]);
  const shots = integerFlag("num-shots", values["num-shots"], 0);
  const inTurn = pLimit(integerFlag("concurrency", values.concurrency));
  const sampling = {
    model: required("model", values.model),
    max_tokens: integerFlag("max-tokens", values["max-tokens"]),
    temperature: numberFlag("temperature", values.temperature),
    top_p: values["top-p"] && numberFlag("top-p", values["top-p"], 0, 1),
    top_k: values["top-k"] && integerFlag("top-k", values["top-k"], -1),
    stop: ["Question:"],
  };

  const needed = Math.max(samples, shots + 1);
  const questions = values.data === undefined ? generateQuestions(needed) : await loadQuestions(values.data);
  if (questions.length < needed) {
    throw new InputError(`${values.data} has ${questions.length} questions; num_examples and num_shots need ${needed}`);
  }

  console.log(`Asking ${samples} questions of ${url}`);
  const agent = new Agent();
  let ended = 0;
  const asked = questions.slice(0, samples).map(({ answer }, index) =>
    inTurn(async () => {
      const outcome = await ask(url, { ...sampling, prompt: promptFor(questions, index, shots) }, answer, agent);
      if (++ended % Math.ceil(samples / 10) === 0) console.log(`${ended} of ${samples} questions have ended`);
      return outcome;
    }),
  );
  writeResultFile(output, score(values.task, await Promise.all(asked)));
});

async function ask(url: string, body: object, answer: string, agent: Agent): Promise<Outcome> {
  try {
    const response = await send(url, JSON.stringify(body), {
      agent,
      headers: authorization(),
      timeout: SILENCE_LIMIT_MS,
    });
    const reply = (await readBody(await expectOk(response))).toString();
    const text = completionIn(reply);
    if (typeof text !== "string") return { error: `no completion in ${quoted(reply)}` };
    return { correct: extractAnswer(text.split("Question:")[0] ?? "") === extractAnswer(answer) };
  } catch (error) {
    return { error: messageOf(error) || String(codeOf(error)) };
  }
}

function completionIn(reply: string): unknown {
  try {
    return JSON.parse(reply)?.choices?.[0]?.text;
  } catch {
    // The parser's own message quotes a few characters, which may be part of a secret.
    return undefined;
  }
}

/** A failed request says nothing about the model, so accuracy is over the others. */
function score(task: string, outcomes: Outcome[]): object {
  const errors = outcomes.flatMap((outcome) => ("error" in outcome ? outcome.error : []));
  const completed = outcomes.length - errors.length;
  const correct = outcomes.filter((outcome) => "correct" in outcome && outcome.correct).length;
  console.log(`${correct} of ${completed} answers are correct`);
  reportFailures(errors);
  const accuracy = correct / completed;
  return {
    format: "disagg-eval",
    task,
    ...(completed > 0 && { accuracy, accuracy_stderr: Math.sqrt((accuracy * (1 - accuracy)) / completed) }),
    samples: outcomes.length,
    completed,
    failed: errors.length,
  };
}
