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
  return {
    install: installs ? source : undefined,
    requestPlane: dynamo.request_plane ?? "tcp",
    eventPlane: dynamo.event_plane,
  };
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
