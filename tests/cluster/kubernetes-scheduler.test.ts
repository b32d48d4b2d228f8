import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, describe, test } from "vitest";
import { objectName } from "../../harness/schedulers/kubernetes/metadata.ts";
import { KubernetesScheduler } from "../../harness/schedulers/kubernetes/scheduler.ts";
import { schedulerContract } from "../schedulers/contract.ts";
import { endOf, jobOf, runToEnd, service, step, until } from "../schedulers/jobs.ts";
import { describeWith } from "../support/services.ts";
import { api } from "./kubernetes/control-plane.ts";
import { computeDomainsIn, installComputeDomains } from "./kubernetes/custom-resources.ts";
import { PlayedNodes } from "./kubernetes/node.ts";

/** Each poll starts kubectl twice, and the tests ask without rest. */
class UnhurriedScheduler extends KubernetesScheduler {
  async poll(jobs) {
    await setTimeout(1000);
    return super.poll(jobs);
  }
}

const expectsFile = (file) => [{ label: "it", step: "measure", files: [file], point: {} }];
const noise = (mebibytes, file) => `head -c ${mebibytes}M /dev/urandom | base64 >"$DISAGG_OUTPUT/${file}"`;
const programJob = (context, script, { nodes = 1, ...plan } = {}) =>
  jobOf(context, [], {
    nodes,
    plan: { phases: [], program: { image: "own", command: ["sh", "-c", script] }, ...plan },
  });

