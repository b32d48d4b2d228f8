import { readFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { ANALYSIS_KEY, credentialOf } from "../../config/reporting.ts";
import type { Settings } from "../../config/settings.ts";
import type { AnalysisSettings } from "../../model/reporting.ts";
import type { Verdict } from "../../model/verdict.ts";
import { writeFileAtomically } from "../../support/atomic-file.ts";
import { messageOf } from "../../support/errors.ts";
import { request, withoutEndSlash } from "../../support/http.ts";
import { redact } from "../../support/redact.ts";
import { mergedSince } from "./pull-requests.ts";
import { describeJob, type FailedJob, INSTRUCTIONS } from "./question.ts";

const FILE_NAME = "ai_analysis.md";
const TIMEOUT_SECONDS = 120;
/** A broken image fails every test in the same way. */
const MOST_IN_A_RUN = 20;
const LONGEST_ANSWER = 20_000;
const DEFAULTS = { repos_to_search: ["sgl-project/sglang", "ai-dynamo/dynamo"], pr_search_days: 14 };

interface Context {
  settings: Pick<Settings, "ai_url" | "ai_model" | "github_api_url">;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  warn(message: string): void;
}

/** Asks a model why jobs failed. The model is given no tools, and its answer is only ever shown. */
export class Analyst {
  readonly #context: Context;
  readonly #fewAtOnce = pLimit(4);
  readonly #pullRequests = new Map<string, Promise<string[]>>();
  #asked = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Writes the answer into the job's folder, or warns. */
  async analyse(job: FailedJob, options: AnalysisSettings, secrets: string[]): Promise<void> {
    const { warn } = this.#context;
    if (++this.#asked > MOST_IN_A_RUN) return warn(`only the first ${MOST_IN_A_RUN} failed jobs get an AI analysis`);
    try {
      const { model, text } = await this.#fewAtOnce(() => this.#ask(job, { ...DEFAULTS, ...options }, secrets));
      const heading = `> Written by a language model (${model}). It may be wrong, and has no part in the verdict.`;
      const page = redact(`${heading}\n\n${text}`, secrets).slice(0, LONGEST_ANSWER);
      writeFileAtomically(join(job.attempt.dir, FILE_NAME), `${page}\n`);
    } catch (error) {
      warn(`there is no AI analysis of ${job.testId}: ${redact(messageOf(error), secrets)}`);
    }
  }

  async #ask(job: FailedJob, options: AnalysisSettings & typeof DEFAULTS, secrets: string[]) {
    const { settings, env, signal } = this.#context;
    const token = credentialOf(options.openrouter_api_key, env) ?? env[ANALYSIS_KEY];
    // A model on the site's own network may need no key.
    if (!token && new URL(settings.ai_url).hostname === "openrouter.ai") throw new Error(`${ANALYSIS_KEY} is not set`);
    const instructions = (options.prompt ?? INSTRUCTIONS)
      .replaceAll("{log_dir}", () => job.attempt.dir)
      .replaceAll("{repos}", options.repos_to_search.join(", ") || "no repository")
      .replaceAll("{pr_days}", String(options.pr_search_days));
    const pulls = await Promise.all(options.repos_to_search.map((repo) => this.#mergedInto(repo, options)));
    const question = `${await describeJob(job, secrets)}\n\n# Recently merged pull requests\n${pulls.flat().join("\n") || "None."}`;
    const messages = [
      { role: "system", content: redact(instructions, secrets) },
      { role: "user", content: question },
    ];
    const answer = await request(`${withoutEndSlash(settings.ai_url)}/chat/completions`, {
      ...{ method: "POST", token, signal, timeoutSeconds: TIMEOUT_SECONDS },
      body: { model: settings.ai_model, messages, max_tokens: 4000 },
    });
    return readAnswer(answer, settings.ai_model);
  }

  #mergedInto(repo: string, { gh_token, pr_search_days: days }: AnalysisSettings & typeof DEFAULTS): Promise<string[]> {
    const { settings, env, signal, warn } = this.#context;
    const read = async (): Promise<string[]> => {
      const token = credentialOf(gh_token, env) ?? env.GH_TOKEN;
      return mergedSince(repo, new Date(Date.now() - days * 86_400_000), {
        url: settings.github_api_url,
        token,
        signal,
      });
    };
    const lines =
      this.#pullRequests.get(`${repo} ${days}`) ??
      read().catch((error) => {
        warn(`the AI analysis goes without the pull requests of ${repo}: ${messageOf(error)}`);
        return [`Those of ${repo} could not be read.`];
      });
    this.#pullRequests.set(`${repo} ${days}`, lines);
    return lines;
  }
}

/** From a job's folder, so that a resumed run has it too. */
export function readAnalysis(dir: string): Verdict["aiAnalysis"] {
  try {
    const page = readFileSync(join(dir, FILE_NAME), "utf8");
    const [, model, text] = page.match(/^> Written by a language model \((\S+)\)\. .*\n\n([\s\S]+)\n$/) ?? [];
    return model && text ? { model, text } : undefined;
  } catch {
    return undefined;
  }
}

function readAnswer(answer: string, asked: string): { model: string; text: string } {
  try {
    const { model, choices } = JSON.parse(answer);
    const text = choices[0].message.content.trim();
    if (text)
      return {
        model: String(model || asked)
          .replace(/[^\w./:@-]/g, "_")
          .slice(0, 100),
        text,
      };
  } catch {
    // Not JSON, or a part is missing.
  }
  throw new Error("the endpoint's answer holds no completion");
}
