import type { Case } from "../../model/case.ts";
import type { Outcome } from "../../model/verdict.ts";
import { endpointsOf, JobStatusFeed, type JobUpdate, type StatusContext } from "../../reports/notify/status-api.ts";
import { type JobRecord, readJobRecord } from "../../schedulers/script/folder.ts";
import type { JobState, RunHeader } from "../../store/run-state.ts";
import type { Audience } from "./audience.ts";

const LOOK_EVERY_MS = 5000;

/** srtctl's stages in their order, each with the phases that enter it. */
const STAGES: (Pick<JobUpdate, "status" | "stage"> & { phase: RegExp })[] = [
  { status: "starting", stage: "head_infrastructure", phase: /^startup (discovery|Mooncake)/ },
  { status: "starting", stage: "preflight", phase: /^startup (download|copy) the model/ },
  { status: "workers", stage: "workers", phase: /^startup workers/ },
  { status: "frontend", stage: "frontend", phase: /^startup frontend/ },
  { status: "benchmark", stage: "benchmark", phase: /^benchmark / },
];

interface Context extends StatusContext {
  run: RunHeader;
  audience: Audience;
  clusterOf(job: JobState): Promise<string | undefined>;
}

/** Tells the collectors how one job goes, from the journal and the job's own record of its phases. */
export class JobStatus {
  readonly #job: JobState;
  readonly #context: Context;
  readonly #feed: JobStatusFeed;
  #work = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #hasStarted = false;
  #stage = -1;
  #ending: JobUpdate | undefined;

  /** Undefined if nobody listens. A collector takes a job that it already knows, as after a resume. */
  static open(job: JobState, context: Context): JobStatus | undefined {
    const isHeard = job.jobId && endpointsOf(context.audience.reportingOf(job.key)).length > 0;
    return isHeard ? new JobStatus(job, job.jobId as string, context) : undefined;
  }

  private constructor(job: JobState, jobId: string, context: Context) {
    const { audience, run } = context;
    this.#job = job;
    this.#context = context;
    this.#feed = new JobStatusFeed(jobId, audience.reportingOf(job.key), context);
    const test = audience.testOf(job.key);
    this.#next(async () => {
      this.#feed.create({
        job_id: jobId,
        job_name: test?.name ?? job.key,
        submitted_at: iso(job.since),
        cluster: await context.clusterOf(job),
        recipe: test?.file ?? "",
        metadata: { tags: test?.tags, test: job.key, run: run.id, rehearsal: run.simulate },
      });
    });
    this.#timer = setInterval(() => job.started && this.look(), LOOK_EVERY_MS).unref();
  }

  look(): void {
    this.#next(async () => this.#tellPhases(await readJobRecord(this.#job.dir)));
  }

  /** Without an outcome, the run ended before the job was read. */
  end(outcome: Outcome | undefined): void {
    if (!this.#timer) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    // It may still be running.
    if (!this.#job.ended) return;
    this.look();
    this.#next(() => {
      this.#ending = endingOf(this.#job, outcome);
      this.#feed.update(this.#ending);
    });
  }

  uploaded(url: string): void {
    this.#next(() => {
      if (!this.#ending || this.#ending.logs_url) return;
      this.#ending = { ...this.#ending, updated_at: iso(), logs_url: url };
      this.#feed.update(this.#ending);
    });
  }

  #next(step: () => unknown): void {
    this.#work = this.#context.background.add(this.#work.then(step));
  }

  #tellPhases(record: JobRecord): void {
    const { started, dir, key } = this.#job;
    if (!this.#hasStarted && (started || record.startedAt)) {
      this.#hasStarted = true;
      const at = iso(record.startedAt ?? started?.startedAt);
      const node = record.nodes[0] ?? started?.nodes[0];
      const metadata = { ...factsOf(this.#context.audience.testOf(key)?.case), head_node: node, log_dir: dir };
      const message = node ? `Job started on ${node}` : "Job started";
      this.#feed.update({ status: "starting", stage: "starting", message, started_at: at, updated_at: at, metadata });
    }
    for (const { stage, name, at } of record.phases) {
      const index = STAGES.findIndex(({ phase }) => phase.test(`${stage} ${name}`));
      const entered = STAGES[index];
      if (!entered || index <= this.#stage) continue;
      this.#stage = index;
      this.#feed.update({
        status: entered.status,
        stage: entered.stage,
        message: `Phase: ${name}`,
        updated_at: iso(at),
      });
    }
  }
}

/** Of the job, and not of its test: a job that measured a regression has completed. */
function endingOf({ ended }: JobState, outcome: Outcome | undefined): JobUpdate {
  const cause = outcome?.attempt.cause;
  const hasMeasured = outcome?.status === "measured";
  const failure = cause?.class === "time_limit" ? "timeout" : "failed";
  const why = cause ? `${cause.class}: ${cause.message.split("\n")[0]}` : `Job ended as ${ended?.state}`;
  return {
    status: hasMeasured ? "completed" : failure,
    stage: "cleanup",
    message: hasMeasured ? "Benchmark completed" : why,
    exit_code: hasMeasured ? 0 : Number.parseInt(ended?.exit ?? "", 10) || 1,
    completed_at: iso(ended?.endedAt),
    updated_at: iso(),
  };
}

function factsOf(testCase: Case | undefined): Record<string, unknown> {
  if (!testCase) return {};
  const { job, name } = testCase;
  const serving = job.kind === "serving" ? job : undefined;
  const workers = Object.entries(serving?.roles ?? {}).map(([role, spec]) => [`${role}_workers`, spec.workers]);
  return {
    job_name: name,
    model: { path: serving?.model?.path },
    resources: { gpu_type: job.gpuType, gpus_per_node: job.gpusPerNode, ...Object.fromEntries(workers) },
    benchmark: { type: job.workloads.benchmark?.type },
    backend_type: serving?.engine.type,
    frontend_type: serving?.frontend.type,
  };
}

function iso(time = Date.now()): string {
  return new Date(time).toISOString();
}
