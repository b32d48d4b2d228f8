import { flags, withoutOptions } from "../backends/options.ts";
import type { FrontendKind } from "./contract.ts";
import { registrations } from "./counts.ts";

export const dynamo: FrontendKind = {
  engines: ["sglang", "trtllm", "vllm", "mocker"],
  replicas: "behind-nginx",
  portOption: "http-port",

  launch: (port, { job }) => ({
    argv: [
      "python3",
      "-m",
      "dynamo.frontend",
      ...flags({ "http-port": port }, withoutOptions(job.frontend.args, "http-port")),
    ],
    srun: { mpi: "pmix" },
  }),

  health: ({ processes }) => [
    {
      path: "/health",
      counts: [
        { label: "prefill workers", atLeast: registrations(processes, "prefill"), component: ["prefill"] },
        {
          label: "decode workers",
          atLeast: registrations(processes, "decode", "agg"),
          component: ["decode", "backend", "tensorrt_llm"],
        },
      ]
        .filter(({ atLeast }) => atLeast > 0)
        .map(({ component, ...count }) => ({
          ...count,
          list: "instances",
          where: { endpoint: ["generate"], component },
        })),
    },
  ],
};
