import type { Problem } from "../model/problem.ts";
import { readTextFile } from "../support/text-file.ts";
import type { Origin, Tree } from "./tree.ts";
import { readFullYaml } from "./yaml-full.ts";
import { readSimpleYaml } from "./yaml-simple.ts";

export interface YamlFile {
  text: string;
  /** A null scalar if the file is empty. */
  tree: Tree;
  warnings: readonly Problem[];
}

/** A shared part is read once for each config that extends it. The one that was used last is last. */
const recent = new Map<string, YamlFile>();
const MOST_RECENT = 16;

/** Throws an InputError if the file cannot be read or is not YAML. */
export function readYaml(file: string): YamlFile {
  const text = readTextFile(file);
  const earlier = recent.get(file);
  const read = earlier?.text === text ? earlier : parseYaml(text, file);
  recent.delete(file);
  recent.set(file, read);
  if (recent.size > MOST_RECENT) recent.delete(recent.keys().next().value as string);
  return read;
}

/** `origin`, if given, stands for every position in the text. */
export function parseYaml(text: string, file: string, origin?: Origin): YamlFile {
  const tree = origin ? undefined : readSimpleYaml(text, file);
  return tree ? { text, tree, warnings: [] } : { text, ...readFullYaml(text, file, origin) };
}
