// From `DISAGG=1 vitest --testlist …` to the first sbatch, with 1,000 configs, beside a whole empty Vitest run.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { CHECKOUT, figure, inScratch, row, sideBySide } from "../measure.mjs";
import { LAUNCHER } from "../project.mjs";
import { writeProject } from "./start-up/project.mjs";

const CONFIGS = 1000;
const PROGRAMS = {
  sbatch: '[ "$1" = --version ] && exec echo slurm 24.11.0\necho "$EPOCHREALTIME" >>"$HOME/submitted"\necho $$',
  squeue: "",
  sacct: "",
  scancel: "",
};

export function measure() {
  return inScratch(async (root) => {
    const { ids, write, options } = await writeProject(root, CONFIGS, PROGRAMS);
    const one = ids.at(-1);
    write("testlists/one.txt", `${one}\n`);
    write("empty/vitest.config.mjs", "export default {};\n");
    write("empty/empty.test.mjs", 'import { test } from "vitest";\ntest("nothing", () => {});\n');

    const { empty, all, byList, byName } = await sideBySide({
      empty: () => emptyRun({ ...options, cwd: join(root, "empty") }),
      all: () => untilSubmission(["--testlist", "all.txt"], CONFIGS, options),
      byList: () => untilSubmission(["--testlist", "one.txt"], 1, options),
      byName: () => untilSubmission(["--testlist", "all.txt", "-t", one], 1, options),
    });
    const beside = (what, { seconds }, atMost) =>
      row(`To the first sbatch, ${what}`, seconds / empty.seconds, {
        unit: "times",
        atMost,
        from: `${figure(seconds)} s; an empty Vitest run ${figure(empty.seconds)} s`,
      });
    return [
      beside(`${figure(CONFIGS)} tests`, all, 4),
      beside("one of them, by a list", byList, 2),
      beside("one of them, by -t", byName, 2),
    ];
  });
}

async function emptyRun(options) {
  const { durationMs } = await execa(
    process.execPath,
    [join(CHECKOUT, "node_modules/vitest/vitest.mjs"), "run"],
    options,
  );
  return { seconds: durationMs / 1000 };
}

/** The stand-in sbatch notes the time. No job exists, so the run is then simply killed. */
async function untilSubmission(args, expectedTests, options) {
  const record = join(options.cwd, "submitted");
  const submittedAt = () => Number.parseFloat(existsSync(record) ? readFileSync(record, "utf8") : "");
  for (const name of ["submitted", "reports", ".disagg"])
    rmSync(join(options.cwd, name), { recursive: true, force: true });

  const startedAt = Date.now() / 1000;
  const env = { ...options.env, DISAGG: "1" };
  const vitest = execa(process.execPath, [LAUNCHER, ...args], { ...options, env, reject: false, all: true });
  while (!submittedAt() && vitest.exitCode === null) await sleep(50);
  vitest.kill("SIGKILL");
  const { all } = await vitest;
  if (!submittedAt()) throw new Error(`nothing was submitted:\n${all.slice(-2000)}`);

  checkEntered(join(options.cwd, "reports/latest/journal.jsonl"), expectedTests);
  // A submission that was under way may still be noted.
  await sleep(100);
  return { seconds: submittedAt() - startedAt };
}

/** A run that left tests out, or refused them, would look quick. */
function checkEntered(journal, expectedTests) {
  const types = readFileSync(journal, "utf8").match(/(?<="type":")(test|verdict|intent)(?=")/g);
  const before = types.slice(0, types.indexOf("intent"));
  const entered = before.filter((type) => type === "test").length - before.filter((type) => type === "verdict").length;
  if (entered !== expectedTests)
    throw new Error(`${entered} of ${expectedTests} tests were in the journal before the first job`);
}
