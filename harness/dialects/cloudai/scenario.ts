import { check } from "../../config/check.ts";
import { applyEdit } from "../../config/edits.ts";
import { asList } from "../../config/fields.ts";
import { mergeConfigs } from "../../config/merge.ts";
import { ConfigError } from "../../config/problems.ts";
import {
  filterEntries,
  type Mapping,
  mapChildren,
  originAt,
  type Path,
  problemAt,
  type Tree,
  textOf,
  treeAt,
  withEntry,
} from "../../config/tree.ts";
import { asLabel, deriveVariant, limitCases, type Variant } from "../../config/variant.ts";
import type { Problem } from "../../model/problem.ts";
import { didYouMean } from "../../support/nearest.ts";
import { sweepLists } from "../list-sweep.ts";
import { findTestFile, relativeTo } from "./find-test.ts";
import { ENTRY, SCENARIO } from "./schema.ts";

type Entry = ReturnType<typeof checkScenario>["Tests"][number];

/** A variant for each combination of a test's lists. */
export function expandTest(variant: Variant): Variant[] {
  const { tree } = variant;
  const excluded = treeAt(tree, ["dse_excluded_args"]);
  const fixed = (excluded?.kind === "list" ? excluded.items : [excluded]).map(textOf);
  const paths = ["cmd_args", "extra_env_vars"].flatMap((section): Path[] => {
    const map = treeAt(tree, [section]);
    return map?.kind === "map" ? [...map.entries.keys()].map((key) => [section, key]) : [];
  });
  return sweepLists(variant, [...paths.filter((path) => !fixed.includes(path.join("."))), ["num_nodes"]]);
}

/** Each entry as a test that stands alone, with its dependencies as `test.needs`. */
export function expandScenario(scenario: Variant, warnings: Problem[], read: (path: string) => Mapping): Variant[] {
  const { tree } = scenario;
  const { Tests: entries, tests_dir } = checkScenario(tree, warnings);
  const folders = asList(tests_dir).map((folder) => relativeTo(originAt(tree, ["tests_dir"]).file, folder));
  const forEvery = filterEntries(tree, (key) => !Object.hasOwn(SCENARIO.properties, key));

  let count = 0;
  const runs = entries.map(({ id, test_name, iterations = 1 }, index) => {
    const written = treeAt(tree, ["Tests", index]) as Mapping;
    const own = filterEntries(written, (key) => !Object.hasOwn(ENTRY.properties, key));
    const found = test_name === undefined ? undefined : findTestFile(test_name, written.origin.file, folders);
    if (found && "fault" in found) throw new ConfigError(problemAt(tree, ["Tests", index, "test_name"], found.fault));
    const merged = { ...mergeConfigs(found ? mergeConfigs(read(found.path), own) : own, forEvery), origin: own.origin };
    const swept = expandTest(deriveVariant(scenario, merged, entries.length > 1 ? asLabel(id) : "", [id]));
    count += swept.length * iterations;
    limitCases(count, written.origin, "Tests");
    return swept.flatMap((each) =>
      Array.from({ length: iterations }, (_, turn) =>
        turn ? deriveVariant(each, each.tree, `iteration${turn + 1}`) : each,
      ),
    );
  });

  return entries.flatMap((entry, index) => {
    const awaited = awaitedBy(entry, (at, message) => warnings.push(problemAt(tree, ["Tests", index, ...at], message)));
    const labels = awaited
      .flatMap((id) => runs[entries.findIndex((each) => each.id === id)] ?? [])
      .map(({ label }) => label);
    const origin = originAt(tree, ["Tests", index, "dependencies"]);
    const needs = labels.map((label): Tree => ({ kind: "scalar", value: `:${label}`, origin }));
    return (runs[index] ?? []).map((run) => (needs.length > 0 ? { ...run, tree: withNeeds(run.tree, needs) } : run));
  });
}

function checkScenario(tree: Mapping, warnings: Problem[]) {
  const only = (map: Tree, keys: object) => (map.kind === "map" ? filterEntries(map, (key) => key in keys) : map);
  const tests = mapChildren(tree.entries.get("Tests") as Tree, (entry) => only(entry, ENTRY.properties));
  const {
    value,
    errors,
    warnings: unused,
  } = check(only(withEntry(tree, "Tests", tests), SCENARIO.properties), SCENARIO);
  if (errors.length > 0) throw new ConfigError(...errors);
  warnings.push(...unused);

  const ids = value.Tests.map(({ id }) => id);
  for (const [index, { id, test_name, dependencies = [] }] of value.Tests.entries()) {
    const refuse = (at: Path, message: string) => errors.push(problemAt(tree, ["Tests", index, ...at], message));
    if (ids.indexOf(id) < index) refuse(["id"], `two entries have the id ${id}`);
    const isInline = treeAt(tree, ["Tests", index, "test_template_name"]) !== undefined;
    if (isInline === (test_name !== undefined)) refuse([], "give either test_name or test_template_name");
    for (const [position, other] of dependencies.entries()) {
      const at = ["dependencies", position, "id"];
      if (other.id === id) refuse(at, `${id} cannot depend on itself`);
      else if (!ids.includes(other.id)) refuse(at, `no entry has the id ${other.id}.${didYouMean(other.id, ids)}`);
    }
  }
  if (errors.length > 0) throw new ConfigError(...errors);
  return value;
}

/** The ids of the entries that must end first. */
function awaitedBy({ id, dependencies = [] }: Entry, warn: (at: Path, message: string) => void): string[] {
  return dependencies.flatMap((other, index) => {
    const at = ["dependencies", index, "type"];
    if (other.type === "end_post_comp") {
      warn(at, `has no effect: ${id} runs to its own end, since a benchmark that is stopped measures nothing`);
      return [];
    }
    if (other.type === "start_post_init") warn(at, `${id} starts once ${other.id} has ended: the two do not overlap`);
    return other.id;
  });
}

function withNeeds(tree: Mapping, needs: Tree[]): Mapping {
  const written = treeAt(tree, ["test", "needs"]);
  const items = [...(written?.kind === "list" ? written.items : written ? [written] : []), ...needs];
  return applyEdit(tree, {
    path: ["test", "needs"],
    value: { kind: "list", items, origin: (needs[0] as Tree).origin },
  });
}
