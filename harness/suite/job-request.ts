import type { Settings } from "../config/settings.ts";
import type { Case } from "../model/case.ts";
import type { JobHandle } from "../model/job-report.ts";
import type { LaunchPlan } from "../model/plan.ts";
import type { JobRequest } from "../schedulers/scheduler.ts";
import { type Rules, watchPatterns } from "../triage/index.ts";

/** What a scheduler needs to run a planned test. */
export function jobRequest(
  testCase: Case,
  plan: LaunchPlan,
  handle: JobHandle,
  { settings, rules }: { settings: Settings; rules: Rules },
): JobRequest {
  return {
    ...handle,
    testId: testCase.id,
    plan,
    env: testCase.secrets,
    nodejs: settings.node ?? process.execPath,
    avoidNodes: [],
    startupTimeoutSeconds: testCase.resilience.startupTimeoutSeconds,
    stallTimeoutSeconds: testCase.resilience.stallTimeoutSeconds,
    watch: watchPatterns(rules),
  };
}
