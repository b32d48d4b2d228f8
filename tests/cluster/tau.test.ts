import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { caseOf, load } from "../dialects/load.ts";
import { until } from "../schedulers/jobs.ts";
import { NO_AWS, useMinio } from "../support/minio.ts";
import { describeWith } from "../support/services.ts";
import { FULL, JOB, manifestsOf, PINNED, RAY, REAL_FILES } from "../support/tau.ts";
import { api, createNamespace } from "./kubernetes/control-plane.ts";
import { kubernetesProject } from "./kubernetes/project.ts";
import { installRayJobs, playCluster, rayJobsIn } from "./kubernetes/ray.ts";

const SLOW = { timeout: 300_000 };
const STRICT = "?dryRun=All&fieldValidation=Strict";
/** Appends to one file, as each night's run on a claim would. */
const TRAIN = `import json, os, sys, time
flags = dict(word[2:].partition("=")[::2] for word in sys.argv[1:])
with open(os.environ["TAU_OUTPUT_DIR"] + "/rows.jsonl", "a") as rows:
    for step in range(1, int(flags.get("steps", 4)) + 1):
        print(json.dumps({"_step": step, "_timestamp": time.time(), "train/loss": 1 / step}), file=rows)
print("trained")
`;
/** So that the output folder takes many lines of a log. */
const NOISE = `open(os.environ["DISAGG_OUTPUT"] + "/noise.bin", "wb").write(os.urandom(100_000))\n`;
const LOGGING = { storage: { data_pvc: "work" }, metrics: { history: ["*.jsonl"] } };
const LIMIT = { thresholds: [{ metric: "train/loss", max: 0.3 }] };

async function expectAccepted(cases, context) {
  const namespace = await createNamespace();
  context.onTestFinished(() => namespace.remove());
  const kinds = [];
  for (const manifest of cases.flatMap(manifestsOf)) {
    const { kind, spec } = manifest;
    const path = kind === "RayJob" ? rayJobsIn(namespace) : namespace.pathOf(`${kind.toLowerCase()}s`);
    manifest.metadata.namespace = namespace.name;
    kinds.push((await api("POST", path + STRICT, manifest)).kind);
    const { headGroupSpec = [], workerGroupSpecs = [] } = spec?.rayClusterSpec ?? {};
    const templates = [headGroupSpec, workerGroupSpecs].flat().map((group) => group.template);
    // The server knows what a Pod is, which the minimal CRD does not.
    for (const template of templates.concat(spec?.submitterPodTemplate ?? [])) {
      await api("POST", namespace.pathOf("podtemplates") + STRICT, { metadata: { name: "ray" }, template });
    }
  }
  return [...new Set(kinds)].sort();
}

