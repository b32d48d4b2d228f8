import type { CommandResult } from "../../support/command.ts";
import type { Submission } from "../scheduler.ts";

// The request may have reached the controller.
const UNCERTAIN =
  /Socket timed out|Zero Bytes were transmitted|\((send|receive|shutdown) failure\)|Unexpected message|Message (send|receive) failure|Connection reset|Transport endpoint|Broken pipe/i;
// It did not, or was turned away for now.
const TEMPORARY =
  /MaxSubmitJob|GrpSubmitJobs|\(connect failure\)|temporarily unable|Resource temporarily unavailable|Rate limit exceeded|job queue full|in standby mode|authentication error|Munge encode failed|System submissions disabled/i;

export function readSubmission({ exitCode, stdout, stderr, notFound }: CommandResult): Submission {
  const message = stderr.trim();
  // A site's wrapper may print a banner first.
  const [, jobId, cluster] = stdout.match(/^(\d+)(?:;(\S+))?$/m) ?? [];
  if (exitCode === 0 && jobId)
    return { outcome: "accepted", jobId, ...(cluster && { cluster }), ...(message && { message }) };
  if (exitCode === 0) return { outcome: "unknown", message: `sbatch printed no job id. ${message}`.trim() };
  if (notFound) return { outcome: "refused", message };
  if (exitCode === undefined || UNCERTAIN.test(message)) return { outcome: "unknown", message };
  return { outcome: TEMPORARY.test(message) ? "deferred" : "refused", message };
}
