// Compiles harness/ into dist/, and bundles each agent into the one file that travels with a job.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const STAMP = "dist/.built-from";
const sources = readdirSync("harness", { recursive: true })
  .sort()
  .filter((name) => statSync(join("harness", name)).isFile());

const hash = createHash("sha256");
for (const file of [
  "tsconfig.json",
  "package-lock.json",
  "scripts/build.mjs",
  "scripts/build-validators.mjs",
  ...sources.map((name) => join("harness", name)),
]) {
  hash.update(file).update(readFileSync(file));
}
const digest = hash.digest("hex");
if (process.argv.includes("--if-stale") && existsSync(STAMP) && readFileSync(STAMP, "utf8") === digest) process.exit(0);

rmSync("dist", { recursive: true, force: true });
// Types are `npm run typecheck`'s concern.
const compiled = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"], { stdio: "inherit" });
if (compiled.status !== 0) process.exit(1);

for (const name of sources.filter((each) => !each.endsWith(".ts") && !each.startsWith("launcher/"))) {
  cpSync(join("harness", name), join("dist", name));
}
await import("./build-validators.mjs");

// Node takes a millisecond to load each module, so the ways in are replaced by bundles. Libraries stay outside them.
// No object passes between a bundle and the single modules, which remain for the API and the benchmarks.
const { build } = await import("esbuild");
for (const entry of ["cli/main", "vitest/configure", "run/read-job-thread"]) {
  await build({
    entryPoints: { [entry]: `harness/${entry}.ts` },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    plugins: [{ name: "own-url", setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, withOwnUrl) }],
  });
}
chmodSync("dist/cli/main.js", 0o755);

/** A module finds its files from its own URL. Every bundle and chunk lies one folder below dist/. */
function withOwnUrl({ path }) {
  const own = `new URL(${JSON.stringify(`../${relative("harness", path).replace(/ts$/, "js")}`)}, import.meta.url).href`;
  return { loader: "ts", contents: readFileSync(path, "utf8").replaceAll("import.meta.url", own) };
}

rmSync("dist/agents", { recursive: true, force: true });
const agents = sources.flatMap((name) => name.match(/^agents\/([^/]+)\/main\.ts$/)?.[1] ?? []);
await build({
  entryPoints: Object.fromEntries(agents.map((agent) => [agent, `harness/agents/${agent}/main.ts`])),
  outdir: "dist/agents",
  outExtension: { ".js": ".mjs" },
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node18",
});

// The script and style that every report.html carries, with the licences of the libraries in them.
const LICENCES = ["chart.js/LICENSE.md", "@kurkle/color/LICENSE", "preact/LICENSE"];
const licences = LICENCES.map(
  (file) => `${file}\n${readFileSync(join("node_modules", file), "utf8").replaceAll("\r", "")}`,
);
rmSync("dist/reports/page", { recursive: true, force: true });
await build({
  entryPoints: ["harness/reports/page/main.tsx"],
  outdir: "dist/reports/page",
  bundle: true,
  minify: true,
  target: ["chrome111", "firefox115", "safari16.4"],
  legalComments: "none",
  footer: { js: `/*\n${licences.join("\n")}*/` },
});
writeFileSync(STAMP, digest);
