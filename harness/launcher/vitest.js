#!/usr/bin/env node
// Stock Vitest rejects unknown flags before it loads any config. This moves ours into the
// environment, then starts Vitest's own bin in the same process.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

const FLAGS = {
  "--testlist": { setting: "testlist" },
  "--disagg-test-list": { setting: "testlist" },
  "--batch-size": { setting: "batch_size" },
  "--disagg-batch-size": { setting: "batch_size" },
  "--scheduler": { setting: "scheduler" },
  "--image": { setting: "image", repeats: true },
  "--set": { setting: "set", repeats: true },
  "--unset": { setting: "unset", repeats: true },
  "--label": { setting: "label", repeats: true },
  "--track": { setting: "track" },
  "--simulate": { setting: "simulate", implies: true },
  "--resume": { setting: "resume", implies: true },
  "--no-record": { setting: "no_record", implies: true },
};

const HELP = `Cluster tests (disagg-harness), with DISAGG=1 or --disagg:
  --testlist <file>        The tests to run; found as given, else under testlists/
  --batch-size <n>         Jobs in flight (default: 5; 0 is unlimited)
  --scheduler <name>       slurm (default), kubernetes or local
  --image <[alias=]ref>    Replace the model's image, or that alias, in every test
  --set <key=value>        Change a config key for this run; --unset <key> removes one
  --simulate               Rehearse on the built-in simulator
  --resume                 Continue the latest run
  --no-record              Judge against the history without adding to it
  --track <name>           Use a separate history
  --label <key=value>      Keep a note with the run
`;

/** @param {string} message */
function refuse(message) {
  console.error(`vitest: ${message}`);
  process.exit(2);
}

/** @param {string[]} words */
function takeOurFlags(words) {
  const settings = {};
  const used = [];
  const rest = [];
  while (words.length > 0 && words[0] !== "--") {
    const word = words.shift();
    const [name, inline] = word.split(/=(.*)/s);
    if (word === "--disagg") process.env.DISAGG = "1";
    else if (!Object.hasOwn(FLAGS, name)) rest.push(word);
    else {
      const flag = FLAGS[name];
      const value = flagValue(name, inline, words);
      settings[flag.setting] = flag.repeats ? [...(settings[flag.setting] ?? []), value] : value;
      used.push(name);
    }
  }
  return { settings, used, rest: [...rest, ...words] };
}

/** @param {string} name @param {string | undefined} inline @param {string[]} following */
function flagValue(name, inline, following) {
  if ("implies" in FLAGS[name]) return inline === undefined ? FLAGS[name].implies : refuse(`${name} takes no value`);
  const value = inline ?? (following[0]?.startsWith("--") ? undefined : following.shift());
  return value || refuse(`${name} needs a value`);
}

/** Without the plugin Vitest runs the project's own tests, whose passing would be taken for the cluster tests'. */
function requirePlugin() {
  if (globalThis[Symbol.for("disagg-harness.plugin")]) return;
  console.error(
    "vitest: no cluster test ran. Check that the Vitest config has plugins: [disagg()], or run: disagg init",
  );
  process.exitCode ||= 1;
}

function stockBin() {
  for (const from of [join(process.cwd(), "package.json"), import.meta.url]) {
    try {
      const manifest = createRequire(from).resolve("vitest/package.json");
      return join(dirname(manifest), JSON.parse(readFileSync(manifest, "utf8")).bin.vitest);
    } catch (error) {
      if (error.code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return refuse("Vitest is not installed: run npm install --save-dev vitest");
}

const { settings, used, rest } = takeOurFlags(process.argv.slice(2));
const isEnabled = /^(1|true)$/i.test(process.env.DISAGG ?? "");
if (used.length > 0) {
  if (!isEnabled) refuse(`${used[0]} is for cluster tests, which run only with DISAGG=1 or --disagg`);
  process.env.DISAGG_FLAGS = JSON.stringify(settings);
}
if (rest.includes("--help") || rest.includes("-h")) console.log(HELP);
else if (isEnabled && !rest.includes("--version") && !rest.includes("-v")) process.on("exit", requirePlugin);
process.argv.splice(2, process.argv.length, ...rest);
await import(pathToFileURL(stockBin()).href);
