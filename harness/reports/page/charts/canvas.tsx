import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  type ChartDataset,
  Filler,
  Legend,
  type LegendItem,
  LinearScale,
  LineController,
  LineElement,
  LogarithmicScale,
  PointElement,
  Tooltip,
} from "chart.js";
import type { JSX } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import { colour, ThemeContext } from "../theme.ts";

Chart.register(BarController, BarElement, LineController, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, LogarithmicScale, Filler, Legend, Tooltip);

const { defaults } = Chart;
Object.assign(defaults, { animation: false, maintainAspectRatio: false, locale: "en-US" });
Object.assign(defaults.plugins.legend, { position: "bottom", onClick: undefined });
Object.assign(defaults.plugins.legend.labels, { usePointStyle: true, pointStyleWidth: 16, generateLabels: legendOf });
defaults.plugins.tooltip.displayColors = false;

/** A stroke for a line, and a block for a bar or a band. */
function legendOf({ data }: Chart): LegendItem[] {
  return (data.datasets as ChartDataset<"line">[]).flatMap((dataset) => {
    const { label: text, borderWidth: lineWidth = 0 } = dataset;
    if (!text) return [];
    return {
      text,
      fontColor: colour("muted"),
      pointStyle: lineWidth ? "line" : "rect",
      fillStyle: dataset.backgroundColor as string,
      strokeStyle: dataset.borderColor as string,
      lineWidth: lineWidth as number,
      lineDash: (dataset.borderDash ?? []) as number[],
    };
  });
}

interface Props<Data, Type extends "line" | "bar", Points> {
  label: string;
  data: Data;
  config: (data: Data) => ChartConfiguration<Type, Points>;
  height?: number;
}

export function Canvas<Data, Type extends "line" | "bar", Points>(props: Props<Data, Type, Points>): JSX.Element {
  const { label, data, config, height = 250 } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useContext(ThemeContext);
  useEffect(() => {
    if (!canvas.current) return;
    Object.assign(defaults.font, { family: getComputedStyle(document.body).fontFamily, size: 11 });
    defaults.color = colour("muted");
    defaults.borderColor = colour("grid");
    const chart = new Chart(canvas.current, config(data));
    return () => chart.destroy();
  }, [data, theme]);
  return (
    <div class="canvas" style={{ height: `${height}px` }}>
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}
