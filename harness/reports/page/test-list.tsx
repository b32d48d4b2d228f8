import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Status } from "../../model/verdict.ts";
import { hours } from "../format.ts";
import type { ReportView, TestView } from "../view/types.ts";
import { useLinkedTest } from "./links.ts";
import { useFirst } from "./parts.tsx";
import { TestDetails } from "./test-details.tsx";

const FIRST_ROWS = 50;

export function TestList({ report }: { report: ReportView }): JSX.Element {
  const [query, setQuery] = useState("");
  const [status, setStatus] = useState<Status>();
  const linked = useLinkedTest();
  useEffect(() => {
    if (linked === null) return;
    setQuery("");
    setStatus(undefined);
  }, [linked]);

  const texts = useMemo(() => report.tests.map(searchTextOf), [report]);
  const words = query.toLowerCase().split(/\s+/);
  const found = report.tests.filter(
    (test, index) => (!status || test.status === status) && words.every((word) => texts[index]?.includes(word)),
  );
  const [shown, more] = useFirst(found, Math.max(FIRST_ROWS, found.findIndex(({ key }) => key === linked) + 1));
  // With several red tests, the first one's details would push the others off the screen.
  const news = report.tests.filter((test) => test.isRed || report.tests.length === 1);
  return (
    <section id="tests" aria-label="Tests">
      <div class="toolbar">
        <button type="button" aria-pressed={!status} onClick={() => setStatus(undefined)}>
          All <b>{report.tests.length}</b>
        </button>
        {report.counts.map((each) => (
          <button
            type="button"
            key={each.status}
            class={`dotted ${each.status}`}
            aria-pressed={each.status === status}
            onClick={() => setStatus(each.status === status ? undefined : each.status)}
          >
            {each.status} <b>{each.count}</b>
          </button>
        ))}
        <input
          type="search"
          aria-label="Search"
          placeholder="Search tests, causes, nodes, jobs"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </div>
      <div class="card">
        {shown.map((test) => (
          <TestRow
            key={test.key}
            {...{ test, report }}
            isLinked={test.key === linked}
            startsOpen={news.length === 1 && test === news[0] && linked === null}
          />
        ))}
        {found.length === 0 && <p class="empty">No test matches.</p>}
        {more}
      </div>
    </section>
  );
}

function searchTextOf({ key, status, simulated, headline, cause, excerpt, checks, jobs }: TestView): string {
  const evidence = excerpt?.markedLine && excerpt.lines[excerpt.markedLine - excerpt.firstLine];
  const ofJobs = jobs.flatMap(({ id, state, nodes }) => [id, state, nodes]);
  const texts = [key, status, simulated && "simulated", headline, cause?.class, cause?.message, evidence];
  return [...texts, ...checks.map(({ message }) => message), ...ofJobs].filter(Boolean).join("\n").toLowerCase();
}

interface RowProps {
  test: TestView;
  report: ReportView;
  isLinked: boolean;
  startsOpen: boolean;
}

/** Its details and charts exist only while it is open. */
function TestRow({ test, report, isLinked, startsOpen }: RowProps): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen || isLinked);
  const row = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    if (!isLinked) return;
    setOpen(true);
    row.current?.scrollIntoView();
  }, [isLinked]);
  return (
    <details
      class={`test ${test.status}`}
      ref={row}
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <span class="status">{test.status}</span>
        <span class="name">
          <b>{test.name}</b> {test.origin && <span class="tag">{test.origin}</span>}{" "}
          {test.simulated && <span class="tag rehearsed">simulated</span>}
        </span>
        <span class="headline">
          {test.headline}
          {test.since && <small>{test.since}</small>}
          {test.fabricNote && <small class="fabric">{test.fabricNote}</small>}
        </span>
        <span class="cost">{test.gpuHours > 0 && `${hours(test.gpuHours)} GPU-h`}</span>
      </summary>
      {isOpen && <TestDetails {...{ test, report }} />}
    </details>
  );
}
