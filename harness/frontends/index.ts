import type { FrontendType } from "../model/serving.ts";
import type { FrontendKind } from "./contract.ts";
import { dynamo } from "./dynamo.ts";
import { sglangRouter, simulatorRouter, vllmRouter } from "./routers.ts";
import { trtllmServe } from "./trtllm-serve.ts";

const MODEL_IS_LISTED = { path: "/v1/models", counts: [{ label: "models", atLeast: 1, list: "data" }] };

export const FRONTENDS: Record<FrontendType, FrontendKind> = {
  dynamo,
  "sglang-router": sglangRouter,
  "vllm-router": vllmRouter,
  "trtllm-serve": trtllmServe,
  simulator: simulatorRouter,
  sglang: { engines: ["sglang"], replicas: "ignored", health: () => [{ path: "/health" }, MODEL_IS_LISTED] },
  vllm: { engines: ["vllm"], replicas: "refused", health: () => [{ path: "/health" }, MODEL_IS_LISTED] },
};
