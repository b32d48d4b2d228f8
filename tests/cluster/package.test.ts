import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { stringify } from "yaml";
import { CHECKOUT, customConfig, userEnv } from "../support/project.ts";
import { describeWith, NODE24_BIN } from "../support/services.ts";
import { copyCheckout, scratchFolder } from "./fresh-copy.ts";

const OWN_CONFIG = `import { disagg } from "disagg-harness";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [disagg()],
  test: { projects: [{ test: { name: "plain" } }, { extends: true, test: { name: "extending" } }] },
});
`;
const OWN_TEST = `import { loadConfig } from "disagg-harness";
import { expect, test } from "vitest";

test("the config is valid", async () => {
  const [config] = await loadConfig("configs/local/disagg.yaml");
  expect(config?.errors).toEqual([]);
});
`;
const HAND_WRITTEN = `import { parseResults, runJob } from "disagg-harness";
import { expect, test } from "vitest";

test("the figure is the file's", async (context) => {
  const job = await runJob(context, "recipes/quick");
  const throughput: number = job.metric("output_throughput");
  const { results } = await parseResults(job.folder + "/result.json");
  expect([throughput, results[0]?.metrics.output_throughput]).toEqual([200, 200]);
  // @ts-expect-error: the types are real, and not any.
  job.verdict.colour;
});
`;

async function packed(folder) {
  // Its build is the one under test, and other tests are using it.
  await execa("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: CHECKOUT });
  const { name, version } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  return join(folder, `${name}-${version}.tgz`);
}

const fromGit = async (folder) => `git+file://${await copyCheckout(join(folder, "repository"))}`;

/** All that a team does with the package, starting in an empty folder. */
async function adopt(context, { source, vitest, nodeBin }) {
  const { expect } = context;
  const scratch = scratchFolder(context);
  const cwd = join(scratch, "team");
  const write = (name, text) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  };
  const env = { ...userEnv(), PATH: `${nodeBin}:${process.env.PATH}` };
  const start = (command) =>
    execa("bash", ["-c", command], { cwd, env, extendEnv: false, reject: false, all: true, stdin: "ignore" });
  const run = async (command) => {
    const { exitCode, all } = await start(command);
    expect(exitCode, `${command}\n${all}`).toBe(0);
    return all;
  };
  const verdicts = () => JSON.parse(readFileSync(join(cwd, "reports/latest/results.json"), "utf8")).tests;
  const statuses = () => Object.fromEntries(verdicts().map(({ id, status }) => [id, status]));

  mkdirSync(cwd);
  await run(`npm install --save-dev --no-audit --no-fund --prefer-offline vitest@${vitest} '${await source(scratch)}'`);
  await run("npx disagg init");
  const local = await run("DISAGG=1 DISAGG_SCHEDULER=local npx vitest --testlist testlist_local.txt");
  expect(local).toContain(`RUN  v${vitest}.`);
  expect(statuses()).toMatchObject({ "local/accuracy": "passed", "local/disagg": "passed" });

  write("vitest.config.mts", OWN_CONFIG);
  write("own.test.ts", OWN_TEST);
  write("configs/figure.disagg.ts", HAND_WRITTEN);
  write("recipes/quick.yaml", stringify(customConfig()));
  write("recipes/long.yaml", stringify(customConfig({ before: "sleep 200" })));
  await run("npx disagg init --from recipes");
  expect(await run("npx vitest run")).toMatch(/Tests\s+2 passed \(2\)/);
  expect(await run("npx vitest --disagg --scheduler local -t figure")).not.toContain("own.test.ts");
  expect(statuses()).toEqual({ "recipes/quick": "passed", "figure.disagg.ts": "passed" });
  const strict = "--noEmit --strict --skipLibCheck --module preserve --target es2023";
  await run(`'${CHECKOUT}node_modules/.bin/tsc' ${strict} vitest.config.mts own.test.ts configs/figure.disagg.ts`);

  write(
    "misplaced.mts",
    OWN_CONFIG.replace("plugins: [disagg()],", "").replace("extends: true", "plugins: [disagg()]"),
  );
  const misplaced = await start("npx vitest --disagg --config misplaced.mts");
  expect(misplaced).toMatchObject({ exitCode: 2, all: expect.stringContaining("root Vitest config") });

  // Taking the signals over leans on Vitest's internals.
  for (const [signal, exitCode] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
    const night = start("exec node_modules/.bin/vitest --disagg --scheduler local -t recipes/long");
    let output = "";
    night.all.on("data", (chunk) => {
      output += chunk;
    });
    await expect.poll(() => output, { timeout: 100_000 }).toContain("recipes/long: running");
    process.kill(night.pid, signal);
    expect((await night).exitCode, output).toBe(exitCode);
    expect(verdicts()).toMatchObject([{ status: "cancelled", attempts: [{ state: "CANCELLED" }] }]);
  }
}

const TIMEOUT = 600_000;

describeWith(["registry"], "the package, from npm pack", () => {
  const how = { source: packed, vitest: 4, nodeBin: dirname(process.execPath) };
  test("works with Vitest 4", (context) => adopt(context, how), TIMEOUT);
});

describeWith(["registry", "node24"], "the package, from a git URL", () => {
  const how = { source: fromGit, vitest: 5, nodeBin: NODE24_BIN };
  test("works on Node 24 with Vitest 5", (context) => adopt(context, how), TIMEOUT);
});
