// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(command, ...args) {
  const { status } = spawnSync(command, args, { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

function isInstalled() {
  const record = "node_modules/.package-lock.json";
  const launcher = "node_modules/.bin/vitest";
  return (
    existsSync(record) &&
    existsSync(launcher) &&
    statSync(record).mtimeMs >= statSync("package-lock.json").mtimeMs &&
    readFileSync(launcher, "utf8") === readFileSync("harness/launcher/vitest.js", "utf8")
  );
}

if (!isInstalled()) run("npm", "ci", "--include=dev", "--no-audit", "--no-fund");
run(process.execPath, "scripts/build.mjs", "--if-stale");
