import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeNote } from "../../harness/schedulers/kubernetes/notes.ts";
import { KubernetesScheduler } from "../../harness/schedulers/kubernetes/scheduler.ts";
import { folderWith } from "../dialects/load.ts";
import { jobOf } from "./jobs.ts";

const POD = { metadata: { name: "j-0" }, spec: { containers: [{ name: "results-0" }] } };

test.for([
  ["is kept while its logs cannot be reached", "error dialing backend: No agent available", false],
  ["is removed at once if its containers never ran", 'container "results-0" in pod "j-0" is waiting to start', true],
])("a failed job %s", async ([, complaint, isRemoved]) => {
  const kubectl = `#!/bin/sh
case $3 in
  get) echo '${JSON.stringify({ items: [POD] })}' ;;
  logs) echo '${complaint}' >&2; exit 1 ;;
  delete) : >"$0.deleted" ;;
esac
`;
  const dir = folderWith({ kubectl });
  chmodSync(join(dir, "kubectl"), 0o755);
  const job = { name: "j", dir, since: 0 };
  writeNote(job, "address", { context: "c", namespace: "n", name: "j", kind: "Job", nodes: 1, isSupervised: true });
  await new KubernetesScheduler({ PATH: dir }).settle(job, { phase: "ended", state: "FAILED" });
  expect(existsSync(join(dir, "kubectl.deleted"))).toBe(isRemoved);
});

test("a program is not submitted if its Secret cannot be read, since its logs could not be cleaned", async (context) => {
  const kubectl = `#!/bin/sh
case $* in
  config*) echo '{"contexts": [{"name": "c", "context": {}}]}' ;;
  *"get secret own"*) echo 'Error from server (Forbidden): secrets "own" is forbidden' >&2; exit 1 ;;
esac
`;
  const dir = folderWith({ kubectl });
  chmodSync(join(dir, "kubectl"), 0o755);
  const plan = { program: { image: "a", command: [] }, pods: { envSecret: { KEY: { secret: "own", key: "key" } } } };
  expect(await new KubernetesScheduler({ PATH: dir }).submit(jobOf(context, [], { plan }))).toEqual({
    outcome: "refused",
    message: expect.stringMatching(/^env_secret must be readable.*"own" is forbidden/),
  });
});
