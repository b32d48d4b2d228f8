import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";

/** The agent's modules with this layout. Later files share this worker, and get the real ones. */
async function agentWith(layout) {
  vi.resetModules();
  vi.doMock("../../harness/support/pod-layout.ts", () => layout);
  onTestFinished(() => {
    vi.doUnmock("../../harness/support/pod-layout.ts");
    vi.resetModules();
  });
  const { Link } = await import("../../harness/agents/pod/link.ts");
  const { Member } = await import("../../harness/agents/pod/member.ts");
  return { Link, Member };
}

test("a value from the user's own Secret is hidden before a step's output leaves the Pod", async () => {
  let printed = "";
  const leader = createServer((socket) => {
    new Link(socket, (message, link) => {
      if (message.type === "hello") void link.send({ type: "start", step: "s", container: "main", program: "" });
      if (message.type === "output") printed += Buffer.from(message.data, "base64");
      if (message.type === "exit") void link.send({ type: "end" });
    });
  });
  await once(leader.listen(0, "127.0.0.1"), "listening");
  const dir = mkdtempSync(join(tmpdir(), "disagg-member-"));
  const layout = { POD_RUN: dir, POD_OUTPUT: dir, LEADER_PORT: leader.address().port };
  const { Link, Member } = await agentWith(layout);
  onTestFinished(() => {
    leader.close();
    rmSync(layout.POD_RUN, { recursive: true });
  });
  writeFileSync(join(layout.POD_RUN, "s.out"), "key planted-value, other ordinary-value, planted");
  writeFileSync(join(layout.POD_RUN, "s.status"), "0\n");

  await new Member(0, new Map(), ["planted-value"]).serve({}, {});
  expect(printed).toBe("key [secret], other ordinary-value, planted");
});
