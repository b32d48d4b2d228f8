import { describePoint, type Result } from "../../metrics/result.ts";
import { metricInfo } from "../../metrics/table.ts";
import type { Verdict } from "../../model/verdict.ts";
import { isFabricMetric, missedChecks } from "../test-news.ts";
import type { ChartGroup, Line, LineChart } from "./types.ts";

const LATENCIES = { tpot_ms: "TPOT", ttft_ms: "TTFT", itl_ms: "ITL", e2e_ms: "End to end" };

/** A test's results, and its baselines as results. */
interface Sides {
  current: Result[];
  baseline: Result[];
}

type Reader = (result: Result) => unknown;

export function chartsOf(test: Verdict): ChartGroup[] {
  const sides = { current: test.results, baseline: test.trend?.baseline ?? [] };
  const suspect = missedChecks(test).map(({ metric }) => metric.split(".")[0]);
  const rank = (metric: string): number => (suspect.includes(metric) ? suspect.indexOf(metric) : suspect.length);
  const latencies = Object.entries(LATENCIES).sort(([a], [b]) => rank(a) - rank(b));
  const fabric = [...new Set(test.results.flatMap(({ metrics }) => Object.keys(metrics)))].filter(isFabricMetric);
  const groups = [
    { title: "Throughput against interactivity", charts: [frontier(sides)] },
    { title: "Latency by concurrency", charts: latencies.map(([metric, label]) => latency(sides, metric, label)) },
    { title: "Fabric", charts: fabric.sort((a, b) => rank(a) - rank(b)).flatMap((metric) => sweeps(sides, metric)) },
  ];
  return groups
    .map(({ title, charts }) => ({ title, charts: charts.filter(({ lines }) => lines[0]?.role === "current") }))
    .filter(({ charts }) => charts.length > 0);
}

function frontier({ current, baseline }: Sides): LineChart {
  const x: Reader = ({ metrics }) => metrics.tokens_per_user;
  // A custom command's GPUs are not known.
  const isPerGpu = current.some(({ metrics }) => "output_throughput_per_gpu" in metrics);
  const y: Reader = ({ metrics }) => (isPerGpu ? metrics.output_throughput_per_gpu : metrics.output_throughput);
  return {
    label: "",
    x: { title: "tokens/s per user" },
    y: { title: isPerGpu ? "output tokens/s per GPU" : "output tokens/s" },
    lines: [...line("This run", "current", current, x, y), ...line("Baseline", "baseline", baseline, x, y)],
  };
}

function latency({ current, baseline }: Sides, metric: string, label: string): LineChart {
  const x: Reader = ({ point }) => point.concurrency;
  const at =
    (statistic: string): Reader =>
    ({ metrics }) =>
      metrics[`${metric}.${statistic}`];
  const centre = current.some((result) => at("p50")(result) !== undefined) ? "p50" : "mean";
  return {
    label,
    x: { title: "concurrency", isLogarithmic: true },
    y: { title: `${label}, ms` },
    lines: [
      ...line(centre, "current", current, x, at(centre)),
      ...line("p99", "tail", current, x, at("p99")),
      ...line(`Baseline ${centre}`, "baseline", baseline, x, at(centre)),
    ],
  };
}

/** A metric against the number that varies most among its points: a chart for each value of the rest of the point. */
function sweeps({ current, baseline }: Sides, metric: string): LineChart[] {
  const measured = current.filter(({ metrics }) => metric in metrics);
  const spread = (key: string): number => new Set(measured.map(({ point }) => point[key]).filter(Number.isFinite)).size;
  const [key] = Object.keys(measured[0]?.point ?? {}).sort((a, b) => spread(b) - spread(a));
  if (key === undefined || spread(key) < 2) return [];
  const rest = ({ point }: Result): string => describePoint({ ...point, [key]: null });
  const settings = [...new Set(measured.map(rest))];
  const [x, y]: [Reader, Reader] = [({ point }) => point[key], ({ metrics }) => metrics[metric]];
  return settings.map((setting) => {
    const own = (results: Result[]): Result[] => results.filter((result) => rest(result) === setting);
    return {
      label: settings.length > 1 ? `${metric} at ${setting}` : metric,
      x: { title: key, isLogarithmic: measured.every((result) => Number(x(result)) > 0) },
      y: { title: [metric, metricInfo(metric)?.unit].filter(Boolean).join(", ") },
      lines: [
        ...line("This run", "current", own(measured), x, y),
        ...line("Baseline", "baseline", own(baseline), x, y),
      ],
    };
  });
}

function line(label: string, role: Line["role"], results: Result[], xOf: Reader, yOf: Reader): Line[] {
  const load = ({ point }: Result): number => Number(point.concurrency ?? 0);
  const points = results
    .toSorted((a, b) => load(a) - load(b) || Number(xOf(a)) - Number(xOf(b)))
    .flatMap((result) => {
      const [x, y] = [xOf(result), yOf(result)];
      if (typeof x !== "number" || typeof y !== "number") return [];
      return { x: Number.isInteger(x) ? x : short(x), y: short(y), note: describePoint(result.point) };
    });
  return points.length > 0 ? [{ label, role, points }] : [];
}

/** No chart shows more digits, and 500 tests have many points. */
export function short(value: number): number {
  return Number(value.toPrecision(5));
}
