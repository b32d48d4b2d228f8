import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { POD_RUN } from "../../support/pod-layout.ts";

/** The way into another container of this Pod. Closing it ends that container. */
export interface Pipe {
  write(text: string): void;
  close(): Promise<void>;
  /** Known only after a write. */
  readonly isBroken: boolean;
}

// Opening a named pipe blocks, which would tie up one of Node's four threads.
const OPEN = 'mkfifo "$0" 2>/dev/null; exec 3>"$0"; echo open; exec cat >&3';

/** Resolves when the container has started. */
export async function openPipe(container: string): Promise<Pipe> {
  const child = spawn("sh", ["-c", OPEN, join(POD_RUN, container)], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  child.stdin.on("error", () => {});
  await once(child.stdout, "data");
  return {
    write: (text) => void child.stdin.write(text),
    async close() {
      child.stdin.end();
      await exited;
    },
    get isBroken() {
      return child.exitCode !== null || child.signalCode !== null;
    },
  };
}
