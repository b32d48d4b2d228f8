import type { Daemon, Discovery, Mooncake } from "../../model/serving.ts";
import type { Reading } from "./reading.ts";
import { type Declared, serviceOfType } from "./services.ts";

export function hasDedicatedInfra(reading: Reading): boolean {
  const [etcd, nats, master] = (["etcd", "nats", "mooncake-master"] as const).map((type) => {
    const service = serviceOfType(reading, type);
    return service?.enabled === false || service?.external ? undefined : service;
  });
  const dedicated = (service: Declared | undefined) => service?.placement?.node === "dedicated";
  if (etcd && nats && dedicated(etcd) !== dedicated(nats)) {
    reading.findings.error(`${nats.key}.placement.node`, "etcd and NATS share a node: both are dedicated, or neither");
  }
  return [etcd, nats, master].some(dedicated) || reading.recipe.infra?.etcd_nats_dedicated_node === true;
}

export function readDiscovery(reading: Reading): Discovery {
  const [etcd, nats] = [serviceOfType(reading, "etcd"), serviceOfType(reading, "nats")];
  return {
    start: reading.isSchema2 ? "on-demand" : "always",
    etcd: etcd && readDaemon(reading, etcd),
    nats: nats && readDaemon(reading, nats),
    natsMaxPayloadMb: nats?.options?.max_payload_mb ?? reading.recipe.infra?.nats_max_payload_mb,
  };
}

export function readMooncake(reading: Reading): Mooncake | undefined {
  const { findings, engine } = reading;
  const service = serviceOfType(reading, "mooncake-master");
  const store = reading.recipe.backend?.mooncake_kv_store;
  const key = service?.key ?? "backend.mooncake_kv_store";
  if (service?.enabled === false || (!service && !store)) return undefined;
  if (service && store) findings.error(key, "backend.mooncake_kv_store starts the same master. Give only one of them");
  if (engine.type !== "sglang" && engine.type !== "vllm")
    findings.error(key, `Mooncake is for sglang and vllm, not ${engine.type}`);
  const storeConfig = reading.options(service?.options?.store_config ?? store?.store_config);
  if (storeConfig && engine.type === "sglang") {
    findings.warn(`${key}${service ? ".options" : ""}.store_config`, "has no effect: only vLLM reads it");
  }
  if (service) return { master: readDaemon(reading, service), workerEnv: {}, storeConfig };

  const image = store?.container;
  if (image && reading.images.isAlias(image) && !reading.isSchema2) {
    findings.warn(`${key}.container`, "schema 1 applies no alias here: write the image itself, or use schema 2");
  }
  return {
    master: {
      image: reading.isSchema2 ? reading.image(`${key}.container`, image) : image,
      args: store?.master_extra_args,
    },
    workerEnv: reading.env(`${key}.env`, store?.env),
    storeConfig,
  };
}

function readDaemon(reading: Reading, { key, enabled, external, container, args, env }: Declared): Daemon {
  return {
    disabled: enabled === false || undefined,
    external,
    image: reading.image(`${key}.container`, container),
    args,
    env: env && reading.env(`${key}.env`, env),
  };
}
