/** A program of ours that runs inside a job, bundled to one file. */
export type AgentName = "simulator" | "client" | "evaluator";

/**
 * A port. On a cluster it is `preferred`; where all nodes are one machine, each `name` is given a free port.
 * So a name stands for one listener in the whole job, and all who mention it get the same number.
 */
export interface PortRef {
  ref: "port";
  name: string;
  preferred: number;
  /** The index of the node that listens. */
  node: number;
  /** How many consecutive ports the listener takes; 1 if absent. */
  span?: number;
}

/** A value that only the scheduler, or the running job, knows. Nodes are indices into the allocation. */
export type Ref =
  | PortRef
  | { ref: "host"; node: number }
  | { ref: "ip"; node: number }
  | { ref: "jobId" }
  /** The attempt's folder as the step sees it: `/logs` in a container. In a mount's source, the real folder. */
  | { ref: "output" }
  /** A mounted path: `inside` for a step that runs in a container, else `outside`. */
  | { ref: "mounted"; outside: string; inside: string }
  /** A variable of the submitting environment, whose value is never written down. */
  | { ref: "secret"; name: string }
  | { ref: "agent"; name: AgentName }
  /** The Node.js that runs agents outside a container. */
  | { ref: "nodejs" };

type Part = string | Ref;

/** One word or value: literal text, a reference, or a run of both. */
export type Text = Part | readonly Part[];

export const OUTPUT: Ref = { ref: "output" };

export function partsOf(value: Text): readonly Part[] {
  return typeof value === "string" || "ref" in value ? [value] : value;
}

/** A template tag: text`http://${host}:${port}`. Gives a plain string where there is no reference. */
export function text(literals: TemplateStringsArray, ...values: (Text | number)[]): Text {
  const parts: Part[] = [];
  for (let index = 0; index < literals.length; index++) {
    const value = values[index] ?? "";
    append(parts, literals[index] ?? "");
    append(parts, typeof value === "number" ? String(value) : value);
  }
  return shortest(parts);
}

export function joinText(values: readonly Text[], separator: string): Text {
  const parts: Part[] = [];
  for (let index = 0; index < values.length; index++) {
    if (index > 0) append(parts, separator);
    append(parts, values[index] ?? "");
  }
  return shortest(parts);
}

/** In place, and with plain loops: every word of every plan comes through here. */
function append(parts: Part[], value: Text): void {
  if (typeof value === "string") {
    if (value === "") return;
    const last = parts.at(-1);
    if (typeof last === "string") parts[parts.length - 1] = last + value;
    else parts.push(value);
  } else if (Array.isArray(value)) for (const part of value) append(parts, part);
  else parts.push(value as Ref);
}

function shortest(parts: Part[]): Text {
  return parts.length > 1 ? parts : (parts[0] ?? "");
}

export function bindText(value: Text, bind: (ref: Ref) => string): string {
  return partsOf(value)
    .map((part) => (typeof part === "string" ? part : bind(part)))
    .join("");
}

const REF_KINDS: ReadonlySet<unknown> = new Set<Ref["ref"]>([
  "port",
  "host",
  "ip",
  "jobId",
  "output",
  "mounted",
  "secret",
  "agent",
  "nodejs",
]);

/** Every reference in a plan, or in any part of one. */
export function refsIn(value: unknown): Ref[] {
  const found: Ref[] = [];
  const search = (each: object): void => {
    if (REF_KINDS.has((each as Ref).ref)) found.push(each as Ref);
    else
      for (const child of Array.isArray(each) ? each : Object.values(each))
        if (child && typeof child === "object") search(child);
  };
  search([value]);
  return found;
}
