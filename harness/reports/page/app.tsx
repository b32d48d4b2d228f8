import type { JSX } from "preact";
import type { ReportView } from "../view/types.ts";
import { Command } from "./parts.tsx";
import { RunPanels } from "./run-panels.tsx";
import { TestList } from "./test-list.tsx";
import { ThemeContext, useTheme } from "./theme.ts";

export function App({ report }: { report: ReportView }): JSX.Element {
  const [theme, setTheme] = useTheme();
  const other = theme === "dark" ? "light" : "dark";
  return (
    <ThemeContext.Provider value={theme}>
      <header>
        <nav>
          <span class="brand">disagg-harness</span>
          <a href="#tests">Tests</a>
          <a href="#run">Timeline and cost</a>
          <button type="button" onClick={() => setTheme(other)} aria-label={`Use the ${other} theme`}>
            {other === "dark" ? "Dark" : "Light"}
          </button>
        </nav>
        <h1 class={report.isAllWell ? "passed" : "regressed"}>{report.title}</h1>
        <dl class="facts">
          {report.facts.map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt> <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {report.simulation && <p class="notice rehearsed">{report.simulation}</p>}
        {report.alerts.map(({ text, command }) => (
          <div class="notice infra" key={text}>
            {text}
            {command && <Command command={command} />}
          </div>
        ))}
      </header>
      <main>
        <TestList report={report} />
        <RunPanels report={report} />
      </main>
    </ThemeContext.Provider>
  );
}
