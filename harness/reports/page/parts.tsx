import { type ComponentChildren, h, type JSX } from "preact";
import { useRef, useState } from "preact/hooks";

export function Panel(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }): JSX.Element {
  return (
    <section class="panel">
      <div class="panel-head">
        <h3>{props.title}</h3>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}

/** It scrolls sideways by itself, so that the page never does. */
export function Table(props: { class?: string; columns: string[]; children: ComponentChildren }): JSX.Element {
  return (
    <div class="scroll">
      <table class={props.class}>
        <thead>
          <tr>
            {props.columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </div>
  );
}

/** The first few of some items, and a button for the rest. */
export function useFirst<T>(items: T[], count: number): [T[], JSX.Element | false] {
  const [isAll, setAll] = useState(false);
  const isCut = !isAll && items.length > count;
  const more = isCut && (
    <button type="button" class="more" onClick={() => setAll(true)}>
      Show all {items.length}
    </button>
  );
  return [isCut ? items.slice(0, count) : items, more];
}

export function Command({ label, command }: { label?: string; command: string }): JSX.Element {
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState("Copy");
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(command);
      setOutcome("Copied");
    } catch {
      // A page served over plain HTTP has no clipboard.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setOutcome(document.execCommand("copy") ? "Copied" : "Selected");
    }
    setTimeout(() => setOutcome("Copy"), 2000);
  };
  return (
    <div class="command">
      {label && <span>{label}</span>}
      <code ref={code}>
        {/* A line that broke at a hyphen would read as another command. */}
        {command.split(" ").flatMap((word, index) => [index > 0 && " ", h("span", null, word)])}
      </code>
      <button type="button" onClick={copy}>
        {outcome}
      </button>
    </div>
  );
}
