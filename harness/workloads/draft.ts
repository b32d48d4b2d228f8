import { isImageFile } from "../model/job.ts";
import type { Container, Expectation, Step } from "../model/plan.ts";
import { type AgentName, OUTPUT, type Text, text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import type { WorkloadContext, WorkloadPlan } from "./context.ts";

/** Each stream is a socket, and the usual soft limit is 1,024. */
const RAISE_FILE_LIMIT = 'ulimit -n "$(ulimit -Hn)" 2>/dev/null || true';

interface Extras {
  /** Beneath the config's own variables. */
  env?: Record<string, Text>;
  prelude?: Text[];
  wrapper?: Text[];
  mounts?: Container["mounts"];
  fatalPatterns?: string[];
}

/** Adds one workload's steps, expectations and problems to a plan. */
export class Draft {
  readonly context: WorkloadContext;
  /** `benchmark` or `accuracy_0`: the start of its steps' names, and its log's. */
  readonly name: string;
  readonly log: string;
  /** Where an evaluation leaves its files, under the output folder. */
  readonly folder: string;
  readonly endpoint: { host: Text; port: Text };
  readonly url: Text;
  readonly #plan: WorkloadPlan;
  readonly #key: string;
  readonly #own: { env?: Record<string, Text>; container_image?: string };

  constructor(plan: WorkloadPlan, context: WorkloadContext, workload: Workload, key: string) {
    this.#plan = plan;
    this.#key = key;
    this.#own = workload.type === "manual" ? {} : workload;
    this.context = context;
    this.name = key.replace(".", "_");
    this.log = `${this.name}.out`;
    this.folder = key === "benchmark" ? "accuracy" : this.name;
    this.endpoint = context.endpoint ?? { host: "", port: "" };
    this.url = text`http://${this.endpoint.host}:${this.endpoint.port}`;
    const { container_image: image = "" } = this.#own;
    if (isImageFile(image)) this.requireFile(image, "container_image");
  }

  /** A tool that runs in the model's image, or in the workload's own. Gives the step's name. */
  tool(suffix: string, argv: Text[], { prelude = [], wrapper, env, mounts = [], fatalPatterns }: Extras = {}): string {
    const container = this.#containerOf(this.#own.container_image ?? this.context.container?.image, mounts);
    return this.#client(suffix, argv, env, {
      prelude: [RAISE_FILE_LIMIT, ...prelude],
      ...(container && { container }),
      ...(wrapper && { wrapper }),
      ...(fatalPatterns && { fatalPatterns }),
    });
  }

  /** One of our own programs, which needs Node.js and nothing of the model's image. */
  agent(suffix: string, name: AgentName, args: Text[]): string {
    const container = this.#containerOf(this.#own.container_image ?? this.context.nodeImage, []);
    const argv: Text[] = [container ? "node" : { ref: "nodejs" }, { ref: "agent", name }, ...args];
    return this.#client(suffix, argv, {}, container ? { container } : {});
  }

  /** A command of the job script's own. */
  chore(suffix: string, argv: Text[], fatal = true, log = "helpers.out"): void {
    const name = `${this.name}_${suffix}`;
    this.#plan.steps.push({ name, role: "helper", kind: "task", fatal, nodes: [], env: {}, argv, log });
  }

  /** A line in the workload's log, between two of its steps. */
  say(suffix: string, line: string): void {
    this.chore(suffix, ["echo", line], true, this.log);
  }

  post(suffix: string, url: Text, body: Text, fatal: boolean): void {
    const curl = ["curl", "-sSf", "--noproxy", "*", "--max-time", "1800", "-H", "Content-Type: application/json"];
    this.chore(suffix, [...curl, "-d", body, url], fatal);
  }

  /** The workload's own, or else the model's. */
  tokenizer(own: string | undefined): Text {
    const tokenizer = own ?? this.context.tokenizer;
    if (tokenizer === "" && !this.#plan.errors.some(({ key }) => key === `${this.#key}.tokenizer`)) {
      this.error("tokenizer", "the client needs a tokenizer, and the job has no model: name a folder or a hub ID");
    }
    return tokenizer;
  }

  expect(expectation: Expectation): void {
    this.#plan.expects.push(expectation);
  }

  requireFile(path: string, key: string): void {
    this.#plan.prerequisites.push({ kind: "file", path, key: `${this.#key}.${key}` });
  }

  note(message: string): void {
    if (!this.#plan.notes.includes(message)) this.#plan.notes.push(message);
  }

  error(key: string, message: string): void {
    this.#plan.errors.push({ key: `${this.#key}.${key}`, message });
  }

  warn(key: string, message: string): void {
    this.#plan.warnings.push({ key: `${this.#key}.${key}`, message });
  }

  #client(suffix: string, argv: Text[], env: Extras["env"], rest: Partial<Step>): string {
    const { context } = this;
    const name = suffix ? `${this.name}_${suffix}` : this.name;
    const frontend = context.endpoint && {
      SRTCTL_FRONTEND_TYPE: context.frontend,
      SRT_FRONTEND_HOST: context.endpoint.host,
      SRT_FRONTEND_PORT: context.endpoint.port,
    };
    this.#plan.steps.push({
      name,
      role: "benchmark",
      kind: "task",
      fatal: true,
      nodes: [context.node],
      env: { PYTHONUNBUFFERED: "1", ...frontend, ...env, ...context.env, ...this.#own.env },
      argv,
      log: this.log,
      ...(context.srun && { srun: context.srun }),
      ...rest,
    });
    return name;
  }

  #containerOf(image: string | undefined, extra: Container["mounts"]): Container | undefined {
    if (image === undefined) return undefined;
    const mounts = this.context.mounts ?? this.context.container?.mounts ?? [];
    return {
      image,
      mounts: [...mounts, ...extra.filter((each) => mounts.every(({ target }) => target !== each.target))],
    };
  }
}

/** A path under the output folder, as the step sees it. */
export function inOutput(path: string): Text {
  return text`${OUTPUT}/${path}`;
}

/** Each value with a tag for its steps and files. A value given twice is measured twice: `8`, then `8_2`. */
export function tagged(values: number[]): [value: number, tag: string][] {
  return values.map((value, index) => {
    const earlier = values.slice(0, index).filter((each) => each === value).length;
    return [value, String(value).replace(/\W/g, "_") + (earlier > 0 ? `_${earlier + 1}` : "")];
  });
}
