import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Filler,
  Legend,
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
Object.assign(defaults.plugins.legend.labels, { boxWidth: 14, boxHeight: 2 });
defaults.plugins.tooltip.displayColors = false;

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
