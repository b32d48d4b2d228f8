// Stands in for an engine or for Dynamo's frontend: saves how it was started, then stays up.
const { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { hostname } = require("node:os");

const RECORDS = "/logs/records";
const argv = process.argv.slice(2);
const flagValue = (words, flag) => words[words.indexOf(flag) + 1];

// The job also runs python3 to ask for package versions.
if (!argv.some((word) => word.startsWith("dynamo."))) process.exit(0);

const engineFile = argv.includes("--extra-engine-args") && readFileSync(flagValue(argv, "--extra-engine-args"), "utf8");
const file = `${RECORDS}/${hostname()}-${process.pid}`;
mkdirSync(RECORDS, { recursive: true });
writeFileSync(file, JSON.stringify({ host: hostname(), argv, env: process.env, engineFile }));
renameSync(file, `${file}.record`);

if (argv.includes("dynamo.frontend")) {
  const port = argv.find((word) => word.startsWith("--http-port="))?.split("=")[1] ?? flagValue(argv, "--http-port");
  createServer((request, response) => {
    const completion = { choices: [{ text: "ok" }], usage: { prompt_tokens: 1, completion_tokens: 1 } };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(request.url === "/health" ? { instances: instances() } : completion));
  }).listen(Number(port));
} else {
  setInterval(() => {}, 60_000);
}

/** No worker is reported until every process has recorded itself. */
function instances() {
  const saved = readdirSync(RECORDS).filter((name) => name.endsWith(".record"));
  if (saved.length < Number(process.env.RECORDER_PROCESSES)) return [];
  return saved.flatMap(() => ["prefill", "decode"].map((component) => ({ component, endpoint: "generate" })));
}
