import { expect, test } from "vitest";
import { readRows, reportOf } from "../../harness/schedulers/slurm/rows.ts";
import { SlurmScheduler } from "../../harness/schedulers/slurm/scheduler.ts";
import { readSubmission } from "../../harness/schedulers/slurm/submission.ts";
import { expandHostlist } from "../../harness/support/hostlist.ts";

// Answers that the lab's Slurm cannot be made to give on demand, or that only later releases give.
const FAILED = "sbatch: error: Batch job submission failed:";
const POLICY = `${FAILED} Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)`;

test.for([
  [0, "5;east", "", { outcome: "accepted", jobId: "5", cluster: "east" }],
  [0, "Welcome to cluster 9\n12", "", { outcome: "accepted", jobId: "12" }],
  [0, "", "", { outcome: "unknown" }],
  [undefined, "", "sbatch gave no answer in 120s", { outcome: "unknown" }],
  [1, "", `${FAILED} Unable to contact slurm controller (receive failure)`, { outcome: "unknown" }],
  [1, "", `${FAILED} Rate limit exceeded, please retry momentarily`, { outcome: "deferred" }],
  [1, "", `sbatch: error: QOSMaxWallDurationPerJobLimit\n${POLICY}`, { outcome: "refused" }],
])("sbatch's status %s with %j and %j", ([exitCode, stdout, stderr, submission]) => {
  expect(readSubmission({ exitCode, stdout, stderr })).toMatchObject(submission);
});

test.for([
  [
    "7|PENDING||N/A|N/A|0|ReqNodeNotAvail, UnavailableNodes:node[1-8]|job|",
    { phase: "queued", reason: "ReqNodeNotAvail, UnavailableNodes:node[1-8]" },
  ],
  ["7|SOME_NEW_STATE|a1|10|N/A|0|None|job|", { phase: "running" }],
  ["7|FAILED|a1|10|20|768|NonZeroExitCode|job|", { phase: "ended", exit: "3:0", startedAt: 10_000, endedAt: 20_000 }],
  ["7|CANCELLED by 1000|None assigned|20|20|0:0|None|job", { state: "CANCELLED", nodes: [] }],
  ["7+0|COMPLETED|a1|10|20|0|None|job|\n7+1|COMPLETING|a2|10|20|0|None|job|", { phase: "running", jobId: "7" }],
  [
    "7+0|CANCELLED|a1|10|20|0|None|job|\n7+1|NODE_FAIL|a2|10|20|0|None|job|",
    { state: "NODE_FAIL", nodes: ["a1", "a2"] },
  ],
])("the rows %j", ([rows, report]) => {
  const found = reportOf({ name: "job" }, readRows(`3|RUNNING|b|1|2|0|None|an|odd\nname|\n${rows}`));
  expect(found).toMatchObject(report);
  expect(found.blocked).toBeUndefined();
});

test("host lists expand as Slurm's do", () => {
  expect(expandHostlist("r[1-2]n[08-09,11],head")).toEqual([
    "r1n08",
    "r1n09",
    "r1n11",
    "r2n08",
    "r2n09",
    "r2n11",
    "head",
  ]);
});

test("squeue decides while it knows a job, and 500 jobs cost the same two queries as two", async () => {
  const asked = [];
  const answers = {
    squeue: "1|PENDING||N/A|N/A|0|BeginTime|j0|",
    sacct: "1|NODE_FAIL|a|1|2|0:0|None|j0\n2|TIMEOUT|a|1|2|0:0|None|j1\n3|RUNNING|a|1|Unknown|0:0|None|j2",
  };
  const scheduler = new SlurmScheduler({}, "east", async (command) => {
    asked.push(command);
    return { exitCode: 0, stdout: answers[command], stderr: "" };
  });
  const reports = await scheduler.poll(
    Array.from({ length: 500 }, (_, index) => ({ name: `j${index}`, dir: "/nonexistent", since: Date.now() })),
  );
  expect([...reports].map(([name, { state }]) => [name, state])).toEqual([
    ["j0", "PENDING"],
    ["j1", "TIMEOUT"],
  ]);
  expect(await scheduler.poll([])).toEqual(new Map());
  expect(asked).toEqual(["squeue", "sacct"]);
});

test("a job on another cluster is polled and cancelled there, where its id means something else", async () => {
  const cancels = [];
  const scheduler = new SlurmScheduler({}, "west", async (command, args) => {
    if (command === "scancel") cancels.push(args);
    const there = "CLUSTER: east\n5|PENDING||N/A|N/A|0|Priority|far|";
    return {
      exitCode: 0,
      stdout: args.includes("--clusters=east") ? there : "5|RUNNING|a|1|2|0|None|near|",
      stderr: "",
    };
  });
  const jobs = [
    { name: "near", jobId: "5" },
    { name: "far", jobId: "5", cluster: "east" },
  ];
  expect([...(await scheduler.poll(jobs)).values()].map(({ state }) => state)).toEqual(["RUNNING", "PENDING"]);
  await scheduler.cancel(jobs.slice(1));
  expect(cancels).toEqual([["--clusters=east", "5"]]);
});

test.for([
  ["23.11.4", false],
  ["24.05.1", true],
  ["25.11.0", true],
])("Slurm %s has --segment: %s", async ([version, has]) => {
  const scheduler = new SlurmScheduler({}, "east", async () => ({ exitCode: 0, stdout: `slurm ${version}` }));
  expect((await scheduler.describe()).supportsSegment).toBe(has);
});
