import { isGreen, type Status, type Verdict } from "../model/verdict.ts";
import { nextCommands, shown } from "./failure.ts";
import { hours } from "./format.ts";
import { lastGoodLines } from "./history.ts";
import { fenced, link, plain } from "./markdown-text.ts";
import { isAllWell, type RunResults } from "./results.ts";
import { alertsOf, factsOf, simulationNoticeOf, titleOf, totalLines } from "./run-news.ts";
import {
  fabricNoteOf,
  headlineOf,
  missedChecks,
  nameOf,
  runOf,
  shortened,
  sinceOf,
  timeLimitNoteOf,
  worstFirst,
} from "./test-news.ts";

/** GitHub drops a step's whole summary if it is larger. */
export const STEP_SUMMARY_BYTES = 1024 * 1024;
/** Others write to the step's summary too, Vitest among them. */
const USUAL_BYTES = STEP_SUMMARY_BYTES / 2;
const MOST_DETAILED = 25;
const MOST_REASONS = 8;
const LONGEST_TEXT = 1000;
const CUT_SHORT = "\n\nThis summary is cut short. The rest is in report.html.";

const MARKS: Record<Status, string> = {
  regressed: "🔴",
  failed: "🔴",
  infra: "🟠",
  invalid: "🟠",
  cancelled: "🟠",
  waived: "⚪",
  rehearsed: "🔵",
  passed: "🟢",
};

/** `summary.md`: worst news first, so that what a size limit cuts off matters least. */
export function markdownOf(results: RunResults, mostBytes = USUAL_BYTES): string {
  const tests = worstFirst(results.tests);
  const red = tests.filter((test) => !isGreen(test.status));
  const green = tests.filter((test) => isGreen(test.status));
  const pieces = [
    ...heading(results),
    ...table(red, results),
    ...red.slice(0, MOST_DETAILED).map((test) => `\n\n${details(test, results)}`),
    ...(red.length > MOST_DETAILED
      ? [`\n\nThe other ${red.length - MOST_DETAILED} are explained in report.html.`]
      : []),
    ...(red.length > 0 && green.length > 0 ? ["\n\n### The other tests"] : []),
    ...table(green, results),
    ...timeLimits(tests, results),
  ];
  let room = mostBytes - Buffer.byteLength(CUT_SHORT) - 1;
  const fitting = pieces.filter((piece) => {
    room -= Buffer.byteLength(piece);
    return room >= 0;
  });
  return `${fitting.join("")}${fitting.length < pieces.length ? CUT_SHORT : ""}\n`;
}

function heading(results: RunResults): string[] {
  const simulation = simulationNoticeOf(results);
  const blocks = [
    simulation && `**${simulation}**`,
    factsOf(results)
      .map(([label, value]) => `${text(label)}: ${text(value)}`)
      .join(" · "),
    text(totalLines(results).join(" ")),
    ...alertsOf(results).map(
      (alert) => `⚠️ ${text(alert.text)}${alert.command ? `\n${fenced(alert.command, "sh")}` : ""}`,
    ),
  ];
  const title = `## ${isAllWell(results) ? MARKS.passed : MARKS.failed} ${titleOf(results)}`;
  return [title, ...blocks.flatMap((block) => (block ? `\n\n${block}` : []))];
}

function table(tests: Verdict[], results: RunResults): string[] {
  const rows = tests.map((test) => {
    const news = [headlineOf(test), sinceOf(test), fabricNoteOf(test, results)].flatMap((each) => each || []);
    const cells = [`${MARKS[test.status]} ${test.status}`, titleFor(test, results), news.map(text).join("<br>")];
    return `\n| ${cells.join(" | ")} | ${test.gpuHours > 0 ? hours(test.gpuHours) : ""} |`;
  });
  return rows.length > 0 ? ["\n\n| Status | Test | Result | GPU-h |\n| --- | --- | --- | ---: |", ...rows] : [];
}

function timeLimits(tests: Verdict[], results: RunResults): string[] {
  const items = tests.flatMap((test) => {
    const note = timeLimitNoteOf(test);
    return note ? `\n- ${titleFor(test, results)}: ${text(note)}` : [];
  });
  return items.length > 0 ? ["\n\n### Suggested time limits\n", ...items] : [];
}

function titleFor(test: Verdict, { run }: RunResults): string {
  const { cluster } = runOf(test, run);
  const where = run.parts && !run.cluster && cluster ? ` on ${cluster}` : "";
  return text(`${nameOf(test)}${where}${test.simulated ? " (simulated)" : ""}`);
}

function details(test: Verdict, results: RunResults): string {
  const { cause, attempts, aiAnalysis } = test;
  const missed = missedChecks(test).map((check) => check.message);
  const reasons = test.status === "regressed" && missed.length > 0 ? missed : (cause?.message.split("\n") ?? []);
  const more = reasons.length - MOST_REASONS;
  const [lastGood, ...differences] = lastGoodLines(test);
  const items = [
    ...reasons.slice(0, MOST_REASONS),
    more > 0 && `and ${more} more`,
    fabricNoteOf(test, results),
    cause?.hint && `Hint: ${cause.hint}`,
    lastGood,
  ];
  const { evidence } = cause ?? {};
  const logs = attempts.flatMap(({ jobId, logsUrl }) =>
    logsUrl ? link(`Logs of job ${text(jobId ?? "")}`, logsUrl) : [],
  );
  const goodLogs = test.history?.lastGood?.logsUrl;
  const commands = nextCommands(test, runOf(test, results.run)).map(({ label, command }) => `# ${label}\n${command}`);
  const blocks = [
    `### ${MARKS[test.status]} ${titleFor(test, results)}: ${test.status}${cause ? `, ${text(cause.class)}` : ""}`,
    [
      ...items.flatMap((item) => (item ? `- ${text(item)}` : [])),
      ...differences.map((each) => `  - ${text(each)}`),
    ].join("\n"),
    evidence && `${text(`${shown(evidence.file)}:${evidence.line}`)}\n${fenced(evidence.text, "text")}`,
    [...logs, ...(goodLogs ? [link("Logs of the last good run", goodLogs)] : [])].join(" · "),
    aiAnalysis && `An analysis written by a model (${text(aiAnalysis.model)}) is in report.html.`,
    fenced(commands.join("\n"), "sh"),
  ];
  return blocks.filter(Boolean).join("\n\n");
}

function text(value: string): string {
  return plain(shortened(value, LONGEST_TEXT));
}
