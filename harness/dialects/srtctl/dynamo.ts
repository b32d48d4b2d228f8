import type { Dynamo, DynamoSource, FrontendType } from "../../model/serving.ts";
import type { Reading } from "./reading.ts";

export function readDynamo(reading: Reading, frontend: FrontendType): Dynamo {
  const { dynamo = {} } = reading.recipe;
  const source = readSource(reading);
  const installs = frontend === "dynamo" && dynamo.install !== false;
  if (!installs) {
    const why = frontend === "dynamo" ? "dynamo.install is off" : "only the dynamo frontend installs Dynamo";
    reading.ignore("dynamo.source", dynamo.source, Object.keys(dynamo.source ?? {}), why);
    reading.ignore("dynamo", dynamo, ["top_of_tree"], why);
  } else if (reading.images.isReplaced(reading.recipe.model?.container ?? reading.images.forModel ?? "")) {
    const what = source.kind === "release" ? `Dynamo ${source.version}` : "Dynamo";
    const message = `${what} will be installed over the one in --image. To test the image's, add --set dynamo.install=false`;
    reading.findings.warn("dynamo.install", message);
  }
  if (installs) warnOfNightly(reading, source);
  return {
    install: installs ? source : undefined,
    requestPlane: dynamo.request_plane ?? "tcp",
    eventPlane: dynamo.event_plane,
  };
}

const PIP_SOURCES = /^(PIP_(EXTRA_)?INDEX_URL|PIP_FIND_LINKS|DYNAMO_(EXTRA_)?INDEX_URL)$/;

/** srtctl always adds NVIDIA's index, and the default one drops nightlies after some months. */
function warnOfNightly({ recipe, variables, findings }: Reading, source: DynamoSource): void {
  const version = source.kind === "release" ? source.version : source.kind === "wheel" ? source.wheel : "";
  if (!/^[\d.]+\.dev\d+$/.test(version)) return;
  if (Object.keys({ ...variables, ...recipe.environment }).some((name) => PIP_SOURCES.test(name))) return;
  findings.warn(
    `dynamo.source.${source.kind === "wheel" ? "wheel" : "pypi"}`,
    `${version} is a nightly, which pip's default index may not have: export PIP_EXTRA_INDEX_URL with NVIDIA's index`,
  );
}

function readSource(reading: Reading): DynamoSource {
  const { source = {}, top_of_tree, version } = reading.recipe.dynamo ?? {};
  const revision = source.sha ?? source.rev;
  const given = Object.entries({
    "source.pypi": version === undefined ? source.pypi : undefined,
    "source.wheel": source.wheel,
    [source.rev ? "source.rev" : "source.sha"]: revision,
    top_of_tree,
  }).flatMap(([key, value]) => (value ? [`dynamo.${key}`] : []));
  const [first, second] = given;
  if (first && second) {
    reading.findings.error(second, `Dynamo has one source, and ${reading.findings.locate(first).key} gives another`);
  }
  // In schema 1, any other source silently beats `version`.
  if (first && version)
    reading.findings.warn("dynamo.version", `has no effect beside ${reading.findings.locate(first).key}`);

  if (revision || top_of_tree)
    return { kind: "source", revision, repository: source.git, cargoPatches: source.patches ?? [] };
  if (source.git) reading.findings.error("dynamo.source.git", "needs a rev to build");
  reading.ignore("dynamo.source", source, ["patches"], "Dynamo is not built from source");
  if (source.wheel) return { kind: "wheel", wheel: reading.expand("dynamo.source.wheel", source.wheel) };
  return { kind: "release", version: source.pypi ?? "0.8.0" };
}
