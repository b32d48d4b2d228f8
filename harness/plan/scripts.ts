import { readFileSync } from "node:fs";
import { joinText, OUTPUT, partsOf, type Text, text } from "../model/text.ts";
import { shellQuote } from "../support/shell.ts";
import { addFile, type Draft } from "./draft.ts";

type ScriptName =
  | "check-identity"
  | "clone-repo"
  | "download-model"
  | "fingerprint"
  | "image-digest"
  | "install-dynamo"
  | "install-trtllm"
  | "sample-metrics"
  | "scratch"
  | "stage-model";

const sources = new Map<ScriptName, string>();

/** The command that runs one of `scripts/`, which is added to the job's files. */
export function script(draft: Draft, name: ScriptName, ...args: Text[]): Text[] {
  const content = sources.get(name) ?? readFileSync(new URL(`./scripts/${name}.sh`, import.meta.url), "utf8");
  sources.set(name, content);
  addFile(draft, { name: `scripts/${name}.sh`, content });
  return ["bash", text`${OUTPUT}/scripts/${name}.sh`, ...args];
}

/** A command as a line of a step's prelude. */
export function shellLine(argv: Text[]): Text {
  const quoted = (word: Text): Text[] =>
    partsOf(word).map((part) => (typeof part === "string" ? shellQuote(part) : part));
  return joinText(
    argv.map((word) => joinText(quoted(word), "")),
    " ",
  );
}
