// The CPU time of a program and of every process that it starts, over time.
import { readdirSync, readFileSync } from "node:fs";
import { execa } from "execa";

const TICKS_A_SECOND = 100;
const INTERVAL_MS = 50;
const PATIENCE_MS = 180_000;

/**
 * Runs a program, and reads /proc meanwhile: GNU time would miss the processes that nobody waits for.
 * `cpuSecondsAt` takes epoch milliseconds.
 * @param {string} program
 * @param {string[]} args
 * @param {import("execa").Options} [options]
 */
export async function runSampled(program, args, options = {}) {
  const child = execa(program, args, { stdin: "ignore", timeout: PATIENCE_MS, ...options });
  const ticks = new Map([[child.pid, 0]]);
  const strangers = new Set();
  const samples = [{ at: Date.now(), seconds: 0 }];
  const timer = setInterval(() => {
    const pids = readdirSync("/proc").map(Number).filter(Boolean);
    for (const pid of pids.filter((each) => !strangers.has(each))) {
      const stat = statOf(pid);
      if (stat && (ticks.has(pid) || ticks.has(stat.parent))) ticks.set(pid, stat.ticks);
      else if (stat && (stat.parent === 0 || strangers.has(stat.parent))) strangers.add(pid);
    }
    samples.push({ at: Date.now(), seconds: [...ticks.values()].reduce((sum, each) => sum + each) / TICKS_A_SECOND });
  }, INTERVAL_MS);
  const { stdout } = await child.finally(() => clearInterval(timer));

  function cpuSecondsAt(time) {
    const index = samples.findIndex(({ at }) => at > time);
    // After the last sample, the last rate is taken to go on.
    const [before, after] = index < 0 ? samples.slice(-2) : samples.slice(index - 1);
    return before.seconds + ((after.seconds - before.seconds) * (time - before.at)) / (after.at - before.at);
  }
  return { stdout, cpuSecondsAt };
}

function statOf(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").map(Number);
    return { parent: fields[1], ticks: fields[11] + fields[12] };
  } catch {
    return undefined;
  }
}
