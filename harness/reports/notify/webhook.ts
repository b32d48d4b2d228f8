import type { Status, Verdict } from "../../model/verdict.ts";
import type { RunIndexes } from "../../store/run-index.ts";
import { plural } from "../../support/plural.ts";
import type { RunResults } from "../results.ts";
import { shortened } from "../test-news.ts";

const MOST_LINES = 15;
const LONGEST_REASON = 200;
/** The others say nothing of the software under test. */
const TELLING: Status[] = ["passed", "regressed", "failed"];

/** Each test's last telling status on this cluster. */
export async function lastStatuses(
  indexes: RunIndexes,
  ids: string[],
  cluster: string | undefined,
): Promise<Map<string, Status>> {
  const found = new Map<string, Status>();
  const wanted = new Set(ids);
  for await (const index of indexes.newestFirst()) {
    for (const { id, status } of index.cluster === cluster ? index.tests : []) {
      if (TELLING.includes(status) && wanted.delete(id)) found.set(id, status);
    }
    if (wanted.size === 0) break;
  }
  return found;
}

/** In Slack's markup; undefined if nothing has changed. Without `before`, every red test is news. */
export function newsOf({ run, tests }: RunResults, before: Map<string, Status> | undefined): string | undefined {
  const changed = tests.filter(
    ({ id, status }) => TELLING.includes(status) && status !== (before?.get(id) ?? "passed"),
  );
  if (changed.length === 0) return undefined;
  const group = (status: Status, one: string, many: string) => {
    const members = changed.filter((test) => test.status === status);
    return members.length > 0 ? { members, count: `${members.length} ${members.length === 1 ? one : many}` } : [];
  };
  const isNew = before ? "new " : "";
  const groups = [
    group("regressed", `${isNew}regression`, `${isNew}regressions`),
    group("failed", `${isNew}failure`, `${isNew}failures`),
    group("passed", "recovery", "recoveries"),
  ].flat();
  const place = [run.cluster, run.track !== "main" && `track ${run.track}`, `run ${run.id}`].filter(Boolean).join(", ");
  const lines = groups.flatMap(({ members }) => [
    ...members.slice(0, MOST_LINES).map(lineOf),
    ...(members.length > MOST_LINES ? [`• and ${plural(members.length - MOST_LINES, "other")}`] : []),
  ]);
  return [
    `*${groups.map(({ count }) => count).join(", ")}* (${asText(place)})`,
    ...lines,
    ...(before ? [] : ["Earlier verdicts could not be read, so these may not be new."]),
    ...(run.upload?.url ? [link(run.upload.url, "Report")] : []),
  ].join("\n");
}

function lineOf({ id, status, cause, simulated, attempts }: Verdict): string {
  const [reason = ""] = (cause?.message ?? "").split("\n");
  const what = status === "passed" ? "recovered" : `${status}: ${shortened(reason, LONGEST_REASON)}`;
  const logs = status !== "passed" && attempts.at(-1)?.logsUrl;
  return `• ${asText(`${id} ${what}`)}${simulated ? " (simulated)" : ""}${logs ? ` ${link(logs, "logs")}` : ""}`;
}

/** Slack's mentions and links all start with `<`. */
function asText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function link(url: string, label: string): string {
  return `<${asText(url).replaceAll("|", "%7C")}|${label}>`;
}
