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

/** One word or value: literal text, a reference, or a run of both. */
export type Text = string | Ref | readonly (string | Ref)[];

export const OUTPUT: Ref = { ref: "output" };

export function partsOf(value: Text): readonly (string | Ref)[] {
  return typeof value === "string" || "ref" in value ? [value] : value;
}

/** A template tag: text`http://${host}:${port}`. Gives a plain string where there is no reference. */
export function text(literals: TemplateStringsArray, ...values: (Text | number)[]): Text {
  const pieces = literals.flatMap((literal, index): Text[] => {
    const value = values[index] ?? "";
    return [literal, typeof value === "number" ? String(value) : value];
  });
  return joinText(pieces, "");
}

export function joinText(values: readonly Text[], separator: string): Text {
  const parts: (string | Ref)[] = [];
  for (const part of values.flatMap((value, index) => [index > 0 ? separator : "", ...partsOf(value)])) {
    const last = parts.at(-1);
    if (typeof part === "string" && typeof last === "string") parts[parts.length - 1] = last + part;
    else if (part !== "") parts.push(part);
  }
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
  if (typeof value !== "object" || value === null) return [];
  if ("ref" in value && REF_KINDS.has(value.ref)) return [value as Ref];
  return Object.values(value).flatMap(refsIn);
}
