import { existsSync, realpathSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { Reporter, TestModule } from "vitest/node";
import type { Cause, Status } from "../model/verdict.ts";
import type { ConfigFile } from "../suite/discover.ts";
import type { Session } from "./session.ts";

/** Gives each file of hand-written tests a verdict. A run's reports would otherwise be green while an assertion is red. */
export function handWrittenVerdicts(files: ConfigFile[], session: Session): Reporter {
  const running = new Set<string>();
  const enter = (module: TestModule): string | undefined => {
    const file = files.find(({ path }) => existsSync(path) && realpathSync(path) === realpathSync(module.moduleId));
    if (file && !running.has(file.id) && isSelected(module)) {
      running.add(file.id);
      session.enter(file.id, file.path);
    }
    return file && running.has(file.id) ? file.id : undefined;
  };
  // `vitest list` collects files too, and must start no run.
  let isRun = false;
  return {
    onTestRunStart() {
      isRun = true;
    },
    onTestModuleCollected(module) {
      if (isRun) enter(module);
    },
    onTestModuleEnd(module) {
      const id = enter(module);
      if (id === undefined) return;
      const simulated = [...module.children.allTests()].some((test) => "disaggSimulated" in test.meta());
      session.settle({ id, simulated, ...outcomeOf(module) });
    },
  };
}

/** Whether `-t` and the like have left anything of it to run, or to report. */
function isSelected(module: TestModule): boolean {
  const tests = [...module.children.allTests()];
  return module.errors().length > 0 || tests.some((test) => test.result().state !== "skipped");
}

function outcomeOf(module: TestModule): { status: Status; cause?: Cause } {
  const tests = [...module.children.allTests()];
  const failures = [
    ...[module, ...module.children.allSuites()].flatMap((suite) => suite.errors().map((error) => ({ error }))),
    ...tests.flatMap((test) => {
      const result = test.result();
      return result.state === "failed" ? result.errors.slice(-1).map((error) => ({ error, name: test.fullName })) : [];
    }),
  ].map((failure: { error: { name?: string; message: string }; name?: string }) => ({
    isAssertion: failure.error.name === "AssertionError",
    message: [failure.name, stripVTControlCharacters(failure.error.message).split("\n")[0]].filter(Boolean).join(": "),
  }));
  const message = failures.map((failure) => failure.message).join("\n");
  if (failures.some((failure) => failure.isAssertion)) {
    return { status: "regressed", cause: { class: "assertion", message } };
  }
  if (failures.length > 0) return { status: "failed", cause: { class: "test_error", message } };
  if (tests.some((test) => test.result().state === "passed")) return { status: "passed" };
  const notes = tests.flatMap((test) => (test.result() as { note?: string }).note ?? []);
  return { status: "waived", cause: { class: "waived", message: notes[0] ?? "its tests were skipped" } };
}
