import { check } from "../../config/check.ts";
import { applyEdit } from "../../config/edits.ts";
import { asList } from "../../config/fields.ts";
import { Findings } from "../../config/findings.ts";
import { type Mapping, originAt, treeAt, withEntry } from "../../config/tree.ts";
import { deriveVariant, type Variant } from "../../config/variant.ts";
import type { LoadedCase } from "../../model/case.ts";
import type { Dialect, Translation } from "../dialect.ts";
import type { LoadOptions } from "../options.ts";
import { readExpectedScores } from "./accuracy.ts";
import { CONFIG, MODES } from "./catalogue.ts";
import { fill } from "./fill.ts";
import { readJob } from "./job.ts";
import { headlinesOf } from "./load.ts";
import { Reading } from "./reading.ts";
import { checkRules } from "./rules.ts";
import { locate } from "./spelling.ts";
import { withoutUnknownKeys } from "./unknown-keys.ts";

const ALL_GPUS = ["GB200", "GB300", "H100", "B200", "B300"];
const USUAL_GPU = "gb200";

/** The configs of TensorRT-LLM's disaggregated pytest harness, of its launcher, and of the harness after it. */
export const trtllm: Dialect = {
  name: "trtllm",
  recognises: ({ entries }) => entries.has("worker_config") || (entries.has("hardware") && entries.has("metadata")),
  expand: (variant) => [variant, ...MODES.map((mode) => inMode(variant, mode))],
  read,
};

/** In the successor, a test's ID chooses the mode. */
function inMode(variant: Variant, mode: string): Variant {
  const origin = originAt(variant.tree, ["benchmark", "mode"]);
  const tree = Object.entries({ mode, rules: "perf_sanity" }).reduce(
    (edited, [key, value]) => applyEdit(edited, { path: ["benchmark", key], value: { kind: "scalar", value, origin } }),
    variant.tree,
  );
  return { ...deriveVariant(variant, tree, mode), onRequest: mode };
}

function read(written: Mapping, options: LoadOptions): Translation {
  const known = withoutUnknownKeys(withImageRespelt(written));
  const tree = fill(known.tree, options);
  const checked = check(tree, CONFIG);
  const config = checked.value;
  const findings = new Findings((key) => locate(tree, key), checked);
  findings.warnings.push(...known.warnings);
  const reading = new Reading(config, findings);
  const { model_name, model_dir_name, precision } = config.metadata ?? {};
  const gpu = chooseGpu(reading);
  const common = {
    findings,
    own: config,
    // The `gpu_type` setting leaves out the tests of any other name, and may be more than a family: `gb200_lyris`.
    gpuType: options.gpuType && familyOf(options.gpuType) === gpu.gpuType ? options.gpuType : gpu.gpuType,
    unsuited: gpu.unsuited,
    model: { path: model_dir_name ?? model_name ?? config.environment?.model_path, precision },
    secrets: reading.secrets.values,
    stored: tree,
  };
  if (checked.refused.includes("server_configs")) return common;

  checkRules(reading);
  const job = readJob(reading, tree, gpu.gpuType, options);
  const { benchmark, accuracy } = job.workloads;
  const tasks = accuracy.flatMap((each) => (each.type === "lm-eval" ? each.tasks : []));
  return {
    ...common,
    job,
    thresholds: readExpectedScores(reading, tasks),
    headlineMetrics: [...headlinesOf(reading, benchmark), ...(tasks.length > 0 ? ["accuracy"] : [])],
    perfLabels: { model: model_name ?? "unknown", precision: precision ?? "unknown", gpuType: gpu.gpuType },
  };
}

/** So that `disagg bisect --key model.container` works here too. */
function withImageRespelt(tree: Mapping): Mapping {
  const model = tree.entries.get("model");
  const value = model?.kind === "map" && model.entries.size === 1 && treeAt(model, ["container"]);
  return value
    ? applyEdit(withEntry(tree, "model", undefined), { path: ["environment", "container_image"], value })
    : tree;
}

function chooseGpu({ config, isPerfSanity }: Reading): { gpuType: string; unsuited: LoadedCase["unsuited"] } {
  const supported = asList(config.metadata?.supported_gpus ?? ALL_GPUS).map(familyOf);
  const chosen = config.metadata?.gpu_type;
  const wanted = familyOf(chosen ?? USUAL_GPU);
  if (supported.includes(wanted)) return { gpuType: wanted, unsuited: undefined };
  // The successor's lists say for themselves what they run on.
  const unsuited = chosen || !isPerfSanity ? { reason: `not for ${wanted}`, isAssumed: !chosen } : undefined;
  return { gpuType: supported[0] ?? wanted, unsuited };
}

function familyOf(gpuType: string): string {
  return gpuType.trim().toLowerCase().replace(/_.*/, "");
}
