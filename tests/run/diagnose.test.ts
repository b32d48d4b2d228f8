import { expect, test } from "vitest";
import { diagnose } from "../../harness/run/diagnose.ts";

test.for([
  ["FAILED", { signal: "B:TERM@60" }, "time_limit"],
  ["CANCELLED", { signal: "B:TERM@60" }, "cancelled"],
  ["FAILED", {}, "cancelled"],
])("a script that a signal stopped, with the state %s and the directives %o, is %s", ([state, directives, cause]) => {
  const record = { silentNodes: [], failure: { kind: "signal", log: "", message: "stopped by SIGTERM" } };
  expect(diagnose({}, { state, exit: "143:0" }, { record }, { allocation: [{ directives }] }).class).toBe(cause);
});
