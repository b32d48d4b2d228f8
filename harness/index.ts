// Every Vitest start imports this through the project's config, so each part loads what it needs when it is called.
export { type FinishedJob, runJob } from "./api/job.ts";
export { type LoadConfigOptions, type LoadedConfig, loadConfig } from "./api/load.ts";
export { type ParsedFile, parseResults } from "./api/parse.ts";
export type { Point, Result } from "./metrics/result.ts";
export type { Threshold } from "./model/case.ts";
export type { Problem } from "./model/problem.ts";
export type { Attempt, Cause, Check, Status, Verdict } from "./model/verdict.ts";
export type { RunResults } from "./reports/results.ts";
export { disagg } from "./vitest/plugin.ts";
