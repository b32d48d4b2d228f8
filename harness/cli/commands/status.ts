import type { JobReport } from "../../model/job-report.ts";
import { pollJobs } from "../../run/cleanup.ts";
import { createSchedulers } from "../../schedulers/index.ts";
import { readJobRecord } from "../../schedulers/script/folder.ts";
import { liveOwner } from "../../store/owner.ts";
import type { TestState } from "../../store/run-state.ts";
import { messageOf } from "../../support/errors.ts";
import { tableLines } from "../../support/table.ts";
import { printJson, type Register, warn } from "../command.ts";
import { openRun } from "../stored-run.ts";

interface Row {
  id: string;
  /** A verdict's status, else `waiting`, `queued`, `running`, `ended` or `unknown`. */
  status: string;
  jobId: string | null;
  state: string | null;
  detail: string;
  nodes: string[];
  dir: string | null;
}

export const register: Register = (command) => {
  command
    .option("--run <run>", "the run to show (default: the latest)")
    .option("--json", "print JSON")
    .action(async (options: { run?: string; json?: boolean }) => {
      const { folder, state } = openRun(options.run);
      const reports = await pollJobs(state.openJobs(), createSchedulers(process.env)).catch((error) => {
        warn(`the scheduler does not answer, so this is what the journal last heard: ${messageOf(error)}`);
        return new Map(state.openJobs().flatMap((job) => (job.started ? [[job.name, job.started]] : [])));
      });
      const tests = await Promise.all([...state.tests.values()].map((test) => rowOf(test, reports)));
      const owner = liveOwner(folder) ?? null;
      if (options.json) return printJson({ run: { id: state.header.id, folder, owner }, tests });

      const isFinished = state.openJobs().length === 0 && [...state.tests.values()].every((test) => test.verdict);
      const orphaned = "has no harness: continue it with --resume, or cancel its jobs with disagg cleanup";
      const condition = owner
        ? `is going, as process ${owner.pid} on ${owner.host}`
        : isFinished
          ? "is over"
          : orphaned;
      console.log(`Run ${state.header.id} ${condition}\n`);
      const rows = tests.map((row) => [row.id, row.status, row.jobId ?? "", row.nodes.join(","), row.detail]);
      console.log(tableLines([["Test", "Status", "Job", "Nodes", ""], ...rows]).join("\n"));
    });
};

async function rowOf({ key, jobs, verdict }: TestState, reports: Map<string, JobReport>): Promise<Row> {
  const job = jobs.findLast((each) => !each.withdrawn);
  const report = job && (job.ended ?? reports.get(job.name));
  const phase = report?.phase === "running" && job ? (await readJobRecord(job.dir)).phase : undefined;
  const isLive = report !== undefined && report.phase !== "ended";
  const progress = job && !job.outcome ? (report?.phase ?? "unknown") : "waiting";
  return {
    id: key,
    status: verdict && !isLive ? verdict.status : progress,
    jobId: report?.jobId ?? job?.jobId ?? null,
    state: report?.state ?? null,
    detail: (isLive ? (phase ?? report.reason) : (verdict?.cause?.message.split("\n")[0] ?? report?.state)) ?? "",
    nodes: job?.outcome?.attempt.nodes ?? report?.nodes ?? [],
    dir: job?.dir ?? null,
  };
}
