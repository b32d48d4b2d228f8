import { posix } from "node:path";
import { addressOf, urlOf } from "../../backends/worker.ts";
import type { RanksJob } from "../../model/job.ts";
import type { Phase, Step } from "../../model/plan.ts";
import { OUTPUT, type PortRef, type Text, text } from "../../model/text.ts";
import type { Workload } from "../../model/workload.ts";
import { bufferBytes, kvbenchCommand, rankNodes } from "../../workloads/kvbench.ts";
import { TOOLS_FOLDER } from "../../workloads/python.ts";
import { etcdCommand } from "../discovery.ts";
import { type Draft, inImage } from "../draft.ts";
import { script } from "../scripts.ts";
import type { Workspace } from "./workspace.ts";

type Kvbench = Workload<"nixl-kvbench">;

/** KVBench drops nixlbench's exit status, so a failed check shows only in the log. */
const FAILED_CHECK = "Consistency check failed";

/** etcd, and then every rank at once: they meet there, and it numbers them as they arrive. */
export function kvbenchPhases(draft: Draft<RanksJob>, bench: Kvbench, workspace: Workspace): Phase[] {
  const port = draft.ports.take("etcd", { owner: "job", nodes: [0] });
  const filepath = bench.filepath && posix.join("/", bench.filepath);
  if (filepath) workspace.provide("folder", filepath, "benchmark.filepath");
  for (const device of bench.device_list?.split(",") ?? []) {
    const file = /^\d+:F:(.*)$/.exec(device)?.[1];
    if (file !== undefined) workspace.provide("file", file, "benchmark.device_list", bufferBytes(bench));
  }

  const argv = kvbenchCommand({ ...bench, filepath }, urlOf(port), draft.report);
  const env = { NIXL_ETCD_ENDPOINTS: addressOf(port), NIXL_ETCD_NAMESPACE: text`/nixl/kvbench/${{ ref: "jobId" }}` };
  const ranks = rankNodes(bench, draft.job.nodes, draft.report).map((node, index) => ({
    ...workspace.rank(`benchmark_${index}`, [node], argv, env),
    worker: index,
    fatalPatterns: [FAILED_CHECK],
  }));
  return [
    { name: "etcd", stage: "startup", steps: [etcdStep(draft, bench, port)] },
    { name: "benchmark", stage: "benchmark", parallel: true, steps: ranks },
  ];
}

function etcdStep(draft: Draft, bench: Kvbench, port: PortRef): Step {
  const command = (folder: Text) => etcdCommand(draft, port, folder).with(0, bench.etcd_path);
  return {
    name: "etcd",
    role: "etcd",
    kind: "service",
    fatal: true,
    nodes: [port.node],
    ...inImage(draft, bench.etcd_image_url ?? bench.container_image, "benchmark.etcd_image_url"),
    env: {},
    // etcd's own images have no shell to make it a node-local folder.
    ...(bench.etcd_image_url
      ? { withoutShell: true, argv: command(text`${OUTPUT}/${TOOLS_FOLDER}/etcd`) }
      : { prelude: ['PATH="$PATH":/usr/sbin'], wrapper: script(draft, "scratch"), argv: command("etcd") }),
    log: "service_etcd.out",
    ready: {
      kind: "http",
      label: "etcd",
      url: urlOf(port, "/health"),
      timeoutSeconds: bench.wait_etcd_for,
      intervalSeconds: 0.5,
    },
  };
}
