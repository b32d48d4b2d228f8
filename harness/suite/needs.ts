import type { LoadedCase } from "../model/case.ts";

export interface Needing extends LoadedCase {
  /** The exact IDs of the tests that must end first. */
  needs?: string[];
  skip?: unknown;
}

export interface NeedsSource<Test> {
  /** The tests that an entry of `test.needs` names. */
  find(id: string, from: Test): Test[];
  /** Whether a test can be part of this run at all. One that cannot is not waited for. */
  canRun?(test: Test): boolean;
  suggest?(id: string): string;
}

/** These tests with `needs` filled in, and before each what it needs and they lack. An unknown ID or a cycle is an error. */
export function withNeeds<Test extends Needing>(tests: Test[], source: NeedsSource<Test>): Test[] {
  const selected = new Map(tests.map((test) => [test.id, test]));
  const resolved = new Map<string, Test>();
  const faults = new Map<string, string>();
  const ordered: Test[] = [];

  const needsOf = (test: Test): Test[] =>
    (test.needs ?? (test.skip ? [] : (test.case?.needs ?? []))).flatMap((written) => {
      const id = written.startsWith(":") ? `${test.id.replace(/:.*/s, "")}${written}` : written;
      const found = source.find(id, test);
      if (found.length === 0) faults.set(test.id, `${id} matches no test.${source.suggest?.(id) ?? ""}`);
      return found.filter((each) => source.canRun?.(each) ?? true).map((each) => selected.get(each.id) ?? each);
    });

  const visit = (test: Test, path: string[]): void => {
    if (resolved.has(test.id)) return;
    if (path.includes(test.id)) {
      const cycle = path.slice(path.indexOf(test.id));
      for (const id of cycle) faults.set(id, `these tests wait for each other: ${[...cycle, test.id].join(" -> ")}`);
      return;
    }
    const needed = needsOf(test);
    for (const each of needed) visit(each, [...path, test.id]);
    const fault = faults.get(test.id);
    const needs = [...new Set(needed.map(({ id }) => id))];
    const own = fault ? invalid(test, fault) : test.case?.needs.length ? { ...test, needs } : test;
    resolved.set(test.id, own);
    if (!selected.has(test.id)) ordered.push(own);
  };

  for (const test of selected.values()) {
    visit(test, []);
    ordered.push(resolved.get(test.id) as Test);
  }
  return ordered;
}

/** The test with this ID, or the variants of the file that has it. */
export function testsCalled<Test extends { id: string }>(id: string, tests: Test[]): Test[] {
  return tests.filter((test) => test.id === id || test.id.startsWith(`${id}:`));
}

/** A number for each test, counted from 0, which is the same for tests that `needs` ties together. */
export function groupsOf(tests: Needing[]): number[] {
  const leaders = new Map<string, string>();
  const leaderOf = (id: string): string => {
    let leader = id;
    while (leaders.has(leader)) leader = leaders.get(leader) as string;
    return leader;
  };
  for (const { id, needs = [] } of tests) {
    for (const other of needs) if (leaderOf(id) !== leaderOf(other)) leaders.set(leaderOf(id), leaderOf(other));
  }
  const numbers = new Map<string, number>();
  return tests.map(({ id }) => {
    const leader = leaderOf(id);
    if (!numbers.has(leader)) numbers.set(leader, numbers.size);
    return numbers.get(leader) as number;
  });
}

function invalid<Test extends Needing>(test: Test, message: string): Test {
  const problem = { file: test.file, ...test.case?.locate("test.needs"), message };
  return { ...test, case: undefined, needs: undefined, errors: [...test.errors, problem] };
}
