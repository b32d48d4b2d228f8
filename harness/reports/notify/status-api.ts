import { statusTokenVariable } from "../../config/reporting.ts";
import type { Reporting } from "../../model/reporting.ts";
import type { Background } from "../../support/background.ts";
import { messageOf } from "../../support/errors.ts";
import { request, withoutEndSlash } from "../../support/http.ts";

const TIMEOUT_SECONDS = 5;

export interface JobCreation {
  job_id: string;
  job_name: string;
  submitted_at: string;
  cluster?: string;
  recipe: string;
  metadata: Record<string, unknown>;
}

export interface JobUpdate {
  status: "starting" | "workers" | "frontend" | "benchmark" | "completed" | "failed" | "timeout";
  stage: "starting" | "head_infrastructure" | "preflight" | "workers" | "frontend" | "benchmark" | "cleanup";
  message: string;
  updated_at: string;
  started_at?: string;
  completed_at?: string;
  exit_code?: number;
  logs_url?: string;
  metadata?: Record<string, unknown>;
}

export interface StatusContext {
  env: NodeJS.ProcessEnv;
  background: Background;
  hide(text: string): string;
  warn(message: string): void;
}

export function endpointsOf({ status }: Reporting): string[] {
  return [
    ...new Set([status?.endpoint, ...(status?.endpoints ?? [])].flatMap((url) => (url ? withoutEndSlash(url) : []))),
  ];
}

/** One job at srtctl's collectors. Each hears of it in order, and none waits for another. */
export class JobStatusFeed {
  readonly #jobId: string;
  readonly #token: string | undefined;
  readonly #context: StatusContext;
  readonly #queues: Map<string, Promise<void>>;

  constructor(jobId: string, reporting: Reporting, context: StatusContext) {
    this.#jobId = jobId;
    this.#token = context.env[statusTokenVariable(reporting)];
    this.#context = context;
    this.#queues = new Map(endpointsOf(reporting).map((endpoint) => [endpoint, Promise.resolve()]));
  }

  create(job: JobCreation): void {
    this.#send("POST", "/api/jobs", job);
  }

  update(update: JobUpdate): void {
    this.#send("PUT", `/api/jobs/${encodeURIComponent(this.#jobId)}`, update);
  }

  #send(method: "POST" | "PUT", path: string, message: object): void {
    const { background, hide, warn } = this.#context;
    const body = JSON.parse(JSON.stringify(message, (_, value) => (typeof value === "string" ? hide(value) : value)));
    const options = { method, body, token: this.#token, timeoutSeconds: TIMEOUT_SECONDS, signal: background.signal };
    for (const [endpoint, earlier] of this.#queues) {
      const sent = earlier
        .then(() => request(endpoint + path, options))
        .catch((error) => warn(`the status endpoint ${endpoint} missed an update: ${messageOf(error)}`));
      this.#queues.set(endpoint, background.add(sent));
    }
  }
}
