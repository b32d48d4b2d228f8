// All that the page of report.html is given. Every string is plain text.
import type { Difference, Excerpt, Status } from "../../model/verdict.ts";

export interface ReportView {
  title: string;
  isAllWell: boolean;
  facts: [label: string, value: string][];
  simulation?: string;
  alerts: { text: string; command?: string }[];
  counts: { status: Status; count: number }[];
  totals: [label: string, value: string][];
  /** Worst first. */
  tests: TestView[];
  /** The runs of every test's trend, each once. */
  trendRuns: TrendRun[];
  timeline: Timeline;
  costliest: { key: string; gpuHours: number }[];
  waivers: { key: string; text: string; expired: boolean }[];
  timeLimits: { key: string; text: string }[];
  flakyNodes: [node: string, faults: number][];
}

export interface TestView {
  /** Unique in the report, and the name of a link to it. */
  key: string;
  name: string;
  /** In merged results: its cluster, or its run where that alone tells it from another. */
  origin?: string;
  status: Status;
  isRed: boolean;
  simulated: boolean;
  headline: string;
  since?: string;
  fabricNote?: string;
  gpuHours: number;
  cause?: { class: string; message: string; hint?: string };
  excerpt?: Excerpt & { markedLine?: number };
  lastGood?: { run: string; startedAt: string; differences: Difference[]; logsUrl?: string };
  aiAnalysis?: { model: string; text: string };
  commands: { label: string; command: string }[];
  baseline: string;
  notes: string[];
  /** Missed ones first. */
  checks: CheckView[];
  results: { columns: string[]; rows: string[][] };
  jobs: JobView[];
  charts: ChartGroup[];
  trends: TrendChart[];
  /** For each value of a trend, the index of its run in `trendRuns`. */
  trendRuns: number[];
}

export interface CheckView {
  state: "missed" | "met" | "shown";
  subject: string;
  value: string;
  limit: string;
  /** From the baseline or the reference, else from the limit. */
  change: string;
  source: string;
  /** Only if missed: the whole of it in words, and what of that the other fields leave out. */
  message?: string;
  remark?: string;
}

export interface JobView {
  id: string;
  state: string;
  nodes: string;
  /** How long it queued, started up and measured. */
  times: string[];
  dir: string;
  /** Only ever http or https. */
  link?: string;
}

/** One panel, which shows one of its charts at a time. */
export interface ChartGroup {
  title: string;
  charts: LineChart[];
}

export interface LineChart {
  label: string;
  x: { title: string; isLogarithmic?: boolean };
  y: { title: string };
  lines: Line[];
}

export interface Line {
  label: string;
  role: "current" | "tail" | "baseline";
  points: { x: number; y: number; note?: string }[];
}

export interface TrendRun {
  id: string;
  startedAt: string;
  image?: string;
}

export interface TrendChart {
  label: string;
  unit: string;
  values: (number | null)[];
  regressed: number[];
  changes: { index: number; label: string }[];
  /** This run's baseline, and its limit mirrored around it. */
  band?: { level: number; low: number; high: number };
}

export type Stage = "queue" | "startup" | "benchmark";

export interface Timeline {
  /** One for each row: its test, unless tests share rows. */
  rows: string[];
  /** In seconds from the run's start. */
  bars: { row: number; key: string; stage: Stage; from: number; to: number }[];
}
