import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { LEADER_PORT, POD_RUN, type PodSetup } from "../../support/pod-layout.ts";
import { Redactor } from "../../support/redact.ts";
import { listOutput, readFrom, receiveFile, sendFile } from "./files.ts";
import { Link, type Message } from "./link.ts";
import type { Pipe } from "./pipes.ts";

const TICK_MS = 100;
const TICKS_BETWEEN_SYNCS = 10;
/** Larger files wait until a step ends, so that a growing one is not sent over and over. */
const SMALL_FILE_BYTES = 256 * 1024;
const KILLED = 137;

/** Runs the leader's steps in this Pod's containers, and sends it what they print and write. */
export class Member {
  readonly #node: number;
  readonly #containers: Map<string, Pipe>;
  readonly #running = new Map<string, { container: string; offset: number; redactor: Redactor }>();
  /** The version of each file that the leader has. */
  readonly #shared = new Map<string, string>();
  readonly #secrets: string[];
  #isEnding = false;

  constructor(node: number, containers: Map<string, Pipe>, secrets: string[]) {
    this.#node = node;
    this.#containers = containers;
    this.#secrets = secrets;
  }

  /** Until the leader says that the job is over, or is gone. */
  async serve(setup: PodSetup, env: NodeJS.ProcessEnv): Promise<void> {
    const socket = await dial(this.#node === 0 ? "127.0.0.1" : (env.DISAGG_HOST_0 ?? ""));
    const link = new Link(socket, (message) => this.#obey(message));
    const named = networkInterfaces()[setup.networkInterface ?? ""]?.find(({ family }) => family === "IPv4");
    const address = named?.address ?? env.DISAGG_POD_IP ?? "";
    const identity = { node: this.#node, nodeName: env.DISAGG_NODE_NAME ?? "", address };
    await link.send({ type: "hello", token: env.DISAGG_TOKEN ?? "", ...identity });

    for (let tick = 0; !this.#isEnding && !socket.destroyed; tick++) {
      await setTimeout(TICK_MS);
      await this.#report(link);
      if (tick % TICKS_BETWEEN_SYNCS > 0) continue;
      for (const pipe of this.#containers.values()) pipe.write("\n");
      await this.#sync(link, SMALL_FILE_BYTES);
    }
    await this.#sync(link);
    socket.end();
    await link.closed;
  }

  #obey(message: Message): void {
    if (message.type === "end") this.#isEnding = true;
    else if (message.type === "file") {
      receiveFile(message, 0);
      const received = message.isLast && listOutput().find(({ path }) => path === message.path);
      if (received) this.#shared.set(received.path, received.version);
    } else if (message.type === "start") {
      const { step, container, program } = message;
      writeFileSync(join(POD_RUN, `${step}.sh`), program);
      this.#running.set(step, { container, offset: 0, redactor: new Redactor(this.#secrets) });
      this.#containers.get(container)?.write(`start ${step}\n`);
    } else if (message.type === "signal") {
      for (const [step, { container }] of this.#running) {
        if ((message.step ?? step) === step) this.#containers.get(container)?.write(`${message.signal} ${step}\n`);
      }
    }
  }

  async #report(link: Link): Promise<void> {
    for (const [step, running] of this.#running) {
      // Read first: by then the step has written all that it will.
      const status = readFrom(join(POD_RUN, `${step}.status`), 0).toString();
      const isLost = this.#containers.get(running.container)?.isBroken;
      for (;;) {
        const output = readFrom(join(POD_RUN, `${step}.out`), running.offset);
        if (output.length === 0) break;
        running.offset += output.length;
        await link.send({ type: "output", step, data: running.redactor.push(output).toString("base64") });
        if (output.length < SMALL_FILE_BYTES) break;
      }
      const hasEnded = status.endsWith("\n");
      if (!hasEnded && !isLost) continue;
      this.#running.delete(step);
      const note = hasEnded ? "" : `\n[disagg] the container ${running.container} of Pod ${this.#node} is gone\n`;
      const rest = Buffer.concat([running.redactor.end(), Buffer.from(note)]);
      await link.send({ type: "output", step, data: rest.toString("base64") });
      await this.#sync(link);
      await link.send({ type: "exit", step, status: hasEnded ? Number(status) : KILLED });
    }
  }

  async #sync(link: Link, largest = Number.POSITIVE_INFINITY): Promise<void> {
    // The first Pod's folder is the leader's own.
    for (const { path, size, version } of this.#node === 0 ? [] : listOutput()) {
      if (size > largest || this.#shared.get(path) === version) continue;
      this.#shared.set(path, version);
      await sendFile(link, path);
    }
  }
}

/** The first Pod may start long after this one, and its name appears in DNS later still. */
async function dial(host: string): Promise<Socket> {
  for (let tries = 0; ; tries++) {
    const socket = connect(LEADER_PORT, host);
    try {
      await once(socket, "connect");
      return socket;
    } catch (error) {
      if (tries % 60 === 0) console.log(`waiting for the first Pod: ${(error as Error).message}`);
      await setTimeout(Math.min(2000, 100 * (tries + 1)));
    }
  }
}
