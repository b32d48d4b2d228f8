import type { JSX } from "preact";
import { plural } from "../../support/plural.ts";
import { hours } from "../format.ts";
import type { ReportView } from "../view/types.ts";
import { Canvas } from "./charts/canvas.tsx";
import { timelineConfig } from "./charts/timeline.ts";
import { linkTo } from "./links.ts";
import { Panel, useFirst } from "./parts.tsx";

export function RunPanels({ report }: { report: ReportView }): JSX.Element {
  const { totals, timeline, costliest, flakyNodes } = report;
  const [waivers, moreWaivers] = useFirst(report.waivers, 6);
  const [timeLimits, moreTimeLimits] = useFirst(report.timeLimits, 6);
  const height = 90 + Math.min(timeline.rows.length * 24, timeline.rows[0] ? 720 : 400);
  return (
    <section id="run">
      <h2>Timeline and cost</h2>
      <div class="card details">
        <dl class="totals">
          {totals.map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {timeline.bars.length > 0 && (
          <Panel title="Timeline">
            <Canvas label="Timeline of the run's jobs" data={timeline} config={timelineConfig} height={height} />
          </Panel>
        )}
        <div class="thirds">
          <Panel title="Most GPU-hours">
            {costliest.length === 0 && <p class="muted">No job held a GPU.</p>}
            {costliest.map(({ key, gpuHours }) => (
              <p key={key} class="pair">
                <a href={linkTo(key)}>{key}</a> <span>{hours(gpuHours)}</span>
              </p>
            ))}
          </Panel>
          <Panel title="Waivers">
            {waivers.length === 0 && <p class="muted">No test is waived.</p>}
            {waivers.map(({ key, text, expired }) => (
              <p key={key}>
                <a href={linkTo(key)}>{key}</a> {expired && <span class="tag regressed">expired</span>}
                <small>{text}</small>
              </p>
            ))}
            {moreWaivers}
          </Panel>
          <Panel title="Flaky nodes">
            {flakyNodes.length === 0 && <p class="muted">No node was blamed more than once.</p>}
            {flakyNodes.map(([node, faults]) => (
              <p key={node} class="pair">
                <code>{node}</code> <span>{plural(faults, "fault")}</span>
              </p>
            ))}
          </Panel>
        </div>
        {timeLimits.length > 0 && (
          <Panel title="Suggested time limits">
            {timeLimits.map(({ key, text }) => (
              <p key={key}>
                <a href={linkTo(key)}>{key}</a>
                <small>{text}</small>
              </p>
            ))}
            {moreTimeLimits}
          </Panel>
        )}
      </div>
    </section>
  );
}
