import { joinText, type Text, text } from "../model/text.ts";
import type { Workload } from "../model/workload.ts";
import { patternProblem } from "../parsers/index.ts";
import type { WorkloadContext } from "./context.ts";
import type { Draft } from "./draft.ts";

/** Refuses the globs and patterns that could never give a result. */
export function checkResults(
  { results = [], patterns = [] }: Workload<"custom" | "trtllm-client">,
  draft: Draft,
): void {
  for (const [index, glob] of results.entries()) {
    if (/^[/$~]|(^|\/)\.\.(\/|$)/.test(glob)) {
      draft.error(
        `results.${index}`,
        `expected a glob relative to the output folder, such as runs/*.json, not ${glob}`,
      );
    }
  }
  for (const [index, pattern] of patterns.entries()) {
    const fault = patternProblem(pattern);
    if (fault) draft.error(`patterns.${index}`, fault);
  }
}

export function planCustom(bench: Workload<"custom">, draft: Draft): void {
  const { results = [], patterns = [] } = bench;
  checkResults(bench, draft);
  // An image sets itself up in its profile; on a host, the profile would replace the submitter's PATH.
  const shell = bench.container_image || draft.context.container ? "-lc" : "-c";
  draft.expect({
    label: "the custom command",
    step: draft.tool("", ["bash", shell, bench.command], { env: workerVariables(draft.context) }),
    files: results.length > 0 ? [...results] : ["**/*"],
    search: true,
    point: {},
    ...(patterns.length > 0 && { patterns }),
  });
}

function workerVariables({ workers }: WorkloadContext): Record<string, Text> {
  const variables: Record<string, Text> = {};
  for (const role of new Set(workers.map((worker) => worker.role))) {
    const own = workers.filter((worker) => worker.role === role);
    variables[`SRT_${role.toUpperCase()}_IPS`] = joinText(
      own.map(({ host }) => host),
      ",",
    );
    variables[`SRT_${role.toUpperCase()}_ENDPOINTS`] = joinText(
      own.map(({ host, port }) => text`${host}:${port}`),
      ",",
    );
  }
  const leaders = workers.map(({ host, port }) => text`http://${host}:${port}/metrics`);
  if (leaders.length > 0) variables.AIPERF_SERVER_METRICS_URLS = joinText(leaders, ",");
  return variables;
}
