import { messageOf } from "./errors.ts";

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

/** Never throws. The command has a process group of its own, so that Ctrl-C cannot cut a submission or a cancel short. */
export const runCommand: RunCommand = async (file, args, { env, cwd, timeoutSeconds = 60, input } = {}) => {
  const { execa } = await import("execa");
  let failure: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  try {
    const stdin = input === undefined ? ({ stdin: "ignore" } as const) : { input };
    const child = execa(file, args, {
      env,
      cwd,
      extendEnv: env === undefined,
      detached: true,
      reject: false,
      ...stdin,
    });
    // Not execa's own limit, which waits for ever if something that the command started holds its output open.
    timer = setTimeout(() => {
      failure = `gave no answer in ${timeoutSeconds}s`;
      child.kill("SIGKILL");
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    }, timeoutSeconds * 1000);
    const { exitCode, stdout = "", stderr, failed, code, signal, isMaxBuffer } = await child;
    failure ??= isMaxBuffer ? "printed too much" : `failed (${code ?? signal ?? `status ${exitCode}`})`;
    return {
      exitCode: isMaxBuffer ? undefined : exitCode,
      stdout,
      stderr: stderr || (failed ? `${file} ${failure}` : ""),
      notFound: code === "ENOENT",
    };
  } catch (error) {
    return { exitCode: undefined, stdout: "", stderr: `${file} failed (${messageOf(error)})`, notFound: false };
  } finally {
    clearTimeout(timer);
  }
};