describeWith(["kubernetes"], "tau configs on a real control plane", () => {
  beforeAll(installRayJobs, 60_000);

  test("the server accepts every manifest, strictly", async (context) => {
    const cases = Object.values(FULL).map((config) => caseOf(stringify(config), { files: { "train.py": "" } }));
    expect(await expectAccepted(cases, context)).toEqual(["ConfigMap", "Job", "RayJob", "Service"]);
  });

  test.skipIf(REAL_FILES.length === 0)("and those of tau's own examples, where they are at hand", async (context) => {
    const cases = REAL_FILES.flatMap((file) => load(readFileSync(file))[0].case ?? []);
    expect(await expectAccepted(cases, context)).toEqual(["ConfigMap", "Job", "RayJob"]);
  });

  test.concurrent("a Job is judged from its own rows, turns red on a regression, and reruns", SLOW, async (context) => {
    const { nodes, project } = await kubernetesProject(context, {
      "disagg.yaml": { poll_interval: "1s" },
      "work/train.py": TRAIN,
      "work/tau.yaml": { ...JOB, ...LOGGING, policy: { queue: "gpus" }, experiment: { name: "fit" } },
      "configs/fit.yaml": { extends: "../work/tau.yaml", ...LIMIT },
    });
    const good = await project.vitest();
    expect(good.exitCode, good.all).toBe(0);
    const { status, results, labels } = project.verdicts().fit;
    expect([status, labels]).toEqual(["passed", { experiment: "fit" }]);
    expect(results.at(-1)).toEqual({ point: { step: "last" }, metrics: { "logged.train/loss": 0.25 } });

    // The claim still has the good run's later steps.
    project.write("configs/fit.yaml", { extends: "../work/tau.yaml", ...LIMIT, execution: { configs: { steps: 2 } } });
    expect((await project.vitest()).exitCode).toBe(1);
    expect(project.verdicts().fit).toMatchObject({ status: "regressed", cause: { class: "threshold" } });

    const again = await project.disagg(["rerun", "fit", "--set", "execution.configs.steps=0"]);
    expect([again.exitCode, again.all]).toEqual([1, expect.stringContaining("added no row")]);
    expect(await nodes.namespace.leftovers()).toEqual([]);
  });

  test.concurrent(
    "an evicted Job from an image is retried with tau's variables, and publishes",
    SLOW,
    async (context) => {
      const config = {
        ...JOB,
        entrypoint: "bin/go",
        run: { source: { image: PINNED, path: "/src" } },
        storage: { ...FULL.source.storage, output: "/data/out" },
        execution: { configs: { fast: "", note: "$(a) b" } },
        resilience: { max_retries: 1, backoff_initial: "10ms" },
      };
      const { nodes, project } = await kubernetesProject(context, {
        "configs/go.yaml": config,
        "image/vocab/words": "hello",
        "image/src/bin/go": `#!/bin/sh
[ -n "$TAU_RETRY_ATTEMPT" ] || { trap 'exit 0' TERM; echo waiting; sleep 600 & wait; }
echo "$TAU_RETRY_ATTEMPT/$TAU_RETRY_MAX $TAU_RETRY_REASON $TAU_RESUME_FROM $PWD $* $(cat /opt/vocab/words)" >"$TAU_OUTPUT_STAGING_DIR/model"
`,
      });
      nodes.images[PINNED] = { "/src": project.path("image/src"), "/vocab": project.path("image/vocab") };
      const run = project.vitest();
      await nodes.evict(await nodes.podThatSaid("waiting", { container: "main" }));
      expect((await run).exitCode, (await run).all).toBe(0);
      const { attempts } = project.verdicts().go;
      expect(attempts.map(({ cause }) => cause?.class)).toEqual(["preempted", undefined]);
      const published = join(nodes.claim("work"), "out/.tau-artifacts", attempts[1].jobId);
      expect(readFileSync(join(published, "model"), "utf8")).toBe(
        "1/1 Evicted /data/checkpoints/finetunes/fit /tau/source --fast --note=$(a) b hello\n",
      );
      expect(existsSync(join(published, ".tau-artifacts-complete"))).toBe(true);
    },
  );

  test.concurrent(
    "stand-ins for torchrun and nsys start as the real ones would; a crash is quoted",
    SLOW,
    async (context) => {
      const runtime = { image: "tools", env: { PYTHONPATH: "/tools", PATH: "/tools:/usr/bin:/bin" } };
      const { nodes, project } = await kubernetesProject(context, {
        "configs/ranks.yaml": { ...JOB, runtime, execution: { launcher: "torchrun", nodes: 2 } },
        "configs/profiled.yaml": { ...JOB, runtime, storage: { data_pvc: "work" }, profiler: { mode: "nsys" } },
        "configs/crash.yaml": {
          ...JOB,
          runtime,
          execution: { launcher: "torchrun", nodes: 2, configs: { role: "crash" } },
        },
        "configs/train.py": "",
        "tools/torch/distributed/run.py": `import sys
print(*sys.argv[1:], flush=True)
if {"--role=crash", "--node_rank=1"} <= set(sys.argv): sys.exit("rank 1 gives up")`,
        "tools/nsys": '#!/bin/sh\ntouch "$4.nsys-rep"; exit 143',
      });
      nodes.images.tools = { "/tools": project.path("tools") };
      const { all } = await project.vitest();
      const { ranks, profiled, crash } = project.verdicts();
      expect([ranks.status, profiled.status], all).toEqual(["passed", "passed"]);
      expect(crash.cause).toMatchObject({
        message: expect.stringMatching(/-1-\w+ exited with status 1$/),
        evidence: { file: expect.stringMatching(/pod-1.log$/), text: "rank 1 gives up" },
      });
      const [{ dir, jobId }] = ranks.attempts;
      expect(project.read(join(dir, "pod-1.log")).trim()).toBe(
        `--nnodes=2 --node_rank=1 --master_addr=${jobId}-0.${jobId} --nproc_per_node=1 /disagg/files/train.py`,
      );
      expect(existsSync(join(nodes.claim("work"), "checkpoints/workflows/fit/profile/rank-0.nsys-rep"))).toBe(true);
    },
  );

  test.concurrent("a RayJob's states become verdicts, and its head's rows become results", SLOW, async (context) => {
    const endings = {
      missed: { jobDeploymentStatus: "Complete", jobStatus: "SUCCEEDED" },
      good: { jobDeploymentStatus: "Complete", jobStatus: "SUCCEEDED" },
      stopped: { jobDeploymentStatus: "Complete", jobStatus: "STOPPED" },
      broken: { jobDeploymentStatus: "Failed", jobStatus: "FAILED", reason: "AppFailed", message: "exit code 1" },
      late: { jobDeploymentStatus: "Failed", reason: "DeadlineExceeded" },
    };
    const configs = Object.keys(endings).map((name) => [`configs/${name}.yaml`, { ...RAY, ...LOGGING, ...LIMIT }]);
    const files = { ...Object.fromEntries(configs), "configs/train.py": TRAIN + NOISE };
    const { nodes, project } = await kubernetesProject(context, files);
    const path = rayJobsIn(nodes.namespace);
    const run = project.vitest();
    for (const _ of configs) {
      const job = await until(async () => (await api("GET", path)).items.find(({ status }) => !status));
      const name = job.metadata.annotations["disagg-harness/test"];
      expect(job.spec.suspend).toBe(true);
      if (name === "good") await playCluster(nodes, job);
      if (name === "missed") {
        // As when the harness is away until KubeRay has removed the cluster.
        const head = await playCluster(nodes, job);
        await api("DELETE", `${nodes.namespace.pathOf("pods")}/${head.name}?gracePeriodSeconds=0`);
      }
      await api("PATCH", `${path}/${job.metadata.name}/status`, { status: endings[name] });
    }
    const { all } = await run;
    const { good, missed, stopped, broken, late } = project.verdicts();
    expect(
      [good, missed, stopped, broken].map(({ status }) => status),
      all,
    ).toEqual(["passed", "passed", "failed", "failed"]);
    expect([broken.cause.message, late.cause.class]).toEqual([expect.stringContaining("AppFailed"), "time_limit"]);
    expect(project.read(join(good.attempts[0].dir, "pod-0.log"))).toContain("trained");
    expect(missed.results.at(-1).metrics).toEqual({ "logged.train/loss": 0.25 });
    expect(project.read(join(missed.attempts[0].dir, "submitter.log"))).toBe("trained\n\n\nJob over\n");
    expect([(await api("GET", path)).items, await nodes.namespace.leftovers()]).toEqual([[], []]);
  });
});

