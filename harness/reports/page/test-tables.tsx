import type { JSX } from "preact";
import type { CheckView, JobView, TestView } from "../view/types.ts";
import { Panel, Table, useFirst } from "./parts.tsx";

const MARKS: Record<CheckView["state"], string> = { missed: "✕", met: "✓", shown: "–" };

export function Checks({ checks, baseline }: Pick<TestView, "checks" | "baseline">): JSX.Element {
  const missed = checks.filter(({ state }) => state === "missed").length;
  const [shown, more] = useFirst(checks, Math.min(12, Math.max(6, missed)));
  const isRehearsal = checks.some(({ state }) => state === "shown");
  const aside = isRehearsal ? "shown, not judged" : baseline && `Baseline: ${baseline}`;
  return (
    <Panel title="Checks" aside={<span class="muted">{aside}</span>}>
      <Table class="checks" columns={["Metric", "Value", "Limit", "Change", "Against"]}>
        {shown.map(({ state, subject, value, limit, change, source, remark }) => (
          <tr key={`${subject} ${source} ${limit} ${value}`} class={state}>
            <td>
              <span role="img" aria-label={state}>
                {MARKS[state]}
              </span>
              {subject}
              {remark && <small>{remark}</small>}
            </td>
            <td>{value}</td>
            <td>{limit}</td>
            <td>{change}</td>
            <td>{source}</td>
          </tr>
        ))}
      </Table>
      {more}
    </Panel>
  );
}

export function Results({ columns, rows, simulated }: TestView["results"] & { simulated: boolean }): JSX.Element {
  const [shown, more] = useFirst(rows, 10);
  return (
    <Panel title={simulated ? "Simulated results" : "Results"} aside={<span class="muted">all in results.csv</span>}>
      <Table class="figures" columns={columns}>
        {shown.map((cells) => (
          <tr key={cells.join()}>
            {columns.map((column, index) => (
              <td key={column}>{cells[index]}</td>
            ))}
          </tr>
        ))}
      </Table>
      {more}
    </Panel>
  );
}

export function Jobs({ jobs }: { jobs: JobView[] }): JSX.Element {
  return (
    <Panel title="Jobs">
      <Table class="jobs" columns={["Job", "State", "Queue", "Start-up", "Benchmark", "Nodes", "Logs"]}>
        {jobs.map(({ id, state, times: [queue, startup, benchmark], nodes, dir, link }) => (
          <tr key={dir}>
            <td>{id}</td>
            <td>{state}</td>
            <td>{queue}</td>
            <td>{startup}</td>
            <td>{benchmark}</td>
            <td class="long">{nodes}</td>
            <td class="long">
              {link && (
                <a href={link} rel="noreferrer">
                  Uploaded logs
                </a>
              )}{" "}
              <code>{dir}</code>
            </td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
