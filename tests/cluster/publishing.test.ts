import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { outsideWorld } from "../support/listener.ts";
import { KEYS, NO_AWS, useMinio } from "../support/minio.ts";
import { createProject, customConfig } from "../support/project.ts";
import { describeWith } from "../support/services.ts";

vi.setConfig({ testTimeout: 300_000 });
const ENV = { ...NO_AWS, DISAGG_SCHEDULER: "local" };
const PATIENTLY = { timeout: 120_000, interval: 100 };

/** Its figure comes from the environment, so that it can change while the config does not. */
const MEASURING = {
  ...customConfig(),
  thresholds: [],
  benchmark: {
    type: "custom",
    command: `echo "speed is $SPEED"; printf '{"results": [{"point": {}, "metrics": {"output_throughput": %s}}]}' "$SPEED" > "$DISAGG_OUTPUT/result.json"`,
  },
};
/** It runs until the file `go` appears in its folder. */
const WAITING = 'touch "$DISAGG_OUTPUT/waiting"; until [ -e "$DISAGG_OUTPUT/go" ]; do sleep 0.1; done';

const page = async (url) => (await fetch(url)).text();

async function waitingJob(project, key) {
  return vi.waitFor(() => {
    const { dir } = project.journal("intent").find((entry) => entry.key === key).job;
    statSync(`${dir}/waiting`);
    return dir.slice(project.root.length + 1);
  }, PATIENTLY);
}

