import type { Engine } from "../model/serving.ts";
import type { Backend } from "./contract.ts";
import { mocker } from "./mocker.ts";
import { sglang } from "./sglang.ts";
import { simulator } from "./simulator.ts";
import { trtllm } from "./trtllm.ts";
import { vllm } from "./vllm.ts";

export function backendOf(engine: Engine): Backend {
  switch (engine.type) {
    case "sglang":
      return sglang;
    case "trtllm":
      return trtllm(engine);
    case "vllm":
      return vllm(engine);
    case "mocker":
      return mocker(engine);
    case "simulator":
      return simulator(engine);
  }
}
