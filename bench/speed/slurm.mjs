// A night's length and the load on the controller, on a real Slurm. It needs root.
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { SlurmScheduler } from "../../dist/schedulers/slurm/scheduler.js";
import { figure, inScratch, row, sideBySide } from "../measure.mjs";
import { fixedBatchesIn, harnessIn, reframeIn } from "./slurm/contenders.mjs";
import { withLab } from "./slurm/lab.mjs";

const SLEEPS = [20, 2, 3, 4, 2, 3, 20, 2, 4, 3, 2, 4, 20, 3, 2, 4, 3, 2, 20, 3];
const IN_FLIGHT = 5;

export function measure() {
  return inScratch((scratch) =>
    withLab(scratch, async (lab) => {
      const fresh = () => join(mkdtempSync(join(scratch, "run-")), "project");
      return [...(await night(lab, fresh)), await refill(lab, fresh), await pollCost(lab, scratch)];
    }),
  );
}

async function night({ env, takeCalls }, fresh) {
  const timed = async (run) => {
    takeCalls();
    const begin = performance.now();
    await run(env);
    return { seconds: (performance.now() - begin) / 1000, commands: takeCalls().length };
  };
  let harness;
  const { first, second, reframe, batches } = await sideBySide({
    first() {
      harness = harnessIn(fresh(), SLEEPS, IN_FLIGHT);
      return timed(harness);
    },
    second: () => timed(harness),
    reframe: () => timed(reframeIn(fresh(), SLEEPS, IN_FLIGHT)),
    batches: () => timed(fixedBatchesIn(fresh(), SLEEPS, IN_FLIGHT)),
  });
  const speedUp = (what, ours, theirs, atLeast) =>
    row(what, theirs.seconds / ours.seconds, {
      unit: "× as fast",
      atLeast,
      from: `${figure(ours.seconds)} s and ${figure(theirs.seconds)} s`,
    });
  return [
    speedUp("20 jobs, no history, beside ReFrame", first, reframe, 1),
    speedUp("20 jobs, no history, beside fixed batches", first, batches, 1.9),
    speedUp("20 jobs, with history, beside ReFrame", second, reframe, 1.35),
    row("Slurm commands in that run", Math.max(first.commands, second.commands), {
      unit: "commands",
      atMost: 70,
      from: `${first.commands} without history, ${second.commands} with; ReFrame ${reframe.commands}`,
    }),
  ];
}

/** With a poll only every 180 s, as late in a long job, it is the end marker alone that tells. */
async function refill({ env, takeCalls }, fresh) {
  const { marker } = await sideBySide({
    async marker() {
      const folder = fresh();
      takeCalls();
      await harnessIn(folder, [1, 2.3, 1.6, 1.1, 0], 1)({ ...env, DISAGG_POLL_INTERVAL: "180s" });
      const ends = readFileSync(join(folder, "ends"), "utf8").trim().split("\n").map(Number);
      const submissions = takeCalls().filter(({ command, at }) => command === "sbatch" && at > ends[0]);
      return { seconds: Math.max(...submissions.map(({ at }, index) => at - ends[index])) };
    },
  });
  return row("End to next sbatch, polling every 180 s", marker.seconds, {
    unit: "s",
    atMost: 2,
    from: "the longest of four",
  });
}

async function pollCost({ env, takeCalls }, folder) {
  const scheduler = new SlurmScheduler({ ...process.env, ...env });
  const withQueueOf = (count) => async () => {
    const jobs = Array.from({ length: count }, (_, index) => ({
      name: `held${index}`,
      dir: folder,
      since: Date.now(),
    }));
    for (const job of jobs) {
      const args = ["--parsable", "--hold", `--job-name=${job.name}`, "--wrap=true"];
      job.jobId = (await execa("sbatch", args, { cwd: folder, env })).stdout;
    }
    takeCalls();
    const begin = performance.now();
    const reports = await scheduler.poll(jobs);
    const cost = { milliseconds: performance.now() - begin, commands: takeCalls().length };
    await scheduler.cancel(jobs);
    if (reports.size !== count) throw new Error(`the poll found ${reports.size} of ${count} jobs`);
    return cost;
  };
  const { few, many } = await sideBySide({ few: withQueueOf(5), many: withQueueOf(500) });
  return row("Commands in a poll of 500 jobs, beside 5", many.commands / few.commands, {
    unit: "×",
    atMost: 1,
    from: `${many.commands} in ${figure(many.milliseconds)} ms; ${few.commands} in ${figure(few.milliseconds)} ms`,
  });
}
