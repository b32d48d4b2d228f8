import { afterAll, beforeAll, describe } from "vitest";
import { KubernetesScheduler } from "../../harness/schedulers/kubernetes/scheduler.ts";
import { schedulerContract } from "../schedulers/contract.ts";
import { describeWith } from "../support/services.ts";
import { PlayedNodes } from "./kubernetes/node.ts";

describeWith(["kubernetes"], "the Kubernetes scheduler", () => {
  const env = {};
  let nodes;
  beforeAll(async () => {
    nodes = await PlayedNodes.start();
    Object.assign(env, nodes.namespace.env);
  });
  afterAll(() => nodes.close());

  describe.concurrent("keeps the contract", () => {
    schedulerContract(new KubernetesScheduler(env), { output: "/logs", script: ".disagg/manifests.yaml" });
  });
});
