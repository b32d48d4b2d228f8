import { Audience } from "../run/publish/audience.ts";
import { loadStoredTest, projectAsOf, unedited } from "../run/stored-tests.ts";
import type { RunState, TestState } from "../store/run-state.ts";
import type { Project } from "../suite/project.ts";

/** That of a stored run's tests, with the secrets that the environment and their files hold now. */
export function audienceOf(
  state: RunState,
  folder: string,
  today: Project,
  tests: Iterable<TestState> = state.tests.values(),
): Audience {
  const project = projectAsOf(unedited(today), state.header);
  const audience = new Audience(project);
  audience.add([...tests].flatMap((test) => (test.config ? loadStoredTest(test, folder, project) : [])));
  return audience;
}
