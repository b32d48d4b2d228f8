import { option } from "../backends/options.ts";
import { jsonFile } from "../backends/serialize.ts";
import { addressOf, urlOf } from "../backends/worker.ts";
import type { Env, ServingJob } from "../model/job.ts";
import type { Phase, Step } from "../model/plan.ts";
import type { Daemon } from "../model/serving.ts";
import { OUTPUT, refsIn, type Text, text } from "../model/text.ts";
import { portProbe } from "./discovery.ts";
import { addFile, type Draft, inImage } from "./draft.ts";

const STORE_FILE = "mooncake_store_config.json";
const OPEN_TIMEOUT_SECONDS = 120;
/** An external master is taken to serve metadata where ours would. */
const METADATA_PORT = 8701;

export interface MooncakePlan {
  phases: Phase[];
  /** Tells a process where the master is. */
  env: Env;
}

interface Master {
  phases: Phase[];
  address: Text;
  metadataUrl: Text;
}

export function planMooncake(draft: Draft<ServingJob>, node: number): MooncakePlan | undefined {
  const { job, report } = draft;
  if (!job.mooncake || job.mooncake.master.disabled) return undefined;
  const { master: daemon, storeConfig } = job.mooncake;
  checkWorkersUseIt(draft);
  const master = daemon.external ? externalMaster(daemon.external) : ownMaster(draft, daemon, node);
  const env: Env = { MOONCAKE_MASTER: master.address, MOONCAKE_TE_META_DATA_SERVER: master.metadataUrl };
  if (job.engine.type === "vllm") {
    const file = jsonFile(STORE_FILE, { ...storeConfig, master_server_address: { $text: master.address } });
    if (refsIn(file.content).some(({ ref }) => ref === "secret")) {
      report.error("services", `store_config holds a secret, which would be written to ${STORE_FILE}`);
    }
    addFile(draft, file);
    env.MOONCAKE_CONFIG_PATH = text`${OUTPUT}/${STORE_FILE}`;
  } else if (storeConfig) report.warn("services", "store_config has no effect: only vLLM reads it");
  return { phases: master.phases, env };
}

function externalMaster(address: string): Master {
  return { phases: [], address, metadataUrl: `http://${address.replace(/:\d+$/, "")}:${METADATA_PORT}/metadata` };
}

function ownMaster(draft: Draft<ServingJob>, daemon: Daemon, node: number): Master {
  const request = { owner: "job", nodes: [node] };
  const rpc = draft.ports.take("mooncake", request);
  const metadata = draft.ports.take("mooncake_metadata", request);
  const metrics = draft.ports.take("mooncake_metrics", request);
  const step: Step = {
    name: "mooncake",
    role: "mooncake",
    kind: "service",
    fatal: true,
    nodes: [node],
    ...inImage(draft, daemon.image, "services"),
    env: daemon.env ?? {},
    argv: [
      "mooncake_master",
      text`--port=${rpc}`,
      "--enable_http_metadata_server=true",
      text`--http_metadata_server_port=${metadata}`,
      "--enable_metric_reporting=true",
      text`--metrics_port=${metrics}`,
      "--eviction_high_watermark_ratio=0.9",
      "--default_kv_lease_ttl=10000",
      "--rpc_thread_num=16",
      ...(daemon.args ?? []),
    ],
    log: "mooncake_master.out",
  };
  const ready = Object.entries({ RPC: rpc, metadata, metrics }).map(([use, port]) =>
    portProbe(`the Mooncake master's ${use} port`, port, OPEN_TIMEOUT_SECONDS),
  );
  return {
    phases: [{ name: "Mooncake master", stage: "startup", steps: [step], ready }],
    address: addressOf(rpc),
    metadataUrl: urlOf(metadata, "/metadata"),
  };
}

function checkWorkersUseIt({ job: { engine, roles }, report }: Draft<ServingJob>): void {
  if (engine.type !== "sglang" && engine.type !== "vllm") {
    report.warn("services", `the Mooncake master is started, but ${engine.type} workers do not use it`);
    return;
  }
  if (!roles.prefill?.workers) return;
  const names =
    engine.type === "sglang"
      ? ["disaggregation-transfer-backend", "hicache-storage-backend"]
      : ["kv-transfer-config", "connector"];
  const given = [roles.prefill, roles.decode].flatMap((spec) => names.map((name) => option(spec?.args ?? {}, name)));
  if (/mooncake/i.test(JSON.stringify([given, engine]))) return;
  report.error(
    "roles.prefill.args",
    `a Mooncake master is asked for, but no worker uses it: name Mooncake in ${names[0]}`,
  );
}
