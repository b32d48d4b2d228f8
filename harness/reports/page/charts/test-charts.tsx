import type { ChartConfiguration } from "chart.js";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ReportView, TestView } from "../../view/types.ts";
import { Panel } from "../parts.tsx";
import { Canvas } from "./canvas.tsx";
import { linesConfig } from "./lines.ts";
import { trendConfig } from "./trend.ts";

export function TestCharts({ test, report }: { test: TestView; report: ReportView }): JSX.Element | null {
  const trends = useMemo(() => {
    const runs = test.trendRuns.flatMap((index) => report.trendRuns[index] ?? []);
    return test.trends.map((trend) => ({ ...trend, runs }));
  }, [test, report]);
  if (test.charts.length + trends.length === 0) return null;
  return (
    <div class="thirds">
      {trends.length > 0 && <Chooser title="Trend" charts={trends} config={trendConfig} />}
      {test.charts.map((group) => (
        <Chooser key={group.title} {...group} config={linesConfig} />
      ))}
    </div>
  );
}

interface ChooserProps<Chart, Points> {
  title: string;
  charts: Chart[];
  config: (chart: Chart) => ChartConfiguration<"line", Points>;
}

/** One chart of several, and a menu of the others. */
function Chooser<Chart extends { label: string }, Points>({ title, charts, config }: ChooserProps<Chart, Points>) {
  const [index, setIndex] = useState(0);
  const chart = charts[index] as Chart;
  const menu = (
    <select aria-label={title} onChange={(event) => setIndex(event.currentTarget.selectedIndex)}>
      {charts.map(({ label }) => (
        <option key={label}>{label}</option>
      ))}
    </select>
  );
  return (
    <Panel title={title} aside={charts.length > 1 ? menu : <span class="muted">{chart.label}</span>}>
      <Canvas label={`${title} ${chart.label}`.trim()} data={chart} config={config} />
    </Panel>
  );
}
