import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";

const HAS_PROC = existsSync("/proc/self");

/** Whether `pid` is still the process that runs `script`, and not a stranger that inherited the number. */
export function isRunningScript(pid: number, script: string): boolean {
  if (!HAS_PROC) {
    const { stdout } = spawnSync("ps", ["-ww", "-o", "command=", "-p", String(pid)], { encoding: "utf8" });
    return (stdout ?? "").includes(script);
  }
  // A process has no command line for a moment as it starts. A zombie and a kernel thread have no program either.
  const command = readProc(pid, "cmdline");
  return command === "" ? existsSync(`/proc/${pid}/exe`) : command.includes(script);
}

/** Ends what a job left behind when its script was killed outright. Linux only. */
export function killProcessesOf(dir: string): void {
  if (!HAS_PROC) return;
  for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
    if (readProc(pid, "environ").split("\0").includes(`DISAGG_PROCESS_OF=${dir}`)) signal(pid, "SIGKILL");
  }
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended.
  }
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}
