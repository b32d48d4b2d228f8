import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { escaped } from "./markup.ts";
import type { RunResults } from "./results.ts";
import { reportViewOf } from "./view/report.ts";
import type { ReportView } from "./view/types.ts";

// scripts/build.mjs bundles page/ into this folder. Sources and their build lie at the same depth.
const BUNDLE = new URL("../../dist/reports/page/", import.meta.url);

/** `report.html`: one file, whose own policy lets it load nothing and run no script but its own. */
export function* htmlOf(results: RunResults): Iterable<string> {
  const view = reportViewOf(results);
  const script = readFileSync(new URL("main.js", BUNDLE), "utf8");
  const hash = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'`;
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>${escaped(`${view.title} · ${results.run.id}`)}</title>
<style>${readFileSync(new URL("main.css", BUNDLE), "utf8")}</style>
</head>
<body>
<div id="plain">${withoutScripts(view)}</div>
<script type="application/json" id="data">`;
  const { tests, ...rest } = view;
  const json = (value: unknown): string => JSON.stringify(value).replaceAll("<", "\\u003c");
  yield `${json(rest).slice(0, -1)},"tests":[`;
  for (const [index, test] of tests.entries()) yield `${index > 0 ? "," : ""}${json(test)}`;
  yield `]}</script>
<script>${script}</script>
</body>
</html>
`;
}

/** What is left where a CI server forbids an artifact's scripts, as Jenkins does. */
function withoutScripts({ title, simulation, alerts, tests }: ReportView): string {
  const tag = (name: string, text: string): string => `<${name}>${escaped(text)}</${name}>`;
  const notices = [simulation, ...alerts.map(({ text, command }) => `${text} ${command ?? ""}`)];
  const rows = tests.map(({ status, name, origin, simulated, headline, fabricNote }) => {
    const test = [name, origin, simulated && "(simulated)"].filter(Boolean).join(" ");
    return `<tr>${tag("td", status)}${tag("td", test)}${tag("td", `${headline} ${fabricNote ?? ""}`)}</tr>`;
  });
  return [
    tag("h1", title),
    tag("p", "Charts and details need JavaScript. If this server forbids it, download the file and open it."),
    ...notices.flatMap((notice) => (notice ? tag("p", notice) : [])),
    `<table>${rows.join("\n")}</table>`,
  ].join("\n");
}
