import { expect, test } from "vitest";
import { runCommand } from "../../harness/support/command.ts";

const sh = (script: string, options = {}) => runCommand("sh", ["-c", script], options);

test("gives a command its input and only its variables, and returns what it printed", async () => {
  const options = { input: "é\n", env: { PATH: process.env.PATH, A: "a" } };
  const result = await sh('cat; echo "$A$HOME" >&2; exit 3', options);
  expect(result).toEqual({ exitCode: 3, stdout: "é", stderr: "a", notFound: false });
});

test("says why a silent command failed", async () => {
  expect(await sh("exit 2", { input: "unread".repeat(1e5) })).toMatchObject({
    exitCode: 2,
    stderr: "sh failed (status 2)",
  });
  expect(await sh("kill $$")).toMatchObject({ exitCode: undefined, stderr: "sh failed (SIGTERM)" });
  expect(await runCommand("no-such-program", [])).toMatchObject({ exitCode: undefined, notFound: true });
  expect(await runCommand("sh", ["\0"])).toMatchObject({ exitCode: undefined, notFound: false });
});

test("gives up at the time limit, even if the command's child holds its output open", async () => {
  const result = await sh("while echo waiting; do sleep 0.1; done & wait", { timeoutSeconds: 0.2 });
  expect(result).toMatchObject({ exitCode: undefined, stderr: "sh gave no answer in 0.2s" });
});
