import { readChunks } from "../support/stream-file.ts";
import { IncompleteResultError } from "./errors.ts";
import type { Found, JsonFormat, TextFormat } from "./format.ts";
import { aiperfJson } from "./formats/aiperf-json.ts";
import { disaggEval, disaggResults } from "./formats/disagg.ts";
import { lmEvalJson } from "./formats/lm-eval.ts";
import { nemoSkillsJson } from "./formats/nemo-skills.ts";
import { servingJson } from "./formats/serving-json.ts";
import { sglangEvalJson } from "./formats/sglang-eval.ts";
import { JsonScanner, parseObject } from "./json-scanner.ts";

const FORMATS: JsonFormat[] = [
  disaggEval,
  disaggResults,
  servingJson,
  aiperfJson,
  lmEvalJson,
  nemoSkillsJson,
  sglangEvalJson,
];

/** After this many objects of no known format, a file is taken for per-request records. */
const PATIENCE = 50;
const CUT_SHORT = "the JSON result is cut short: it lacks its closing bracket";

/** The results in a file of JSON objects. Undefined if the file holds other text too. */
export async function readJsonFile(path: string): Promise<Found[] | undefined> {
  const scanner = new JsonScanner();
  const found: Found[] = [];
  let foreign = 0;
  for await (const chunk of readChunks(path)) {
    for (const text of scanner.feed(chunk)) {
      const result = readObject(text, path);
      if (result) found.push(result);
      else if (++foreign >= PATIENCE && found.length === 0) return [];
    }
    if (scanner.stopped) return undefined;
    if (scanner.skipped && found.length === 0 && !resemblesResult(scanner.unfinished)) return [];
  }
  if (scanner.isOpen && (found.length > 0 || (foreign === 0 && resemblesResult(scanner.unfinished)))) {
    throw new IncompleteResultError(CUT_SHORT);
  }
  return found;
}

/** JSON that a command printed among its other output. */
export const printedJson: TextFormat = {
  kind: "json",
  cue: /\{(?:\s*"|[ \t]*$)/m,
  reader(path) {
    const found: Found[] = [];
    let scanner: JsonScanner | undefined;
    const abandon = (): void => {
      if (scanner && resemblesResult(scanner.unfinished, { printed: true })) throw new IncompleteResultError(CUT_SHORT);
      scanner = undefined;
    };
    return {
      read({ text }) {
        if (scanner && !/^(?:$|["{}[\]]|(?:-?[\d.e+-]+|true|false|null|NaN|-?Infinity),?$)/.test(text)) abandon();
        if (!scanner && /^\{\s*(?:"|$)/.test(text)) scanner = new JsonScanner();
        if (!scanner) return;
        for (const object of scanner.feed(Buffer.from(`${text}\n`))) {
          const result = readObject(object, path, { printed: true });
          if (result) found.push(result);
        }
        if (scanner.stopped || !scanner.isOpen) scanner = undefined;
      },
      end() {
        abandon();
        return found;
      },
    };
  },
};

function readObject(text: string, path: string, source = { printed: false }): Found | undefined {
  const object = parseObject(text);
  if (!object) {
    if (resemblesResult(text, source)) throw new IncompleteResultError("the result is not valid JSON");
    return undefined;
  }
  for (const format of FORMATS) {
    const found = format.read(object, path);
    if (found) return found;
  }
  return undefined;
}

/** Logs are full of torn configs that share a key or two with results, so there a figure has to show as well. */
function resemblesResult(text: string, { printed } = { printed: false }): boolean {
  if (printed && !/"(?:completed|metrics|accuracy|avg|num_entries)"\s*:|_stderr|:std"/.test(text)) return false;
  return FORMATS.some((format) => format.signature.test(text));
}
