import { expect, test } from "vitest";
import { withRetryEnv } from "../../harness/run/retry-env.ts";
import { remember, reportOf } from "../../harness/schedulers/kubernetes/report.ts";
import { creationFault } from "../../harness/schedulers/kubernetes/submission.ts";

const START = "2030-01-01T00:00:00Z";
const address = { name: "j", kind: "Job", nodes: 1, ttlSeconds: 3600 };
const job = (spec = {}, status = {}) => ({ metadata: { creationTimestamp: START }, spec, status });
const failedJob = job({}, { conditions: [{ type: "Failed", status: "True", reason: "BackoffLimitExceeded" }] });
const pod = (phase, status = {}) => ({
  metadata: { name: "j-0" },
  spec: { nodeName: "n1", containers: [] },
  status: { phase, startTime: START, ...status },
});
const container = (state) => ({ containerStatuses: [{ name: "main", state }] });
const disrupted = (reason) => ({ conditions: [{ type: "DisruptionTarget", status: "True", reason }] });
const pulling = (message) => pod("Pending", container({ waiting: { reason: "ImagePullBackOff", message } }));
const running = { workload: job(), pods: [pod("Running")] };

/** The report after these polls, the last of them so many seconds after the Job was made. */
function reportAfter(...polls) {
  let memory = { nodes: [] };
  let report;
  for (const { seconds = 1, ...poll } of polls) {
    const sighting = { pods: [], events: [], isCancelled: false, now: Date.parse(START) + seconds * 1000, ...poll };
    memory = remember(address, memory, sighting);
    report = reportOf(address, memory, sighting);
  }
  return report;
}

test.for([
  [
    "OUT_OF_MEMORY",
    { reason: "Evicted", initContainerStatuses: [{ name: "i", lastState: { terminated: { reason: "OOMKilled" } } }] },
  ],
  ["PREEMPTED", disrupted("PreemptionByScheduler")],
  ["EVICTED", { reason: "Evicted", message: "low on ephemeral-storage" }],
  ["NODE_FAIL", disrupted("DeletionByTaintManager")],
  ["NODE_FAIL", { reason: "UnexpectedAdmissionError" }],
  ["TIMEOUT", { reason: "DeadlineExceeded" }],
  ["CONTAINER_ERROR", container({ terminated: { exitCode: 128, reason: "StartError" } })],
])("%s is taken from the Pod, also after it has vanished", ([state, status]) => {
  const report = reportAfter({ workload: job(), pods: [pod("Failed", status)] }, { workload: failedJob });
  expect(report).toMatchObject({ phase: "ended", state, nodes: ["n1"] });
});

test("a plain failure keeps its exit code, and a Pod that only vanished was evicted", () => {
  const pods = [pod("Failed", container({ terminated: { exitCode: 3, reason: "Error" } }))];
  expect(reportAfter({ workload: failedJob, pods })).toMatchObject({ state: "FAILED", exit: "3:0" });
  expect(reportAfter(running, { workload: failedJob }).state).toBe("EVICTED");
});

test("an image that does not exist ends the job at once, and a slow registry only after ten minutes", () => {
  expect(reportAfter({ workload: job(), pods: [pulling("e:1: not found")] }).state).toBe("CONTAINER_ERROR");
  const slow = { workload: job(), pods: [pulling("i/o timeout")] };
  expect(reportAfter(slow)).toMatchObject({ phase: "queued", reason: "ImagePullBackOff: i/o timeout" });
  expect(reportAfter(slow, { ...slow, seconds: 602 }).state).toBe("CONTAINER_ERROR");
});

test("the time that a large image took to pull does not count as failing", () => {
  const creating = { workload: job(), pods: [pod("Pending", container({ waiting: { reason: "ContainerCreating" } }))] };
  const throttled = { workload: job(), pods: [pulling("429 Too Many Requests")], seconds: 900 };
  expect(reportAfter(creating, throttled).phase).toBe("queued");
});

test.for([
  ["failed to sync secret cache: timed out waiting for the condition", "PENDING"],
  ['secret "hub" not found', "CONTAINER_ERROR"],
  ["couldn't find key token in Secret perf/hub", "CONTAINER_ERROR"],
])("CreateContainerConfigError: %s", ([message, state]) => {
  const pods = [pod("Pending", container({ waiting: { reason: "CreateContainerConfigError", message } }))];
  expect(reportAfter({ workload: job(), pods }).state).toBe(state);
});

test("a Job that Kueue holds back has Kueue's reason", () => {
  const message = "couldn't assign flavors to pod set main: resource cpu unavailable in ClusterQueue";
  const events = [{ involvedObject: { kind: "Workload", name: "job-j-1a2b3" }, reason: "Pending", message }];
  expect(reportAfter({ workload: job({ suspend: true }), events }).reason).toContain(message);
});

test("a Pod with no node keeps the job queued, though the scheduler speaks of preemption", () => {
  const message = "0/8 nodes are available. preemption: not helpful";
  const pods = [
    pod("Pending", { conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }] }),
  ];
  const events = [{ involvedObject: { kind: "Pod", name: "j-0" }, reason: "FailedScheduling", message }];
  const poll = { workload: job(), pods, events };
  expect(reportAfter(poll, { ...poll, seconds: 9999 })).toMatchObject({
    phase: "queued",
    reason: `Unschedulable: ${message}`,
  });
});

test("a suspended Job is queued, unless it had started", () => {
  const suspended = { workload: job({ suspend: true }) };
  expect([reportAfter(suspended).phase, reportAfter(running, suspended).state]).toEqual(["queued", "PREEMPTED"]);
});

test("a Job that is gone was deleted by someone, unless its TTL may have passed", () => {
  expect([reportAfter(running, {}).state, reportAfter(running, { seconds: 3601 })]).toEqual(["CANCELLED", undefined]);
});

test.for([
  ['Error from server (AlreadyExists): jobs.batch "j" already exists', undefined],
  ["The connection to the server 127.0.0.1:1 was refused - did you specify the right host or port?", "deferred"],
  ['Error from server (Forbidden): jobs.batch is forbidden: User "u" cannot create resource', "refused"],
  ['error: error when creating "STDIN": Post "https://127.0.0.1:1/apis": unexpected EOF', "unknown"],
])("kubectl create: %s", ([stderr, outcome]) => {
  expect(creationFault({ exitCode: 1, stderr })?.outcome).toBe(outcome);
});

test("only a job that follows a broken one gets the retry's variables", () => {
  const plan = { env: {}, retryEnv: { RETRY: "{attempt}/{max} {reason}" } };
  const envAfter = (...attempts) =>
    withRetryEnv(
      plan,
      attempts.map((attempt) => ({ outcome: { attempt } })),
      { retryOn: ["preempted"], maxRetries: 3 },
    ).env;
  const evicted = { state: "EVICTED", cause: { class: "preempted" } };
  expect([envAfter(), envAfter(evicted, evicted), envAfter(evicted, { state: "COMPLETED" })]).toEqual([
    {},
    { RETRY: "2/3 Evicted" },
    {},
  ]);
});