describeWith(["kubernetes"], "the Kubernetes scheduler", () => {
  const env = {};
  const scheduler = new UnhurriedScheduler(env);
  let nodes;
  beforeAll(async () => {
    [nodes] = await Promise.all([PlayedNodes.start(), installComputeDomains()]);
    Object.assign(env, nodes.namespace.env);
  });
  afterAll(() => nodes.close());

  const podOf = (job, index) =>
    until(() => nodes.pods.find(({ name }) => name.startsWith(`${objectName(job)}-${index}-`)));
  const reportWhen = (job, holds) =>
    until(async () => {
      const report = (await scheduler.poll([job])).get(job.name);
      return report && holds(report) && report;
    });

  describe.concurrent("on a real control plane", { timeout: 300_000 }, () => {
    schedulerContract(scheduler, { output: "/logs", script: ".disagg/manifests.yaml" });

    test("files cross between Pods and images, and a folder that is too large loses only what is no result", async (context) => {
      const container = { image: "other", mounts: [] };
      const steps = [
        step("far", 'cat "$DISAGG_OUTPUT/given.txt" >"$DISAGG_OUTPUT/far.txt"', { nodes: [1], container }),
        step("both", 'echo "place $SLURM_NODEID"', { nodes: [0, 1] }),
        step("chatty", "echo first; head -c 7M /dev/urandom | base64; echo last"),
        step("measure", `cat "$DISAGG_OUTPUT/far.txt"; ${noise(13, "profile.txt")}`),
        step("large", noise(7, "result.txt"), { nodes: [1] }),
      ];
      const files = [{ name: "given.txt", content: "from the plan" }];
      const plan = { files, expects: expectsFile("result.txt"), pods: { resultMebibytes: 12 } };
      const job = jobOf(context, steps, { nodes: 2, plan });
      const { report, read } = await runToEnd(scheduler, job);
      context.expect([report.state, read("measure.out")]).toEqual(["COMPLETED", "from the plan"]);
      context.expect(read("both.out").trim().split("\n").sort()).toEqual(["place 0", "place 1"]);
      context.expect(Buffer.from(read("result.txt"), "base64").length).toBe(7 * 2 ** 20);
      context.expect(/^first\n.*bytes are left out here.*last\n$/s.test(read("chatty.out"))).toBe(true);
      context.expect(existsSync(join(job.dir, "profile.txt"))).toBe(false);
      context.expect(read("job.log")).toMatch(/profile.txt \(\d+ bytes\) is left out/);
    });

    test("a result that does not fit fails the job", async (context) => {
      const plan = { expects: expectsFile("result.txt"), pods: { resultMebibytes: 6 } };
      const jobs = [
        jobOf(context, [step("measure", noise(7, "result.txt"))], { plan }),
        programJob(context, noise(7, "r")),
      ];
      const [{ report, record }, own] = await Promise.all(jobs.map((job) => runToEnd(scheduler, job)));
      context
        .expect(own.report)
        .toMatchObject({ state: "FAILED", reason: context.expect.stringContaining("over 6 MiB") });
      context.expect([report.state, record.failure.kind]).toEqual(["FAILED", "result_size"]);
    });

    test("a job is never judged on a damaged copy of its folder", async (context) => {
      const job = programJob(context, 'echo 1 >"$DISAGG_OUTPUT/result.txt"');
      await scheduler.submit(job);
      const ended = await reportWhen(job, ({ phase }) => phase === "ended");
      const log = nodes.pods.find(({ name }) => name.startsWith(ended.jobId)).logOf("results-0");
      const whole = readFileSync(log, "utf8");
      writeFileSync(log, whole.replace(/.{8} \[end\]/, " [end]"));
      context.expect(await scheduler.settle(job, ended)).toBeUndefined();
      writeFileSync(log, whole.slice(40));
      const { report } = await endOf(scheduler, job);
      context.expect([ended.state, report.state]).toEqual(["COMPLETED", "LOST"]);
      context.expect(existsSync(join(job.dir, "result.txt"))).toBe(false);
    });

    test("a Pod's own command gets its place, its secret and literal words, and its objects go with its Job", async (context) => {
      const script = `echo "$DISAGG_NODE $KEY" '$(KEY) $$'; getent hosts "$DISAGG_HOST_0" >"$DISAGG_OUTPUT/host.txt"; true`;
      const job = programJob(context, script, { nodes: 2, env: { KEY: ["<", { ref: "secret", name: "GIVEN" }, ">"] } });
      await scheduler.submit({ ...job, env: { GIVEN: "planted" } });
      for (const kind of ["secrets", "configmaps", "services"]) {
        const { metadata } = await api("GET", `${nodes.namespace.pathOf(kind)}/${objectName(job)}`);
        context.expect(metadata.ownerReferences).toMatchObject([{ kind: "Job", name: objectName(job) }]);
      }
      const { report, read } = await endOf(scheduler, job);
      context.expect([report.state, read("pod-1.log")]).toEqual(["COMPLETED", "1 <planted> $(KEY) $$\n"]);
      context.expect(read("host.txt")).toContain(objectName(job));
    });

    test("a worker's Pod that is evicted and gone is still the cause, and the first Pod's logs arrive", async (context) => {
      const steps = [service("worker", "echo up; sleep 250", { nodes: [1] }), step("client", "sleep 250")];
      const job = jobOf(context, steps, { nodes: 2 });
      await scheduler.submit(job);
      const [first, second] = [await podOf(job, 0), await podOf(job, 1)];
      await until(
        () => existsSync(first.logOf("disagg")) && readFileSync(first.logOf("disagg"), "utf8").includes("| up"),
      );
      const event = {
        involvedObject: { kind: "Pod", name: second.name, namespace: nodes.namespace.name },
        reason: "Preempted",
      };
      await api("POST", nodes.namespace.pathOf("events"), {
        metadata: { name: second.name },
        ...event,
        message: "by a neighbour",
      });
      await api("DELETE", `${nodes.namespace.pathOf("pods")}/${second.name}`);
      await until(() => first.isDone);
      const { report, read } = await endOf(scheduler, job);
      context
        .expect(report)
        .toMatchObject({ state: "PREEMPTED", detail: context.expect.stringContaining("by a neighbour") });
      context.expect(read("worker.out")).toMatch(/^up\n.*Pod 1 is gone/s);
    });

    test.for([
      ["/nowhere/model", /hostPath type check failed: \/nowhere\/model is not a directory/],
      ["/data/model", /\/data\/model is not on the claim sets$/],
    ])("a job whose mount %s is missing ends at once, and never runs", async ([source, detail], context) => {
      const container = { image: "engine", mounts: [{ source, target: "/model" }] };
      const job = jobOf(context, [step("serve", "true", { container })], { plan: { pods: { dataPvc: "sets" } } });
      const { report } = await runToEnd(scheduler, job);
      context.expect([report.state, report.detail]).toEqual(["CONTAINER_ERROR", context.expect.stringMatching(detail)]);
      context.expect(existsSync(join(nodes.claim("sets"), "model"))).toBe(false);
    });

    test("the value of a user's Secret is in no log or file that leaves the Pods", async (context) => {
      const secret = { metadata: { name: "own" }, stringData: { key: "planted-value" } };
      await api("POST", nodes.namespace.pathOf("secrets"), secret);
      const steps = [
        step("far", 'echo "far $KEY" | tee "$DISAGG_OUTPUT/far.txt"', { nodes: [1] }),
        step("chore", 'echo "chore $KEY"', { nodes: [] }),
      ];
      const pods = { envSecret: { KEY: { secret: "own", key: "key" } }, resultPvc: "kept" };
      const job = jobOf(context, steps, { nodes: 2, plan: { pods } });
      const { read } = await runToEnd(scheduler, job);
      const kept = readFileSync(join(nodes.claim("kept"), "disagg", objectName(job), "far.txt"), "utf8");
      context.expect([read("far.out"), read("far.txt"), kept]).toEqual(Array(3).fill("far [secret]\n"));
      context.expect(read("chore.out")).toBe("chore [secret]\n");
      context.expect(readFileSync((await podOf(job, 0)).logOf("disagg"), "utf8")).not.toContain("planted-value");
    });

    test("a job's ComputeDomain belongs to it, and goes with it", async (context) => {
      const job = programJob(context, "true", { nodes: 2, pods: { imex: {} } });
      const domains = async () => (await api("GET", computeDomainsIn(nodes.namespace))).items;
      await scheduler.submit(job);
      context.expect(await domains()).toMatchObject([{ metadata: { ownerReferences: [{ name: objectName(job) }] } }]);
      context.expect((await endOf(scheduler, job)).report.state).toBe("COMPLETED");
      context.expect(await domains()).toEqual([]);
    });

    test("an unknown priority class blocks a job, and a Job that the server refuses leaves nothing", async (context) => {
      const blocked = programJob(context, "true", { pods: { podPriorityClass: "nowhere" } });
      await scheduler.submit(blocked);
      context.expect((await reportWhen(blocked, (report) => report.blocked)).reason).toMatch(/FailedCreate.*nowhere/);

      const invalid = programJob(context, "true", { pods: { cpuRequest: "2", cpuLimit: "1" } });
      const { outcome, message } = await scheduler.submit(invalid);
      context.expect([outcome, message]).toEqual(["refused", context.expect.stringContaining("cpu limit")]);
      context.expect((await nodes.namespace.leftovers()).join()).not.toContain(objectName(invalid));
    });
  });

  test("a quota on requests and limits admits a Pod with every kind of container", async (context) => {
    const own = await PlayedNodes.start(context);
    const quotas = own.namespace.pathOf("resourcequotas");
    const hard = { "requests.cpu": "8", "requests.memory": "8Gi", "limits.cpu": "8", "limits.memory": "8Gi" };
    await api("POST", quotas, { metadata: { name: "sized" }, spec: { hard } });
    await until(async () => (await api("GET", `${quotas}/sized`)).status.used?.["limits.cpu"]);
    mkdirSync(join(own.claim("sets"), "model"), { recursive: true });
    const mounts = [{ source: "/data/model", target: "/model" }];
    const steps = ["engine", "proxy"].map((image) => step(image, "true", { container: { image, mounts } }));
    const job = jobOf(context, steps, { plan: { pods: { dataPvc: "sets", cpuLimit: "1", memoryLimit: "1Gi" } } });
    context.expect((await runToEnd(new UnhurriedScheduler(own.namespace.env), job)).report.state).toBe("COMPLETED");
  });

  test("a quota on Jobs defers a submission, and one on Pods is waited out", async (context) => {
    const own = await PlayedNodes.start(context);
    const limited = new UnhurriedScheduler(own.namespace.env);
    const quotas = own.namespace.pathOf("resourcequotas");
    await api("POST", quotas, { metadata: { name: "few" }, spec: { hard: { pods: "0", "count/jobs.batch": "1" } } });
    await until(async () => (await api("GET", `${quotas}/few`)).status.used?.["count/jobs.batch"]);
    const [first, second] = [programJob(context, "true"), programJob(context, "true")];
    context
      .expect([(await limited.submit(first)).outcome, (await limited.submit(second)).outcome])
      .toEqual(["accepted", "deferred"]);
    const report = await until(async () => [...(await limited.poll([first])).values()].find(({ reason }) => reason));
    context
      .expect(report)
      .toMatchObject({ phase: "queued", blocked: false, reason: context.expect.stringContaining("exceeded quota") });
  });
});
