import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { CHECKOUT } from "../support/project.ts";

/** Removed when the test passes, and kept for a look when it fails. */
export function scratchFolder({ onTestFinished }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "disagg-test-")));
  onTestFinished(({ task }) => {
    if (task.result?.state === "fail") console.error(`The files of "${task.name}" are kept in ${folder}`);
    else rmSync(folder, { recursive: true, force: true });
  }, 120_000);
  return folder;
}

/** A git repository with all that a clone would have if the working tree were committed. */
export async function copyCheckout(folder) {
  const { stdout } = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: CHECKOUT,
  });
  for (const name of stdout.split("\0").filter((each) => each && existsSync(join(CHECKOUT, each)))) {
    cpSync(join(CHECKOUT, name), join(folder, name));
  }
  const git = (...args) => execa("git", ["-c", "user.name=test", "-c", "user.email=", ...args], { cwd: folder });
  await git("init", "--quiet");
  await git("add", "--all");
  await git("commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message=Copy");
  return folder;
}
