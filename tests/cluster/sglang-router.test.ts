import { expect, it } from "vitest";
import { describeWith } from "../support/services.ts";
import { jobFiles, projectOnLab } from "./on-lab.ts";

const SERVICES = ["slurm", "sglang-router"];

const routed = (roles) => ({
  schema: 2,
  resources: { gpu_type: "gb200", gpus_per_node: 4 },
  engine: "simulator",
  roles,
  frontend: { type: "sglang-router", enable_multiple_frontends: false },
  benchmark: { type: "sa-bench", isl: 32, osl: 8, concurrencies: [4], num_prompts_mult: 2 },
  accuracy: [{ type: "gsm8k", num_examples: 8 }],
  thresholds: [{ metric: "accuracy", min: 1 }],
});

describeWith(SERVICES, "the SGLang router", () => {
  it("routes to simulator workers, disaggregated and aggregated", async (context) => {
    const files = {
      "configs/disaggregated.yaml": routed({ prefill: { nodes: 1, workers: 1 }, decode: { nodes: 1, workers: 2 } }),
      "configs/aggregated.yaml": routed({ agg: { nodes: 2, workers: 2 } }),
    };
    const project = projectOnLab(SERVICES, files, context);
    const run = await project.vitest();

    const { tests } = project.results();
    expect(
      tests.map(({ status }) => status),
      run.all,
    ).toEqual(["passed", "passed"]);
    for (const test of tests) {
      expect(test.results).toMatchObject([{ metrics: { completed: 8 } }, { metrics: { accuracy: 1 } }]);
      expect(jobFiles(test, "*_{router,frontend}_*.out").join()).toMatch(/smg::|sgl_model_gateway/);
    }
  });
});
