import { expect, test, vi } from "vitest";
import { listen, outsideWorld } from "../support/listener.ts";
import { createProject, customConfig } from "../support/project.ts";

vi.setConfig({ testTimeout: 240_000 });

const SERVING = {
  schema: 2,
  name: "served",
  engine: "simulator",
  roles: { prefill: { nodes: 1, workers: 1 }, decode: { nodes: 1, workers: 1 } },
  benchmark: { type: "sa-bench", isl: 8, osl: 4, concurrencies: [1], num_prompts_mult: 2 },
  test: { tags: ["nightly"] },
};
const CRASH = 'seq 200000; echo "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"; exit 3';

test("collectors follow each job, a model reads the failed one, and the webhook hears only of changes", async () => {
  const { status, webhook, model, github, env } = await outsideWorld();
  const second = await listen();
  const reporting = {
    status: { endpoint: `${status.url}/`, endpoints: [status.url, second.url] },
    ai_analysis: { enabled: true, repos_to_search: ["some/engine"], pr_search_days: 7 },
  };
  const project = createProject(
    {
      "srtslurm.yaml": { cluster: "east", reporting },
      "configs/served.yaml": SERVING,
      "configs/crash.yaml": customConfig({ before: CRASH }),
      "configs/private.yaml": customConfig({
        before: "exit 1",
        reporting: { status: {}, ai_analysis: { enabled: false } },
      }),
      "configs/slow.yaml": customConfig({ throughput: 50 }),
    },
    { env: { ...env, DISAGG_SCHEDULER: "local" } },
  );
  expect((await project.vitest()).all).not.toContain("warning");
  const verdicts = project.verdicts();
  const heard = (id) => {
    const { jobId } = verdicts[id].attempts[0];
    return status.requests.filter(({ url, body }) => url === `/api/jobs/${jobId}` || body.job_id === jobId);
  };
  const [created, ...updates] = heard("served");
  expect(created).toMatchObject({
    ...{ method: "POST", url: "/api/jobs" },
    body: { job_name: "served", recipe: project.path("configs/served.yaml"), metadata: { tags: ["nightly"] } },
  });
  expect(updates.map(({ method, body }) => `${method} ${body.status} ${body.stage}`)).toEqual(
    ["starting starting", "workers workers", "frontend frontend", "benchmark benchmark", "completed cleanup"].map(
      (each) => `PUT ${each}`,
    ),
  );
  expect(heard("crash").at(-1).body).toMatchObject({ status: "failed", message: expect.stringContaining("gpu_oom") });
  expect(heard("slow").at(-1).body).toMatchObject({ status: "completed", exit_code: 0 });
  expect([heard("private").length, second.requests.length]).toEqual([0, status.requests.length]);

  expect(model.requests.map(({ url, body }) => [url, Object.keys(body)])).toEqual([
    ["/v1/chat/completions", ["model", "messages", "max_tokens"]],
  ]);
  const question = JSON.stringify(model.requests[0].body);
  expect(question).toMatch(/gpu_oom.*Tried to allocate.*some\/engine#7.*Rework the KV pool/);
  expect(question).not.toMatch(/Never merged|Long ago/);
  expect(question.length).toBeLessThan(20_000);
  expect(github.requests.map(({ url }) => url.split("?")[0])).toEqual(["/repos/some/engine/pulls"]);
  expect(verdicts.crash).toMatchObject({
    status: "failed",
    aiAnalysis: { model: "some/model", text: "The pool is too small." },
  });
  expect(project.read(`${verdicts.crash.attempts[0].dir}/ai_analysis.md`)).toMatch(
    /^> Written by a language model \(some\/model\)/,
  );

  project.write("configs/crash.yaml", customConfig());
  await project.vitest(["-t", "crash|slow", "--no-record"]);
  await project.vitest(["-t", "crash|slow"]);
  expect(webhook.requests.map(({ body }) => body.text)).toEqual([
    expect.stringMatching(
      /^\*1 new regression, 2 new failures\*.*\n• slow regressed: .*\n• crash failed: .*\n• private failed/,
    ),
    expect.stringMatching(/^\*1 recovery\*.*\n• crash recovered$/),
  ]);
});

test("services that never answer, or refuse, change nothing but a warning", async () => {
  const silence = () => undefined;
  const world = await outsideWorld({
    status: silence,
    webhook: silence,
    model: () => [500, {}],
    github: () => [403, {}],
  });
  const reporting = { status: { endpoint: world.status.url }, ai_analysis: { enabled: true } };
  const project = createProject(
    {
      "srtslurm.yaml": { reporting },
      "configs/good.yaml": customConfig(),
      "configs/crash.yaml": customConfig({ before: CRASH }),
    },
    { env: { ...world.env, DISAGG_SCHEDULER: "local" } },
  );
  const { all } = await project.vitest();
  expect(project.verdicts()).toMatchObject({ good: { status: "passed" }, crash: { cause: { class: "gpu_oom" } } });
  for (const warning of [
    /missed an update: no answer/,
    /webhook was not told.*no answer/,
    /no AI analysis of crash: HTTP 500/,
    /pull requests.*HTTP 403/,
  ]) {
    expect(all).toMatch(warning);
  }
  expect(all).not.toContain("planted-hook");
});
