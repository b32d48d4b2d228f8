// A user's project with many tests, for the benchmarks that drive the real bins.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { loadConfig } from "../../../dist/index.js";
import { CHECKOUT } from "../../measure.mjs";
import { installHarness } from "../../project.mjs";

const SERVING_CONFIGS = [
  "gb200/dsr1-1p1d-dep32",
  "gb200/dsr1-1p4d-tep8",
  "gb200/dsr1-2p1d-dep16",
  "gb300/dsv4-pro-1p1d-dep4-dep8",
  "gb300/dsv4-pro-1p1d-tp4",
  "h100/qwen3-32b-sglang",
  "h100/qwen3-32b-trtllm",
  "h100/qwen3-32b-vllm",
];

/**
 * Writes `count` configs, a list `all.txt` that names each, and a site whose models and images exist.
 * The configs are the shipped serving configs in turn, each written out whole and with a load of its own.
 * @param {string} root
 * @param {number} count
 * @param {Record<string, string>} programs Bash scripts by name, to be found first on PATH.
 * @param {(recipe: object) => object} [edit]
 */
export async function writeProject(root, count, programs, edit = (recipe) => recipe) {
  const write = (name, text) => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text, { mode: 0o755 });
  };
  const models = [];
  for (const id of SERVING_CONFIGS) {
    const [{ yaml }] = await loadConfig(join(CHECKOUT, `configs/${id}.yaml`));
    models.push({ id, recipe: parse(yaml) });
  }
  const ids = Array.from({ length: count }, (_, index) => {
    const { id, recipe } = models[index % models.length];
    const benchmark = { ...recipe.benchmark, isl: 1024 + index };
    write(`configs/${id}-${index}.yaml`, stringify(edit({ ...recipe, name: `${recipe.name}-${index}`, benchmark })));
    return `${id}-${index}`;
  });
  write("testlists/all.txt", `${ids.join("\n")}\n`);

  const example = readFileSync(join(CHECKOUT, "srtslurm.example.yaml"), "utf8");
  const site = { ...parse(example.replaceAll("/shared/", `${root}/shared/`)), cluster: "bench" };
  write("srtslurm.yaml", stringify(site));
  for (const folder of [...Object.values(site.model_paths), join(root, "tmp")]) mkdirSync(folder, { recursive: true });
  for (const image of Object.values(site.containers)) write(image.slice(root.length), "");

  write("disagg.yaml", "batch_size: 5\n");
  installHarness(root);
  for (const [name, script] of Object.entries(programs)) write(`bin/${name}`, `#!/bin/bash\n${script}\n`);

  const env = { PATH: `${join(root, "bin")}:${process.env.PATH}`, HOME: root, TMPDIR: join(root, "tmp") };
  return { ids, write, options: { cwd: root, env, extendEnv: false, stdin: "ignore" } };
}
