// Usage: parse-only.mjs FOLDER. Parses each YAML file under it, and prints how many there were.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

const folder = process.argv[2];
const names = readdirSync(folder, { recursive: true }).filter((name) => /\.ya?ml$/.test(name));
for (const name of names) parse(readFileSync(join(folder, name), "utf8"), { uniqueKeys: false });
console.log(names.length);
