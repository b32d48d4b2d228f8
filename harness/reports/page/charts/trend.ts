import type { ChartConfiguration, ChartDataset, Plugin } from "chart.js";
import { rounded, utcTime } from "../../format.ts";
import type { TrendChart, TrendRun } from "../../view/types.ts";
import { colour } from "../theme.ts";

export type Trend = TrendChart & { runs: TrendRun[] };
type Values = (number | null)[];

export function trendConfig({
  runs,
  values,
  unit,
  regressed,
  changes,
  band,
}: Trend): ChartConfiguration<"line", Values> {
  const isOneDay = runs[0]?.startedAt.slice(0, 10) === runs.at(-1)?.startedAt.slice(0, 10);
  const inks = values.map((_, index) => colour(regressed.includes(index) ? "red" : "current"));
  const level = (label: string, value: number, style: Partial<ChartDataset<"line", Values>>) => {
    return { label, data: values.map(() => value), pointRadius: 0, pointHoverRadius: 0, borderWidth: 0, ...style };
  };
  const measured: ChartDataset<"line", Values> = {
    label: "Runs",
    data: values,
    spanGaps: true,
    borderWidth: 1.5,
    borderColor: colour("current"),
    backgroundColor: colour("current"),
    pointBackgroundColor: inks,
    pointBorderColor: inks,
    pointRadius: values.map((_, index) => (index === values.length - 1 ? 4.5 : 2)),
  };
  const bands = band && [
    level("Baseline", band.level, { borderColor: colour("baseline"), borderWidth: 1.5, borderDash: [5, 4] }),
    level("Band", band.high, { fill: "+1", backgroundColor: colour("band"), borderColor: colour("band") }),
    level("", band.low, {}),
  ];
  return {
    type: "line",
    data: {
      labels: runs.map(({ startedAt }) => (isOneDay ? startedAt.slice(11, 16) : startedAt.slice(5, 10))),
      datasets: [measured, ...(bands ?? [])],
    },
    plugins: [changeMarks(changes)],
    options: {
      layout: { padding: { top: changes.length > 0 ? 16 : 0 } },
      interaction: { mode: "index", intersect: false },
      scales: {
        x: {
          offset: true,
          grid: { display: false },
          title: { display: true, text: "run (UTC)" },
          ticks: { maxTicksLimit: 6, maxRotation: 0 },
        },
        y: { title: { display: unit !== "", text: unit }, grace: "15%", ticks: { maxTicksLimit: 6 } },
      },
      plugins: {
        tooltip: {
          filter: ({ datasetIndex, raw }) => datasetIndex === 0 && raw !== null,
          callbacks: {
            title: ([item]) => item && utcTime(runs[item.dataIndex]?.startedAt ?? ""),
            label: ({ dataIndex, parsed }) => {
              const { id = "", image } = runs[dataIndex] ?? {};
              const verdict = regressed.includes(dataIndex) ? ", regressed" : "";
              return [`${rounded(parsed.y ?? 0)} ${unit}${verdict}`, id, ...(image ? [image.slice(-48)] : [])];
            },
          },
        },
      },
    },
  };
}

/** A line between the two runs where the level shifts, with the size of the shift. */
function changeMarks(changes: TrendChart["changes"]): Plugin<"line"> {
  return {
    id: "changes",
    afterDatasetsDraw({ ctx, chartArea, scales: { x: scale } }) {
      if (!scale) return;
      ctx.save();
      Object.assign(ctx, { strokeStyle: colour("amber"), fillStyle: colour("amber"), textAlign: "center" });
      ctx.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
      ctx.setLineDash([3, 3]);
      for (const { index, label } of changes) {
        const x = (scale.getPixelForValue(index - 1) + scale.getPixelForValue(index)) / 2;
        ctx.beginPath();
        ctx.moveTo(x, chartArea.top);
        ctx.lineTo(x, chartArea.bottom);
        ctx.stroke();
        ctx.fillText(label, Math.min(x, chartArea.right - 22), chartArea.top - 6);
      }
      ctx.restore();
    },
  };
}
