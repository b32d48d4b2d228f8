// Whole runs through the real bins, to the last report: 5,000 tests, and 500 with a year of history, each beside a tenth.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { HISTORY_RUNS } from "../../dist/gates/history.js";
import { costOf, figure, inScratch, row, sideBySide } from "../measure.mjs";
import { LAUNCHER } from "../project.mjs";
import { writeNights } from "./scale/nights.mjs";
import { writeProject } from "./start-up/project.mjs";

const [MANY, FEW, YEAR] = [5000, 500, 365];
const COUNT_READS = fileURLToPath(new URL("scale/count-reads.cjs", import.meta.url));

/** What every job measures: four loads, each with three figures for the history. */
const RESULT = JSON.stringify({
  results: [4, 16, 64, 256].map((concurrency) => ({
    point: { concurrency },
    metrics: {
      output_throughput: 90 * concurrency,
      "ttft_ms.p50": 80,
      "ttft_ms.p99": 200,
      "tpot_ms.p50": 9,
      "tpot_ms.p99": 12,
    },
  })),
});
const measuring = (recipe) => ({
  ...recipe,
  accuracy: undefined,
  benchmark: { type: "custom", command: `measure ${recipe.name}` },
  thresholds: [{ metric: "output_throughput", min: 100 }],
});

/** A Slurm whose jobs have ended well by the time that sbatch returns. */
const PROGRAMS = {
  sbatch: `[ "$1" = --version ] && exec echo slurm 24.11.0
    script=\${!#}; dir=\${script%/*}
    echo '${RESULT}' >"$dir/result.json"
    echo 0 >"$dir/.disagg/exit"
    echo "$$|COMPLETED|node1|$((EPOCHSECONDS - 1))|$EPOCHSECONDS|0|None|\${2#*=}|" >>"$HOME/queue"
    echo $$`,
  squeue: 'exec tail -n 400 "$HOME/queue"',
  sacct: "",
  scancel: "",
};

export function measure() {
  return inScratch(async (scratch) => {
    const large = await writeProject(join(scratch, "large"), MANY, PROGRAMS, measuring);
    const small = await writeProject(join(scratch, "small"), FEW, PROGRAMS, measuring);
    const first = join(scratch, "first-night");
    const afterNights = (nights) => async () => {
      const history = join(scratch, "history");
      rmSync(history, { recursive: true, force: true });
      writeNights(first, history, nights);
      return night(small, history, "ok");
    };
    const firstNight = (project, history) => () => {
      rmSync(history, { recursive: true, force: true });
      return night(project, history, "no-baseline");
    };
    const { few, many, weeks, year } = await sideBySide({
      few: firstNight(small, first),
      many: firstNight(large, join(scratch, "history")),
      weeks: afterNights(Math.round(YEAR / 10)),
      year: afterNights(YEAR),
    });
    return [
      ...growth(`${figure(MANY)} tests`, many, few),
      ...growth(`A year of history for ${FEW} tests`, year, weeks),
      row(`Records that a night reads, of ${YEAR}`, year.recordsRead, {
        unit: "files",
        atMost: HISTORY_RUNS,
        from: `the gate looks back ${HISTORY_RUNS} runs`,
      }),
    ];
  });
}

function growth(what, whole, tenth) {
  const ratio = (name, key, unit) =>
    row(`${what}: ${name}, beside a tenth`, whole[key] / tenth[key], {
      unit: "times",
      atMost: 10,
      from: `${figure(whole[key])} and ${figure(tenth[key])} ${unit}`,
    });
  const peak = row(`${what}: peak memory`, whole.megabytes, { unit: "MB", atMost: 600 });
  return [ratio("time", "seconds", "s"), ratio("memory", "megabytes", "MB"), peak];
}

/** Every test must pass with its one job, and every figure be judged as `expected`. */
async function night({ ids, options }, history, expected) {
  const at = (name) => join(options.cwd, name);
  for (const name of ["reports", "queue", "records-read"]) rmSync(at(name), { recursive: true, force: true });
  const env = { ...options.env, DISAGG: "1", DISAGG_HISTORY: history };
  const args = ["--require", COUNT_READS, LAUNCHER, "--testlist", "all.txt", "--batch-size", "200"];
  const { cost } = await costOf(process.execPath, args, { ...options, env });

  const { tests } = JSON.parse(readFileSync(at("reports/latest/results.json"), "utf8"));
  const good = tests.filter(
    ({ status, attempts, history }) =>
      status === "passed" && attempts.length === 1 && history.figures.every((each) => each.status === expected),
  );
  if (good.length !== ids.length) throw new Error(`only ${good.length} of ${ids.length} tests went as they should`);
  const recordsRead = existsSync(at("records-read"))
    ? readFileSync(at("records-read"), "utf8").split("\n").length - 1
    : 0;
  if (expected === "ok" && recordsRead === 0) throw new Error("the reads of the history were not counted");
  return { ...cost, recordsRead };
}
