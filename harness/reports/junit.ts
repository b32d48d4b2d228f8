import { subject } from "../gates/figures.ts";
import { isGreen, type Verdict } from "../model/verdict.ts";
import { describeFailure } from "./failure.ts";
import { escaped } from "./markup.ts";
import { partsOf } from "./merge.ts";
import type { RunResults } from "./results.ts";
import { nameOf } from "./test-news.ts";

/** A suite for each run. */
export function* junitOf(results: RunResults): Iterable<string> {
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="disagg" ${totalsOf(results)}>\n`;
  for (const part of partsOf(results)) {
    const { id, startedAt, cluster } = part.run;
    // CI servers take cases with the same class and name for one.
    const classname = results.run.parts && !results.run.cluster && cluster ? `disagg.${cluster}` : "disagg";
    yield `  <testsuite ${attributes({ name: id, timestamp: startedAt })} ${totalsOf(part)}>\n`;
    for (const test of part.tests) yield `    ${testCase(test, classname, part).join("\n    ")}\n`;
    yield "  </testsuite>\n";
  }
  yield "</testsuites>\n";
}

function totalsOf({ run, tests }: RunResults): string {
  const count = (element: string): number => tests.filter((test) => elementOf(test) === element).length;
  return attributes({
    tests: tests.length,
    failures: count("failure"),
    errors: count("error"),
    skipped: count("skipped"),
    time: secondsBetween(run.startedAt, run.endedAt),
  });
}

function testCase(test: Verdict, classname: string, { run }: RunResults): string[] {
  const time = test.attempts.reduce((sum, { startedAt, endedAt }) => sum + secondsBetween(startedAt, endedAt), 0);
  const properties = [
    ["status", test.status],
    ["simulated", test.simulated],
    ["gpu_hours", test.gpuHours],
    ...test.results.flatMap(({ point, metrics }) =>
      Object.entries(metrics).map(([metric, value]) => [subject(metric, point), value]),
    ),
  ];
  const element = elementOf(test);
  const detail = isGreen(test.status) ? "" : xmlText(describeFailure(test, run));
  const message = attributes({ message: test.cause?.message ?? test.status, ...(detail && { type: test.status }) });
  return [
    `<testcase ${attributes({ classname, name: nameOf(test), time: Number(time.toFixed(3)) })}>`,
    "  <properties>",
    ...properties.map(([key, value]) => `    <property ${attributes({ name: key, value })}/>`),
    "  </properties>",
    ...(element ? [`  <${element} ${message}>${detail}</${element}>`] : []),
    "</testcase>",
  ];
}

/** A failure is the build's fault; an error says nothing about the build. */
function elementOf({ status }: Verdict): string | undefined {
  if (status === "waived") return "skipped";
  if (status === "regressed" || status === "failed") return "failure";
  return isGreen(status) ? undefined : "error";
}

function secondsBetween(from: string | undefined, to: string | undefined): number {
  return from && to ? Math.max(0, Date.parse(to) - Date.parse(from)) / 1000 : 0;
}

function attributes(values: Record<string, unknown>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}="${xmlText(String(value)).replaceAll("\n", "&#10;")}"`)
    .join(" ");
}

/** XML cannot hold most control characters at all, and logs are full of them. */
function xmlText(text: string): string {
  return escaped(text.replace(/[^\t\n\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd"));
}
