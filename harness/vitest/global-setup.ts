import type { TestProject } from "vitest/node";
import { SESSION_KEY, SOCKET_KEY } from "./protocol.ts";
import type { Session } from "./session.ts";

/** `vitest list` runs this too, so it only listens: jobs are submitted when a test asks. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const session: Session = Reflect.get(project.vitest, SESSION_KEY);
  const server = await session.listen();
  project.provide(SOCKET_KEY as never, server.path as never);
  return async () => {
    await session.finish();
    server.close();
  };
}
