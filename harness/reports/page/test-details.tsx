import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { utcTime } from "../format.ts";
import type { ReportView, TestView } from "../view/types.ts";
import { TestCharts } from "./charts/test-charts.tsx";
import { linkTo } from "./links.ts";
import { Command, Panel, Table, useFirst } from "./parts.tsx";
import { Checks, Jobs, Results } from "./test-tables.tsx";

export function TestDetails({ test, report }: { test: TestView; report: ReportView }): JSX.Element {
  const { cause, excerpt, lastGood, aiAnalysis, commands } = test;
  return (
    <div class="details">
      {cause && (
        <Panel title="Cause" aside={<span class="tag">{cause.class}</span>}>
          <p class="prose">{cause.message}</p>
          {cause.hint && <p class="muted">{cause.hint}</p>}
        </Panel>
      )}
      {excerpt && <Log {...excerpt} />}
      <TestCharts {...{ test, report }} />
      <div class="columns">
        {test.checks.length > 0 && <Checks checks={test.checks} baseline={test.baseline} />}
        <div class="stack">
          {lastGood && <Changes {...lastGood} />}
          {commands.length > 0 && (
            <Panel title={test.isRed ? "What to type next" : "Run it again"}>
              {commands.map((each) => (
                <Command key={each.label} {...each} />
              ))}
            </Panel>
          )}
        </div>
      </div>
      {aiAnalysis && (
        <Panel title="Analysis written by a model" aside={<span class="tag">{aiAnalysis.model}</span>}>
          <p class="muted">It may be wrong, and had no part in the verdict.</p>
          <p class="prose">{aiAnalysis.text}</p>
        </Panel>
      )}
      {test.results.rows.length > 0 && <Results {...test.results} simulated={test.simulated} />}
      {test.jobs.length > 0 && <Jobs jobs={test.jobs} />}
      <ul class="notes">
        {test.notes.map((note) => (
          <li key={note}>{note}</li>
        ))}
        <li>
          <a href={linkTo(test.key)}>Link to this test</a>
        </li>
      </ul>
    </div>
  );
}

function Log({ file, firstLine, lines, markedLine }: NonNullable<TestView["excerpt"]>): JSX.Element {
  const box = useRef<HTMLPreElement>(null);
  useEffect(() => {
    const log = box.current;
    const marked = log?.querySelector<HTMLElement>(".marked");
    log?.scrollTo(0, marked ? marked.offsetTop - log.clientHeight / 2 : log.scrollHeight);
  }, []);
  return (
    <Panel title="Log" aside={<span class="muted">{file}</span>}>
      <pre class="log" ref={box}>
        {lines.map((text, index) => (
          <span
            key={firstLine + index}
            data-line={firstLine + index}
            class={firstLine + index === markedLine ? "marked" : ""}
          >
            {`${text}\n`}
          </span>
        ))}
      </pre>
    </Panel>
  );
}

function Changes({ run, startedAt, differences, logsUrl }: NonNullable<TestView["lastGood"]>): JSX.Element {
  const [shown, more] = useFirst(differences, 6);
  const since = (
    <span class="muted">
      since run {run}, {utcTime(startedAt)}{" "}
      {logsUrl && (
        <a href={logsUrl} rel="noreferrer">
          Its logs
        </a>
      )}
    </span>
  );
  return (
    <Panel title="What changed" aside={since}>
      {differences.length === 0 ? (
        <p>
          That run was the last good one. It had the same image, versions, config and nodes, as far as they are
          recorded.
        </p>
      ) : (
        <Table class="changes" columns={["", "Last good run", "This run"]}>
          {shown.map(({ key, before, after }) => (
            <tr key={key}>
              <td>{key}</td>
              <td>{before === null ? "none" : <del>{before}</del>}</td>
              <td>{after === null ? "none" : <ins>{after}</ins>}</td>
            </tr>
          ))}
        </Table>
      )}
      {more}
    </Panel>
  );
}
