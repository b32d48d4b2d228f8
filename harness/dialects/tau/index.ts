import { dirname, parse, resolve } from "node:path";
import { TAU } from "../../config/catalogue/tau.ts";
import { check } from "../../config/check.ts";
import { applyEdit } from "../../config/edits.ts";
import { type Field, fieldAt } from "../../config/fields.ts";
import { Findings, placeAt } from "../../config/findings.ts";
import { podSettingsOf } from "../../config/pod-settings.ts";
import { SecretKeeper } from "../../config/secrets.ts";
import {
  filterEntries,
  isNull,
  type Mapping,
  mapChildren,
  originAt,
  parsePath,
  type Tree,
  textOf,
  treeAt,
} from "../../config/tree.ts";
import type { Dialect, Translation } from "../dialect.ts";
import type { LoadOptions } from "../options.ts";
import { readJob } from "./job.ts";
import { readOwnKeys } from "./judgement.ts";
import { experimentOf, readPlacement } from "./placement.ts";
import { ALIASES, aliased, startReading } from "./reading.ts";
import { checkRules } from "./rules.ts";
import { readStorage } from "./storage.ts";

const SIGNS = ["run", "runtime", "compute", "policy", "storage", "execution", "entrypoint", "script", "workflow"];
const RECIPE_SIGNS = ["model", "roles", "backend", "benchmark", "frontend", "resources"];
/** The keys that the scheduler asks about, as this format spells them. */
const SPELLINGS: Record<string, string> = {
  "kubernetes.gpu_resource_mode": "compute.gpu_resource_mode",
  "kubernetes.rdma": "runtime.rdma",
  environment: "runtime.env",
  resources: "compute",
};

/** The run configs of tau, Azure's launcher for Kueue clusters. */
export const tau: Dialect = {
  name: "tau",
  recognises(tree) {
    const has = (key: string) => tree.entries.has(key);
    if (/^(job|rayjob|ray)$/i.test(aliased(tree, "engine").value ?? "")) return true;
    return SIGNS.some(has) && (has("schema_version") || !RECIPE_SIGNS.some(has));
  },
  read,
};

function read(written: Mapping, options: LoadOptions): Translation {
  const tree = standAlone(withoutBlanks(written, TAU as Field));
  const locate = (key: string) => locateIn(tree, key);
  const refusal = wholeRefusal(tree);
  if (refusal) {
    const findings = new Findings(locate, { errors: [], warnings: [], refused: [] });
    findings.error(...refusal);
    return { findings, own: {}, name: aliased(tree, "name").value, model: {}, secrets: {} };
  }

  const checked = check(tree, TAU);
  const findings = new Findings(locate, checked);
  const reading = startReading(checked.value, tree, findings);
  const secrets = new SecretKeeper();
  const common = { findings, own: readOwnKeys(reading), name: reading.name, model: {}, secrets: secrets.values };
  // Nearly every rule depends on these, so a guess at them would only give errors that are not there.
  if ([...ALIASES.engine, "execution.launcher"].some((key) => checked.refused.includes(key))) return common;

  checkRules(reading);
  const site = podSettingsOf(options.site);
  const storage = readStorage(reading, checked.value.kubernetes?.data_pvc ?? site.dataPvc);
  const job = readJob(reading, storage, secrets, options);
  const pods = { ...readPlacement(reading, site), ...storage.pods };
  return { ...common, job, gpuType: job.gpuType, pods, labels: experimentOf(reading), stored: tree };
}

/** A file of another kind altogether, whose keys are not worth a message each. */
function wholeRefusal(tree: Mapping): [key: string, message: string] | undefined {
  const has = (key: string) => !isNull(treeAt(tree, key.split(".")));
  const advice = "which only tau can render. Write a direct config: engine: job or rayjob, and an entrypoint";
  if (has("schema_version") && !aliased(tree, "engine").value) {
    return ["schema_version", `this is a managed workflow manifest, ${advice}`];
  }
  if (has("workflow.file")) return ["workflow.file", `names a managed workflow manifest, ${advice}`];
  const task = ["run.task", "task"].find((key) => textOf(treeAt(tree, key.split(".")))?.toLowerCase() === "eval");
  const retired = task ?? ["eval.harness", "eval.model"].find(has);
  if (!retired) return undefined;
  return [retired, "tau has retired `task: eval` and `eval`. Keep engine: job, and pass the paths in runtime.env"];
}

/** To tau, a blank setting is one that is not set. Among variables and flags it is a value. */
function withoutBlanks<T extends Tree>(tree: T, field: Field | undefined): T {
  if (tree.kind !== "map" || !field?.properties) return tree;
  const isBlank = (key: string, child: Tree) => fieldAt(field, [key]) && textOf(child)?.trim() === "";
  const kept = filterEntries(tree, (key, child) => !isBlank(key, child));
  return mapChildren(kept, (child, key) => withoutBlanks(child, fieldAt(field, [key]))) as T;
}

/** With all that depends on where its files are: a name, and local paths made absolute. */
function standAlone(tree: Mapping): Mapping {
  const set = (map: Mapping, key: string, value: string) => {
    const path = key.split(".");
    return applyEdit(map, { path, value: { kind: "scalar", value, origin: originAt(map, path) } });
  };
  const entrypoint = aliased(tree, "entrypoint").key;
  const local = [...(isNull(treeAt(tree, ["run", "source"])) ? [entrypoint] : []), "run.working_dir"];
  const placed = local.reduce((map, key) => {
    const node = treeAt(map, key.split("."));
    const path = textOf(node)?.trim();
    return node && path ? set(map, key, resolve(dirname(node.origin.file), path)) : map;
  }, tree);
  if (ALIASES.name.some((key) => !isNull(treeAt(tree, key.split("."))))) return placed;
  return set(placed, "name", parse(originAt(tree, entrypoint.split(".")).file).name.replace(/^\W|[^\w.-]/g, "_"));
}

function locateIn(tree: Mapping, key: string): ReturnType<Findings["locate"]> {
  const isWritten = treeAt(tree, key.split(".")) !== undefined;
  const spelt = key === "model.container" ? aliased(tree, "image").key : (!isWritten && SPELLINGS[key]) || key;
  return placeAt(tree, parsePath(spelt) ?? [spelt]);
}
