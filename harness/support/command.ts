import { spawn } from "node:child_process";
import { once } from "node:events";
import { codeOf, messageOf } from "./errors.ts";

export interface CommandResult {
  /** Undefined if it could not be started, or was killed. */
  exitCode?: number;
  stdout: string;
  stderr: string;
  notFound: boolean;
}

export interface CommandOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  timeoutSeconds?: number;
  input?: string;
}

export type RunCommand = (file: string, args: string[], options?: CommandOptions) => Promise<CommandResult>;

/** The most that is kept of each of a command's outputs, in characters. */
const MAX_OUTPUT = 100_000_000;

/**
 * Never throws. The command has a process group of its own, so that Ctrl-C cannot cut a submission or a cancel short.
 * Not by execa, which takes longer to import than all of the harness.
 */
export const runCommand: RunCommand = async (file, args, { env, cwd, timeoutSeconds = 60, input } = {}) => {
  const output = { stdout: "", stderr: "" };
  let timer: NodeJS.Timeout | undefined;
  let failure: string | undefined;
  let exitCode: number | undefined;
  let notFound = false;
  try {
    const child = spawn(file, args, { env, cwd, detached: true, stdio: [input === undefined ? "ignore" : "pipe"] });
    const abandon = (why: string): void => {
      failure = why;
      child.kill("SIGKILL");
      // What it started may hold these open for ever.
      for (const stream of child.stdio) stream?.destroy();
    };
    timer = setTimeout(abandon, timeoutSeconds * 1000, `gave no answer in ${timeoutSeconds}s`);
    for (const name of ["stdout", "stderr"] as const) {
      child[name]?.setEncoding("utf8").on("data", (text: string) => {
        output[name] += text;
        if (output[name].length > MAX_OUTPUT) abandon("printed too much");
      });
    }
    // A command may end without reading it all.
    child.stdin?.on("error", () => {}).end(input);
    const [status, signal] = await once(child, "close");
    if (output.stdout.length <= MAX_OUTPUT) exitCode = status ?? undefined;
    if (exitCode !== 0) failure ??= `failed (${signal ?? `status ${status}`})`;
  } catch (error) {
    notFound = codeOf(error) === "ENOENT";
    failure = `failed (${codeOf(error) ?? messageOf(error)})`;
  } finally {
    clearTimeout(timer);
  }
  const [stdout = "", stderr = ""] = [output.stdout, output.stderr].map((text) => text.replace(/\r?\n$/, ""));
  return { exitCode, stdout, stderr: stderr || (exitCode === 0 ? "" : `${file} ${failure}`), notFound };
};
