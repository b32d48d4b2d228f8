import { readFile } from "node:fs/promises";
import { InputError, messageOf } from "../../support/errors.ts";
import { integerBetween, pick, seededRandom } from "../common/random.ts";

const DOWNLOAD_TIMEOUT_MS = 120_000;

/** As in GSM8K: the answer is its working, then `#### ` and a number. */
export interface Question {
  question: string;
  answer: string;
}

/** From JSON lines in a file or at a URL. */
export async function loadQuestions(source: string): Promise<Question[]> {
  const lines = (await readSource(source)).replace(/^\uFEFF/, "").split("\n");
  return lines.flatMap((line, index) => (line.trim() === "" ? [] : parseQuestion(line, `${source}:${index + 1}`)));
}

/** Word problems that the simulator can work out. */
export function generateQuestions(count: number): Question[] {
  const random = seededRandom(0);
  return Array.from({ length: count }, () => {
    const goods = pick(random, ["crates", "cables", "fans", "drives"]);
    const [start, received] = [integerBetween(random, 20, 500), integerBetween(random, 2, 200)];
    const [factor, shipped] = [integerBetween(random, 2, 9), integerBetween(random, 1, 40)];
    return {
      question:
        `A depot starts with ${start} ${goods} and receives ${received} more. Its stock is then multiplied by ` +
        `${factor}, and it ships ${shipped}. How many ${goods} are left?`,
      answer: `(${start}+${received})*${factor}-${shipped}\n#### ${(start + received) * factor - shipped}`,
    };
  });
}

/** The number after the first `####`, or else the last number in the text. */
export function extractAnswer(text: string): number | undefined {
  const numbersIn = (part = ""): string[] => part.match(/(?<![\d)])-?\d+(?:,\d{3})*(?:\.\d+)?|\d+/g) ?? [];
  const found = numbersIn(text.split("####")[1])[0] ?? numbersIn(text).at(-1);
  return found === undefined ? undefined : Number(found.replaceAll(",", ""));
}

/** The worked examples are the first questions of the set, passing over the one that is asked. */
export function promptFor(questions: Question[], index: number, shots: number): string {
  const examples = questions
    .slice(0, shots + 1)
    .filter((_, each) => each !== index)
    .slice(0, shots)
    .map(({ question, answer }) => `Question: ${question}\nAnswer: ${answer}\n\n`);
  return `${examples.join("")}Question: ${questions[index]?.question}\nAnswer:`;
}

async function readSource(source: string): Promise<string> {
  try {
    if (!/^https?:\/\//.test(source)) return await readFile(source, "utf8");
    const response = await fetch(source, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return await response.text();
  } catch (error) {
    throw new InputError(
      `cannot read ${source}: ${messageOf(error)}. Set dataset_path to a copy that this node can read.`,
    );
  }
}

function parseQuestion(line: string, place: string): Question {
  try {
    const { question, answer } = JSON.parse(line);
    if (typeof question === "string" && extractAnswer(String(answer)) !== undefined) {
      return { question, answer: String(answer) };
    }
  } catch {
    // Refused below, like any other line that is no question.
  }
  throw new InputError(`${place}: expected {"question": "…", "answer": "… #### 42"}`);
}
