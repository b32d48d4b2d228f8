import type { Job } from "../model/job.ts";
import type { Phase } from "../model/plan.ts";
import type { TrtllmSource } from "../model/serving.ts";
import type { Text } from "../model/text.ts";
import { type Draft, inJobImage, jobSrunOptions, need } from "./draft.ts";
import { script, shellLine } from "./scripts.ts";

const BUILD = "python3 ./scripts/build_wheel.py --trt_root /usr/local/tensorrt --benchmarks --use_ccache --clean";

function sourceOf(job: Job): TrtllmSource | undefined {
  return job.kind === "serving" && job.engine.type === "trtllm" ? job.engine.install : undefined;
}

/** Prelude lines for each step that needs TensorRT-LLM: every step starts from the image afresh. */
export function trtllmInstallLines(draft: Draft): Text[] {
  const source = sourceOf(draft.job);
  if (!source) return [];
  const isWheel = source.kind === "wheel";
  need(draft, { kind: isWheel ? "file" : "folder", path: source.path, key: `engine.install.${source.kind}` });
  return [shellLine(script(draft, "install-trtllm", ...(isWheel ? [] : ["-e"]), source.path))];
}

/** One node builds in the checkout, from which every step then installs. */
export function trtllmBuildPhases(draft: Draft, node: number): Phase[] {
  const source = sourceOf(draft.job);
  if (source?.kind !== "source" || !source.build) return [];
  const architectures = source.cudaArchitectures ? ["--cuda_architectures", source.cudaArchitectures] : [];
  return [
    {
      name: "build TensorRT-LLM",
      stage: "startup",
      steps: [
        {
          name: "build",
          role: "build",
          kind: "task",
          fatal: true,
          nodes: [node],
          ...inJobImage(draft),
          env: {},
          prelude: [shellLine(["cd", source.path])],
          argv: [...BUILD.split(" "), ...architectures],
          srun: jobSrunOptions(draft),
          log: "build.out",
        },
      ],
    },
  ];
}
