import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Link } from "../../harness/agents/pod/link.ts";
import { Member } from "../../harness/agents/pod/member.ts";
import * as layout from "../../harness/support/pod-layout.ts";

vi.mock("../../harness/support/pod-layout.ts", async () => {
  const [{ mkdtempSync }, { tmpdir }] = await Promise.all([import("node:fs"), import("node:os")]);
  const dir = mkdtempSync(`${tmpdir()}/disagg-member-`);
  return { POD_RUN: dir, POD_OUTPUT: dir, LEADER_PORT: 0 };
});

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
  vi.spyOn(layout, "LEADER_PORT", "get").mockReturnValue(leader.address().port);
  onTestFinished(() => {
    leader.close();
    rmSync(layout.POD_RUN, { recursive: true });
  });
  writeFileSync(join(layout.POD_RUN, "s.out"), "key planted-value, other ordinary-value, planted");
  writeFileSync(join(layout.POD_RUN, "s.status"), "0\n");

  await new Member(0, new Map()).serve(
    { hiddenVariables: ["MINE"] },
    { MINE: "planted-value", OTHER: "ordinary-value" },
  );
  expect(printed).toBe("key [secret], other ordinary-value, planted");
});
