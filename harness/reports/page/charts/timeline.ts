import type { ChartConfiguration } from "chart.js";
import { formatDuration } from "../../../support/duration.ts";
import type { Stage, Timeline } from "../../view/types.ts";
import { linkTo } from "../links.ts";
import { colour } from "../theme.ts";

const STAGES: [Stage, string][] = [
  ["queue", "Queueing"],
  ["startup", "Start-up"],
  ["benchmark", "Benchmark"],
];
const STEPS_SECONDS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400];

type Bars = { x: [number, number]; y: string }[];

export function timelineConfig({ rows, bars }: Timeline): ChartConfiguration<"bar", Bars> {
  const byStage = STAGES.map(([stage]) => bars.filter((bar) => bar.stage === stage));
  const barAt = ({ datasetIndex }: { datasetIndex: number }, index: number) => byStage[datasetIndex]?.[index];
  const end = bars.reduce((latest, { to }) => Math.max(latest, to), 0);
  const longestLabel = innerWidth < 700 ? 16 : 48;
  return {
    type: "bar",
    data: {
      labels: rows.map((_, row) => String(row)),
      datasets: STAGES.map(([stage, label], index) => ({
        label,
        data: (byStage[index] ?? []).map(({ from, to, row }) => ({ x: [from, to], y: String(row) })),
        backgroundColor: colour(stage),
        grouped: false,
        categoryPercentage: 0.8,
      })),
    },
    options: {
      indexAxis: "y",
      onClick: (_, [element]) => {
        const bar = element && barAt(element, element.index);
        if (bar) location.hash = linkTo(bar.key);
      },
      scales: {
        x: {
          min: 0,
          title: { display: true, text: "since the run began" },
          ticks: {
            stepSize: STEPS_SECONDS.find((step) => end / step <= 10),
            maxRotation: 0,
            callback: (seconds) => formatDuration(+seconds),
          },
        },
        y: {
          grid: { display: false },
          title: { display: rows[0] === "", text: "jobs in flight" },
          ticks: {
            autoSkip: false,
            callback: (_, row) => {
              const name = rows[row] ?? "";
              return name.length > longestLabel ? `…${name.slice(1 - longestLabel)}` : name;
            },
          },
        },
      },
      plugins: {
        tooltip: {
          callbacks: {
            title: ([item]) => item && barAt(item, item.dataIndex)?.key,
            label: (item) => {
              const { from = 0, to = 0 } = barAt(item, item.dataIndex) ?? {};
              return `${item.dataset.label}: ${formatDuration(to - from)}`;
            },
          },
        },
      },
    },
  };
}
