import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { CHECKOUT, userEnv } from "../support/project.ts";
import { describeWith } from "../support/services.ts";
import { copyCheckout, scratchFolder } from "./fresh-copy.ts";

/** Those above "On a cluster", which need nothing but Node. The comment `# exits 1` precedes one that must fail. */
function readmeCommands() {
  const [anywhere] = readFileSync(join(CHECKOUT, "README.md"), "utf8").split(/^#+ On a cluster$/m);
  const lines = [...anywhere.matchAll(/^```sh\n(.*?)^```/gms)].flatMap(([, block]) => block.split(/(?<!\\)\n/));
  return lines.flatMap((command, index) => {
    // `npm test` is what is running this.
    if (/^(#|$|npm test\b)/.test(command)) return [];
    return { command, exitCode: Number(lines[index - 1]?.match(/^# exits (\d+)/)?.[1] ?? 0) };
  });
}

describeWith(["registry"], "the README", () => {
  test("has commands that work, in order, in a fresh clone", async (context) => {
    const { expect } = context;
    const commands = readmeCommands();
    expect(commands[0]).toEqual({ command: "npm start", exitCode: 0 });

    const cwd = await copyCheckout(scratchFolder(context));
    // npm puts this checkout's bins on the PATH of its scripts.
    const folders = process.env.PATH.split(":").filter((folder) => !folder.includes("node_modules"));
    const env = { ...userEnv(), PATH: folders.join(":"), npm_config_prefer_offline: "true" };
    for (const { command, exitCode } of commands) {
      const options = { cwd, env, extendEnv: false, reject: false, all: true, stdin: "ignore" };
      const result = await execa("bash", ["-c", command], options);
      expect(result.exitCode, `${command}\n${result.all}`).toBe(exitCode);
      // Failing for any other reason would show nothing.
      if (exitCode !== 0) expect(result.all, command).toMatch(/\d+ regressed/);
    }
    expect((await execa("git", ["status", "--porcelain"], { cwd })).stdout).toBe("");
  }, 600_000);
});
