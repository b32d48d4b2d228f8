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
  const result = await execa(file, args, {
    env,
    cwd,
    extendEnv: env === undefined,
    timeout: timeoutSeconds * 1000,
    killSignal: "SIGKILL",
    detached: true,
    ...(input === undefined ? { stdin: "ignore" } : { input }),
    reject: false,
  });
  const unexplained = result.failed && !result.stderr;
  return {
    exitCode: result.exitCode,
    stdout: result.stdout ?? "",
    stderr: unexplained ? `${file} ${failureOf(result, timeoutSeconds)}` : result.stderr,
    notFound: result.code === "ENOENT",
  };
};

function failureOf(result: { timedOut: boolean; signal?: string; code?: string; exitCode?: number }, limit: number) {
  if (result.timedOut) return `gave no answer in ${limit}s`;
  return `failed (${result.code ?? result.signal ?? `status ${result.exitCode}`})`;
}
