const EXIT_CODES = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 } as const;

/**
 * Takes the three signals over, from Vitest too: its own handlers exit at once, with the jobs still running.
 * `stop` is called for the first one, and the process then ends by itself, with that signal's exit code.
 */
export function onInterrupt(stop: () => void): void {
  let exitCode: number | undefined;
  const ignore = (): void => {};
  for (const [signal, code] of Object.entries(EXIT_CODES)) {
    process.removeAllListeners(signal);
    process.on(signal, () => {
      // After a hang-up the terminal is gone, and writing to it must not end the clean-up.
      for (const stream of [process.stdout, process.stderr]) stream.off("error", ignore).on("error", ignore);
      if (exitCode !== undefined) {
        process.stderr.write("[disagg] still cancelling. If you kill this process, run: disagg cleanup\n");
        return;
      }
      exitCode = code;
      process.stderr.write(`\n[disagg] ${signal}: cancelling this run's jobs\n`);
      stop();
    });
  }
  process.on("exit", () => {
    if (exitCode !== undefined) process.exitCode = exitCode;
  });
}