describeWith(["kubernetes", "minio"], "a tau Job, with MinIO", () => {
  const createBucket = useMinio();

  test("gains a history and an upload, in neither of which is the value of its Secret", SLOW, async (context) => {
    const bucket = await createBucket();
    const script = `import json, os
key = os.environ["KEY"]
print("key:", key)
row = {"_step": 1, "_timestamp": 1, "train/loss": float(open("/data/loss").read()), "config": key}
print(json.dumps(row), file=open(os.environ["TAU_OUTPUT_DIR"] + "/rows.jsonl", "a"))
`;
    const { nodes, namespace, project } = await kubernetesProject(context, {
      "disagg.yaml": { poll_interval: "1s", confirm: false },
      "srtslurm.yaml": { reporting: { s3: bucket.s3 } },
      "configs/train.py": script,
      "configs/fit.yaml": { ...JOB, ...LOGGING, runtime: { ...JOB.runtime, env_secret: { KEY: "own:key" } } },
    });
    await api("POST", namespace.pathOf("secrets"), { metadata: { name: "own" }, stringData: { key: "planted-value" } });
    const night = async (loss) => {
      mkdirSync(nodes.claim("work"), { recursive: true });
      writeFileSync(join(nodes.claim("work"), "loss"), String(loss));
      const { all } = await project.vitest([], NO_AWS);
      return { all, run: project.results().run.id, ...project.verdicts().fit };
    };

    const first = await night(0.5);
    expect(first.status, first.all).toBe("passed");
    // The gate needs ten runs: the nights before were like this one.
    const record = (await bucket.keys()).find((key) => key.includes("/history/tracks/main/runs/"));
    for (let day = 10; day < 20; day++) {
      const earlier = (text) => text.replaceAll(first.run, `202001${day}-000000-abcdef`);
      await bucket.put(earlier(record), earlier(await bucket.text(record)).replace("[0.5]", `[0.50${day % 3}]`));
    }
    const second = await night(0.9);
    expect([second.status, second.history.lastGood.run], second.all).toEqual(["regressed", first.run]);
    expect(second.checks).toContainEqual(
      expect.objectContaining({ source: "history", metric: "logged.train/loss", ok: false }),
    );

    const uploads = await bucket.contents();
    const upload = (name) => Object.entries(uploads).findLast(([key]) => key.endsWith(name))[1];
    expect(upload("/pod-0.log")).toBe("key: [secret]\n");
    expect(JSON.parse(upload("-rows.jsonl"))).toMatchObject({ "train/loss": 0.9, config: "[secret]" });
    expect(JSON.stringify(uploads) + second.all).not.toContain("planted-value");
    expect((await execa("grep", ["-rl", "planted-value", project.path("reports")], { reject: false })).exitCode).toBe(
      1,
    );
  });
});
