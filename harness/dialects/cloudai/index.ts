import { check } from "../../config/check.ts";
import { Findings, placeAt } from "../../config/findings.ts";
import { readToml } from "../../config/toml.ts";
import { type Mapping, type Path, parsePath, problemAt, textOf, treeAt } from "../../config/tree.ts";
import type { Problem } from "../../model/problem.ts";
import { didYouMean } from "../../support/nearest.ts";
import type { Dialect, Translation } from "../dialect.ts";
import type { LoadOptions } from "../options.ts";
import { gpuTypeOf, readJob } from "../srtctl/job.ts";
import { Reading } from "../srtctl/reading.ts";
import { withShellValues } from "./environment.ts";
import { asRecipe } from "./recipe.ts";
import { expandScenario, expandTest } from "./scenario.ts";
import { TEMPLATES, TEST_SCHEMAS, type Template } from "./schema.ts";

/** Where a key of the harness's own stands in CloudAI's files. The first that fits is taken. */
const SPELLINGS = Object.entries({
  "model.container": "cmd_args.docker_image_url",
  "benchmark.type": "test_template_name",
  "benchmark.kvbench_args": "cmd_args",
  "benchmark.git_repos": "git_repos",
  "benchmark.extra_args": "extra_cmd_args",
  "benchmark.profiler": "nsys",
  benchmark: "cmd_args",
  "resources.nodes": "num_nodes",
  "slurm.time_limit": "time_limit",
  environment: "extra_env_vars",
  extra_mount: "extra_container_mounts",
  container_mounts: "extra_container_mounts",
  srun_options: "extra_srun_args",
});

/** NVIDIA CloudAI's tests and scenarios, for its NIXL KVBench and DeepEP workloads. */
export const cloudai: Dialect = {
  name: "cloudai",
  syntax: { extension: ".toml", read: readToml },
  recognises: (tree) =>
    ["test_template_name", "Tests", "cmd_args", "install_path"].some((key) => tree.entries.has(key)),
  expand: (variant, warnings, read) =>
    variant.tree.entries.has("Tests") ? expandScenario(variant, warnings, read) : expandTest(variant),
  read(tree, options) {
    const template = textOf(treeAt(tree, ["test_template_name"])) ?? "";
    return Object.hasOwn(TEMPLATES, template) ? readTest(tree, template as Template, options) : refuse(tree, template);
  },
};

function readTest(tree: Mapping, template: Template, options: LoadOptions): Translation {
  const checked = check(tree, TEST_SCHEMAS[template]);
  const test = checked.value;
  const findings = new Findings((key) => locate(tree, key), checked);
  const recipe = asRecipe(test, template, findings);
  const reading = new Reading(recipe, findings, options);

  const image = recipe.benchmark?.docker_image_url;
  if (image === undefined) {
    if (reading.images.forModel === undefined) findings.error("model.container", "is required: an image, or `none`");
    recipe.model = { container: reading.images.forModel };
  } else if (/^<.*>$/.test(image) && reading.images.forModel === undefined) {
    findings.warn("model.container", "is a placeholder: name an image here, or with --image");
  }
  const job = withShellValues(readJob(reading, treeAt(tree, ["time_limit"])), findings);
  const { secrets } = reading;
  return { findings, own: test, name: test.name, gpuType: gpuTypeOf(reading), job, model: {}, secrets: secrets.values };
}

function refuse(tree: Mapping, template: string): Translation {
  const built = Object.keys(TEMPLATES);
  const fault = template
    ? `CloudAI's workload ${template} is not supported.${didYouMean(template, built)}`
    : "is required.";
  const problem = tree.entries.has("install_path")
    ? problemAt(tree, [], "a CloudAI system file is no test, and is not read: put its facts in srtslurm.yaml")
    : problemAt(tree, ["test_template_name"], `${fault} Use ${built.join(" or ")}`);
  const findings = new Findings((key) => locate(tree, key), { errors: [problem], warnings: [], refused: [] });
  return { findings, own: {}, model: {}, secrets: {} };
}

function locate(tree: Mapping, key: string): Omit<Problem, "message"> {
  const [ours = "", theirs = ""] = SPELLINGS.find(([each]) => `${key}.`.replace("[", ".").startsWith(`${each}.`)) ?? [];
  let spelt = theirs + key.slice(ours.length);
  if (spelt === "cmd_args.model_cfg" && treeAt(tree, ["cmd_args", "model_config"])) spelt = "cmd_args.model_config";
  const path: Path = (parsePath(spelt) ?? [spelt]).map((step) => (/^\d+$/.test(String(step)) ? Number(step) : step));
  return placeAt(tree, path);
}
