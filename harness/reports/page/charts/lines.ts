import type { ChartConfiguration, ChartDataset } from "chart.js";
import { rounded } from "../../format.ts";
import type { Line, LineChart } from "../../view/types.ts";
import { colour } from "../theme.ts";

export function linesConfig({ x, y, lines }: LineChart): ChartConfiguration<"line", Line["points"]> {
  const measured = [...new Set(lines.flatMap(({ points }) => points.map((point) => point.x)))].sort((a, b) => a - b);
  const title = (text: string) => ({ display: true, text });
  return {
    type: "line",
    data: { datasets: lines.map(datasetOf) },
    options: {
      interaction: { mode: "nearest", intersect: false },
      scales: {
        x: x.isLogarithmic
          ? {
              type: "logarithmic",
              title: title(x.title),
              min: (measured[0] ?? 1) / 1.2,
              max: (measured.at(-1) ?? 1) * 1.2,
              afterBuildTicks: (scale) => {
                scale.ticks = measured.map((value) => ({ value }));
              },
              ticks: { maxRotation: 0, callback: (value) => rounded(+value) },
            }
          : { type: "linear", title: title(x.title), grace: "8%", ticks: { maxTicksLimit: 7, maxRotation: 0 } },
        y: { title: title(y.title), beginAtZero: true, grace: "5%", ticks: { maxTicksLimit: 6 } },
      },
      plugins: {
        tooltip: {
          callbacks: {
            title: ([item]) => item && lines[item.datasetIndex]?.points[item.dataIndex]?.note,
            label: ({ dataset, parsed }) => [
              dataset.label ?? "",
              `${y.title}: ${rounded(parsed.y ?? 0)}`,
              `${x.title}: ${rounded(parsed.x ?? 0)}`,
            ],
          },
        },
      },
    },
  };
}

function datasetOf({ label, role, points }: Line): ChartDataset<"line", Line["points"]> {
  const ink = colour(role);
  return {
    label,
    data: points,
    borderColor: ink,
    backgroundColor: ink,
    borderWidth: role === "current" ? 2 : 1.5,
    borderDash: role === "baseline" ? [5, 4] : [],
    pointRadius: role === "current" ? 3.5 : 2.5,
  };
}