describeWith(["minio"], "with MinIO", () => {
  const createBucket = useMinio();

  test("a second night, from an empty checkout, is judged against the first and links to the logs of both", async () => {
    const bucket = await createBucket();
    const { webhook, env } = await outsideWorld();
    const files = {
      "srtslurm.yaml": { reporting: { s3: { ...bucket.s3, prefix: "/perf/" } } },
      "configs/load.yaml": MEASURING,
    };
    const checkout = (SPEED) => createProject(files, { env: { ...ENV, ...env, SPEED } });

    const first = checkout("200");
    expect(await first.vitest()).toMatchObject({ exitCode: 0 });
    const firstRun = first.results().run.id;
    // The gate needs ten runs: the nights before were like this one.
    const record = (await bucket.keys()).find((key) => key.startsWith("perf/history/tracks/main/runs/"));
    for (let day = 10; day < 20; day++) {
      const earlier = (text) => text.replaceAll(firstRun, `202001${day}-000000-abcdef`);
      await bucket.put(earlier(record), earlier(await bucket.text(record)).replace("[200]", `[${199 + (day % 3)}]`));
    }
    rmSync(first.path("reports"), { recursive: true });

    const second = checkout("120");
    const night = await second.vitest();
    const { status, checks, history, attempts } = second.verdicts().load;
    expect([night.exitCode, status]).toEqual([1, "regressed"]);
    expect(checks).toContainEqual(expect.objectContaining({ source: "history", ok: false, value: 120 }));
    expect(history.lastGood.run).toBe(firstRun);
    const outputAt = async (url) => {
      const links = [...(await page(url)).matchAll(/href="([^"]+\.(?:out|log))"/g)];
      return (await Promise.all(links.map(([, link]) => page(new URL(link, url))))).join("");
    };
    expect(await outputAt(history.lastGood.logsUrl)).toContain("speed is 200");
    expect(await outputAt(attempts[0].logsUrl)).toContain("speed is 120");
    const { url } = second.results().run.upload;
    expect(night.all).toContain(`Uploaded: ${url}`);
    expect(JSON.parse(await page(new URL("results.json", url)))).toEqual(second.results());
    expect(webhook.requests.map(({ body }) => body.text)).toEqual([
      expect.stringMatching(/1 new regression.*\n.*load.*\|logs>/),
    ]);

    const third = checkout("200");
    const estimated = async (...flags) =>
      JSON.parse((await third.disagg(["plan", "--json", ...flags])).stdout).estimate;
    expect(await estimated()).toMatchObject({ jobs: [{ source: "time_limit" }] });
    expect(await estimated("--fetch-history")).toMatchObject({ jobs: [{ source: "history" }] });
    const rerun = await third.disagg(["rerun", "--failed", "--json"]);
    expect(rerun.stderr).not.toContain("warning");
    expect(JSON.parse(rerun.stdout)).toMatchObject({
      run: { replayOf: second.results().run.id },
      tests: [{ id: "load", status: "passed", history: { figures: [{ status: "ok" }] } }],
    });
    expect((await third.disagg(["upload", "--run", second.results().run.id])).stderr).toContain("another disk");
    const compared = await third.disagg(["compare", history.lastGood.run, second.results().run.id]);
    expect(compared.stdout).toMatch(/output_throughput.*200.*120/);
    expect((await third.disagg(["baseline"])).stdout).toMatch(/load[\s\S]*200/);
    expect((await third.disagg(["rerun", "load", "--run", "20200101-000000-abcdef"])).stderr).toMatch(
      /no run .* or in s3:/,
    );
  });

  test("an outage loses nothing, changes no verdict, and is made up for by disagg upload", async () => {
    const bucket = await createBucket();
    const { access_key_id, secret_access_key, ...s3 } = bucket.s3;
    // The recipe names the bucket, and the credentials come by the usual chain.
    const config = customConfig({ before: `echo "token $ROTATING_TOKEN"; ${WAITING}`, reporting: { s3 } });
    const env = { ...ENV, AWS_ACCESS_KEY_ID: access_key_id, AWS_SECRET_ACCESS_KEY: secret_access_key };
    const project = createProject({ "configs/load.yaml": config }, { env });
    const running = project.vitest([], { ROTATING_TOKEN: "planted-for-one-night" });
    const dir = await waitingJob(project, "load");
    bucket.gate.state = "down";
    project.write(`${dir}/go`, "");
    expect(await running).toMatchObject({
      exitCode: 0,
      all: expect.stringMatching(/not uploaded: 1 job folder.*disagg upload/),
    });
    expect(project.verdicts().load.attempts[0].logsUrl).toBeUndefined();
    expect(await project.disagg(["upload"])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("not uploaded"),
    });
    expect(await project.disagg(["baseline"])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("cannot be read"),
    });
    expect(await bucket.keys()).toEqual([]);

    bucket.gate.state = "up";
    expect(await project.disagg(["upload"])).toMatchObject({ exitCode: 0 });
    const { run, tests } = project.results();
    expect([run.history, run.upload.unsent]).toEqual([
      { location: `s3://${s3.bucket}/srtslurm/history`, recorded: 1 },
      undefined,
    ]);
    expect(await page(tests[0].attempts[0].logsUrl)).toContain("result.json");
    const uploaded = JSON.stringify(await bucket.contents());
    expect(uploaded).toContain("tracks/main/runs/");
    expect(uploaded).toContain("token [secret]");
    expect(uploaded).not.toContain("planted");
    expect((await project.disagg(["upload"])).stdout).toBe("Nothing is waiting to be uploaded.");
  });

  test("an unreachable history is not an empty one", async () => {
    const { s3 } = await createBucket();
    const files = { "srtslurm.yaml": { reporting: { s3 } }, "configs/load.yaml": customConfig() };
    const project = createProject(files, { env: { ...ENV, DISAGG_HISTORY: "s3://no-such-bucket/history" } });
    expect(await project.vitest()).toMatchObject({ exitCode: 1, all: expect.stringContaining("NoSuchBucket") });
    expect(project.verdicts().load).toMatchObject({
      status: "infra",
      results: [{ metrics: { output_throughput: 200 } }],
    });
    expect(await project.vitest(["--resume"], { DISAGG_HISTORY: `s3://${s3.bucket}/history` })).toMatchObject({
      exitCode: 0,
    });
    expect(project.verdicts().load).toMatchObject({ status: "passed", attempts: [{ logsUrl: expect.any(String) }] });
  });

  test("an interrupt does not wait for a history that is silent", async () => {
    const { s3, gate } = await createBucket();
    const files = { "srtslurm.yaml": { reporting: { s3 } }, "configs/load.yaml": customConfig() };
    const project = createProject(files, { env: ENV });
    gate.state = "silent";
    const running = project.vitest();
    await vi.waitUntil(() => gate.unanswered > 0, PATIENTLY);
    running.kill("SIGTERM");
    expect(await running).toMatchObject({ exitCode: 143, all: expect.stringContaining("cannot be read: interrupted") });
    expect(project.journal("intent")).toEqual([]);
  });

  test("an interrupt cancels jobs while an upload hangs, and logs wait for the secrets that they may hold", async () => {
    const bucket = await createBucket();
    const project = createProject(
      {
        "srtslurm.yaml": { reporting: { s3: bucket.s3 } },
        "configs/ends.yaml": customConfig({ before: `echo $A_TOKEN; ${WAITING}` }),
        "configs/stays.yaml": customConfig({ before: WAITING }),
      },
      { env: { ...ENV, DISAGG_HISTORY: "history" } },
    );
    const secret = { A_TOKEN: "planted-token" };
    const running = project.vitest([], secret);
    await waitingJob(project, "stays");
    bucket.gate.state = "silent";
    project.write(`${await waitingJob(project, "ends")}/go`, "");
    await vi.waitUntil(() => bucket.gate.unanswered > 0, PATIENTLY);
    running.kill("SIGINT");
    const { exitCode, all } = await running;
    expect([exitCode, project.journal("ended").length]).toEqual([130, 2]);
    expect(all).toContain("not uploaded: 2 job folders (interrupted)");

    bucket.gate.state = "up";
    expect((await project.disagg(["upload"])).stdout).toContain("not set now (A_TOKEN)");
    expect(await project.disagg(["upload"], secret)).toMatchObject({ exitCode: 0 });
    expect(JSON.stringify(await bucket.contents())).not.toContain("planted");
  });

  test("no planted secret is written, printed, uploaded or sent, and jobs get only theirs", async () => {
    const bucket = await createBucket();
    const world = await outsideWorld({
      // A model may repeat anything.
      model: () => [200, { choices: [{ message: { content: "Try planted-in-config." } }] }],
    });
    const env = {
      ...{ ...ENV, ...world.env, HF_TOKEN: "planted-in-environment", MY_S3_KEY: KEYS.secret_access_key },
      ...{
        SRTCTL_STATUS_TOKEN: "planted-status",
        ODD_NAME: "planted-by-reference",
        PROXY: "http://me:planted-password@127.0.0.1:9",
      },
    };
    const before =
      'env | sort; mkdir "$DISAGG_OUTPUT/.tools"; touch "$DISAGG_OUTPUT"/{.tools/pip,big.bin}; ln -s "$DISAGG_OUTPUT/job.log" "$DISAGG_OUTPUT/link"';
    const environment = { WANDB_API_KEY: "planted-in-config", NGC_API_KEY: "$ODD_NAME" };
    const project = createProject(
      {
        "srtslurm.yaml": {
          reporting: {
            s3: { ...bucket.s3, secret_access_key: "$MY_S3_KEY", exclude: ["*.bin"] },
            status: { endpoint: world.status.url },
            ai_analysis: { openrouter_api_key: "planted-model-key" },
          },
        },
        "configs/passes.yaml": customConfig({ before, environment }),
        "configs/fails.yaml": customConfig({
          before: `${before}; echo "RuntimeError: CUDA out of memory $HF_TOKEN $WANDB_API_KEY $NGC_API_KEY"; exit 1`,
          environment,
          reporting: { ai_analysis: { enabled: true, gh_token: "planted-github" } },
        }),
      },
      { env },
    );
    const printed = [(await project.vitest(["--label", "api_key=planted-label"])).all];
    expect(project.verdicts()).toMatchObject({
      passes: { status: "passed" },
      fails: { aiAnalysis: { text: "Try [secret]." } },
    });
    const [{ dir }] = project.verdicts().fails.attempts;
    const commands = [
      ["logs", "fails", "-n", "999"],
      ["plan", "--script"],
    ];
    commands.push(["rerun", "fails", "--set", "environment.X_TOKEN=planted-by-flag"]);
    for (const command of commands) printed.push((await project.disagg(command)).all);
    expect(printed[1]).toContain("WANDB_API_KEY=[secret]");

    const files = readdirSync(project.path("reports"), { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
    const written = Object.fromEntries(
      files.map(({ parentPath, name }) => [`${parentPath}/${name}`, readFileSync(`${parentPath}/${name}`, "utf8")]),
    );
    const isJobsOwn = (path) => /\/jobs\/.*(\.out|\.log|\/\.disagg\/failure)$/.test(path);
    const seenByJob = Object.entries(written).flatMap(([path, text]) =>
      path.startsWith(dir) && isJobsOwn(path) ? text : [],
    );
    expect([...new Set(seenByJob.join("\n").match(/planted-[\w-]+/g))].sort()).toEqual([
      "planted-by-reference",
      "planted-in-config",
      "planted-in-environment",
      "planted-password",
    ]);

    const uploaded = await bucket.contents();
    const { status, webhook, model, github } = world;
    const sent = [status, webhook, model, github].map(({ requests }) => requests.map(({ body }) => body));
    const everything = [
      ...Object.entries(written).filter(([path]) => !isJobsOwn(path)),
      ...Object.entries(uploaded),
      ...printed.map((text, index) => [`output ${index}`, text]),
      ...sent.map((bodies, index) => [`requests ${index}`, JSON.stringify(bodies)]),
    ];
    expect(
      everything.flatMap(([place, text]) => (text.match(/planted-.*/g) ?? []).map((found) => `${place}: ${found}`)),
    ).toEqual([]);
    // Each service heard from both the run and the rerun, with its own credential and no other.
    const tokens = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))];
    expect([status, webhook, model, github].map(tokens)).toEqual([
      ["Bearer planted-status"],
      [undefined],
      ["Bearer planted-model-key"],
      ["Bearer planted-github"],
    ]);
    expect(Object.keys(uploaded).filter((key) => /ai_analysis|\.tools|\.bin|link$/.test(key))).toEqual(
      Array(2).fill(
        expect.stringMatching(/^srtslurm\/\d{4}-\d\d-\d\d\/[\w-]+\/jobs\/fails-\w+\/attempt-1\/ai_analysis\.md$/),
      ),
    );
    expect(status.requests.map(({ body }) => body.logs_url)).toContainEqual(
      expect.stringMatching(/^s3:\/\/.*attempt-1\/$/),
    );
    expect(existsSync(`${dir}/big.bin`)).toBe(true);
  });
});
