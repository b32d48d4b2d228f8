import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

const VITEST_CONFIG = `import { disagg } from "disagg-harness";
export default { plugins: [disagg()] };
`;

/** This process's variables, without those that Vitest, a CI system or this checkout's npm scripts have set. */
export function userEnv() {
  const isOurs = /^(VITEST|DISAGG|SRTSLURM|GITHUB_|npm_config_(local_prefix|install_links|omit_lockfile))/;
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOurs.test(name))), NO_COLOR: "1" };
}

/**
 * A user's project in a temporary folder, driven through the real bins. `files` maps paths to text, or to data that is
 * written as YAML. It is removed when the test passes, and kept for a look when it fails.
 * In a concurrent test, pass the test's `context`.
 */
export function createProject(files = {}, { env = {}, context = { onTestFinished } } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "disagg-test-")));
  const path = (...names) => join(root, ...names);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), typeof content === "string" ? content : stringify(content), { mode: 0o755 });
  };
  for (const [name, content] of Object.entries({
    "package.json": "{}",
    "vitest.config.mjs": VITEST_CONFIG,
    ...files,
  })) {
    write(name, content);
  }
  mkdirSync(path("node_modules"));
  symlinkSync(CHECKOUT, path("node_modules/disagg-harness"));
  symlinkSync(join(CHECKOUT, "node_modules/vitest"), path("node_modules/vitest"));

  const children = [];
  const run = (bin, args, extra) => {
    const child = execa(process.execPath, [join(CHECKOUT, bin), ...args], {
      cwd: root,
      env: { ...userEnv(), ...env, ...extra },
      extendEnv: false,
      reject: false,
      forceKillAfterDelay: false,
      all: true,
      stdin: "ignore",
    });
    children.push(child);
    return child;
  };
  const read = (name) => readFileSync(name.startsWith("/") ? name : path(name), "utf8");
  const project = {
    root,
    path,
    write,
    read,
    /** With DISAGG=1. The result is an execa subprocess: await it, or signal it first. */
    vitest: (args = [], extra = {}) => run("harness/launcher/vitest.js", args, { DISAGG: "1", ...extra }),
    disagg: (args, extra = {}) => run("dist/cli/main.js", args, extra),
    results: (id = "latest") => JSON.parse(read(`reports/${id}/results.json`)),
    /** The latest run's verdicts, by ID. */
    verdicts: () => Object.fromEntries(project.results().tests.map((test) => [test.id, test])),
    /** The latest run's whole journal lines so far, of one type. */
    journal: (type) =>
      (existsSync(path("reports/latest/journal.jsonl")) ? read("reports/latest/journal.jsonl") : "")
        .split("\n")
        .filter((line) => line.includes(`"type":"${type}"`) && line.endsWith("}"))
        .map((line) => JSON.parse(line)),
  };

  context.onTestFinished(async ({ task }) => {
    for (const child of children) child.kill("SIGTERM");
    await Promise.all(children);
    if (task.result?.state !== "fail") return rmSync(root, { recursive: true, force: true });
    await project.disagg(["cleanup"]);
    console.error(`The project of "${task.name}" is kept in ${root}`);
  }, 120_000);
  return project;
}

/** A config that starts no server: it runs `before`, then reports this throughput. */
export function customConfig({ before = "true", throughput = 200, ...keys } = {}) {
  const result = JSON.stringify({ results: [{ point: {}, metrics: { output_throughput: throughput } }] });
  return {
    resources: { gpu_type: "h100" },
    backend: { type: "none" },
    benchmark: { type: "custom", command: `${before}\necho '${result}' > "$DISAGG_OUTPUT/result.json"` },
    thresholds: [{ metric: "output_throughput", min: 100 }],
    ...keys,
  };
}
