import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { isGreen, type Verdict } from "../model/verdict.ts";
import { describeFailure } from "../reports/failure.ts";
import { isAllWell } from "../reports/results.ts";
import { appendStepSummary } from "../reports/step-summary.ts";
import { summaryOf } from "../reports/summary.ts";
import type { RunTest } from "../run/admit.ts";
import { Run, type RunOptions } from "../run/run.ts";
import { withNeeds } from "../suite/needs.ts";
import { loadOptionsOf, type Project } from "../suite/project.ts";
import { findTest, narrow, withItsNeeds } from "../suite/select.ts";
import { InputError, messageOf } from "../support/errors.ts";
import { redact, secretValues } from "../support/redact.ts";
import type { Reply, Request } from "./protocol.ts";

/** Answers the test files. The run begins with the first test that is announced, so listing tests starts none. */
export class Session {
  readonly #project: Project;
  readonly #tests: Map<string, RunTest>;
  readonly #options: RunOptions;
  readonly #replies: Promise<Reply>[] = [];
  #run: Run | undefined;
  #isStopped = false;
  #isFinished = false;

  constructor(project: Project, tests: RunTest[], options: RunOptions) {
    this.#project = project;
    this.#tests = new Map(tests.map((test) => [test.id, test]));
    this.#options = options;
  }

  get hasStarted(): boolean {
    return this.#run !== undefined;
  }

  verdictOf(id: string): Verdict | undefined {
    return this.#run?.state.tests.get(id)?.verdict;
  }

  async listen(): Promise<{ path: string; close(): void }> {
    // A socket's path is limited to about 100 bytes.
    const folder = mkdtempSync(join(tmpdir().length < 70 ? tmpdir() : "/tmp", "disagg-"));
    const path = join(folder, "socket");
    const server = createServer((socket) => this.#serve(socket.unref())).listen(path);
    await once(server, "listening");
    return {
      path,
      close() {
        server.close();
        rmSync(folder, { recursive: true, force: true });
      },
    };
  }

  stop(): void {
    this.#isStopped = true;
    this.#run?.stop();
  }

  /** A file of hand-written tests has begun. */
  enter(id: string, file: string): void {
    this.#begin().enter(id, file);
  }

  settle({ id, status, cause, simulated }: Pick<Verdict, "id" | "status" | "cause" | "simulated">): void {
    // Tests that a stop made skip have not passed.
    if (this.#isStopped && isGreen(status)) return;
    const { simulate } = this.#project.settings;
    const hidden = cause && { ...cause, message: redact(cause.message, secretValues(this.#project.env)) };
    this.#begin().settle({
      id,
      status: simulate && status === "waived" ? "rehearsed" : status,
      cause: hidden,
      simulated,
    });
  }

  /** Ends the run, prints its summary and sets the exit code. */
  async finish(): Promise<void> {
    if (!this.#run || this.#isFinished) return;
    this.#isFinished = true;
    // A hand-written test may end before all its jobs have, as when the first of two is red. They are still wanted.
    await Promise.all(this.#replies);
    const results = await this.#run.close();
    appendStepSummary(results, this.#project.env, (message) => process.stderr.write(`[disagg] warning: ${message}\n`));
    process.stderr.write(`\n${summaryOf(results, this.#run.folder)}\n\n`);
    if (!isAllWell(results)) process.exitCode ||= 1;
  }

  #serve(socket: Socket): void {
    createInterface({ input: socket })
      .on("error", () => {})
      .on("line", async (line) => {
        const request: Request = JSON.parse(line);
        // Each test hears of an error when it asks for its verdict.
        if ("announce" in request) return this.#start(request.announce).catch(() => {});
        const reply = this.#reply(request.verdictOf);
        this.#replies.push(reply);
        const { details, ...brief } = await reply;
        socket.write(`${JSON.stringify(request.inDetail ? { details, ...brief } : brief)}\n`);
      });
  }

  #begin(): Run {
    this.#run ??= new Run(this.#project, this.#options);
    if (this.#isStopped) this.#run.stop();
    return this.#run;
  }

  async #start(ids: string[]): Promise<Verdict[]> {
    const find = (id: string): RunTest[] => [this.#tests.get(id) ?? []].flat();
    // -t may have left out a test that one of these needs.
    const tests = withNeeds(ids.flatMap(find), { find });
    const verdicts = this.#begin().start(tests);
    const asked = new Set(ids);
    return Promise.all(verdicts.filter((_, index) => asked.has(tests[index]?.id ?? "")));
  }

  async #reply(id: string): Promise<Reply> {
    try {
      // A hand-written test may ask for any config.
      const { settings } = this.#project;
      const test = this.#tests.get(id) ?? findTest(id, settings, loadOptionsOf(this.#project));
      if (!this.#tests.has(test.id)) {
        const [reason] = Object.keys(narrow({ tests: [test], leftOut: {} }, settings).leftOut);
        if (reason) return { id, status: "waived", outcome: "skip", message: `${id} is left out: ${reason}` };
        for (const each of withItsNeeds(test, settings, loadOptionsOf(this.#project))) {
          this.#tests.set(each.id, this.#tests.get(each.id) ?? each);
        }
      }
      const [verdict] = await this.#start([test.id]);
      if (!verdict || !this.#run) throw new InputError(`${id} is not a test of this run`);
      const { status, cause } = verdict;
      const base = { id, status, details: verdict };
      if (status === "waived" || cause?.class === "interrupted") {
        return { ...base, outcome: "skip", message: `${status}: ${cause?.message}` };
      }
      if (isGreen(status)) return { ...base, outcome: "pass", message: "" };
      const { id: runId, scheduler, simulate } = this.#run.state.header;
      const message = describeFailure(verdict, { id: runId, scheduler, rehearsal: simulate });
      return { ...base, outcome: "fail", message, location: cause?.location };
    } catch (error) {
      const detail = error instanceof InputError || !(error instanceof Error) ? messageOf(error) : error.stack;
      return {
        id,
        status: this.#run && error instanceof InputError ? "invalid" : "infra",
        outcome: "fail",
        message: detail ?? "",
      };
    }
  }
}
