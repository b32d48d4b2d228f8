import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { LEADER_PORT, POD_RUN } from "../../support/pod-layout.ts";
import { listOutput, receiveFile, sendFile } from "./files.ts";
import { Link, type Message } from "./link.ts";

const POD_LOST = 255;
const LAST_FILES_MS = 90_000;

type Joined = Message & { type: "hello" } & { link: Link };

interface RunningStep {
  /** The job script's connection, which takes the step's output. */
  caller: Link;
  waitingFor: Set<number>;
  status: number;
}

/** In the first Pod: does for the job script what srun does on Slurm. */
export class Leader {
  readonly #size: number;
  readonly #token: string;
  readonly #members = new Map<number, Joined>();
  readonly #steps = new Map<string, RunningStep>();
  #filesSent: Promise<unknown> | undefined;

  constructor(size: number, token: string) {
    this.#size = size;
    this.#token = token;
    createServer((socket) => {
      let node: number | undefined;
      new Link(socket, (message, link) => {
        if (node !== undefined) this.#hear(node, message);
        else if (!("token" in message) || message.token !== this.#token) socket.destroy();
        else if (message.type === "hello") node = this.#admit({ ...message, link });
        else if (message.type === "run") void this.#run(message, link);
        else this.#stop(link);
      });
    }).listen(LEADER_PORT);
  }

  /** Every Pod, in order, once all are here. Undefined if one has left again. */
  async gather(): Promise<Joined[] | undefined> {
    const isAnyGone = (): boolean => [...this.#members.values()].some(({ link }) => link.socket.destroyed);
    while (this.#members.size < this.#size && !isAnyGone()) await setTimeout(50);
    return isAnyGone() ? undefined : [...this.#members.values()].sort((a, b) => a.node - b.node);
  }

  /** Takes each Pod's last files, and lets it end. */
  async dismiss(): Promise<void> {
    const links = [...this.#members.values()].map(({ link }) => link);
    for (const link of links) void link.send({ type: "end" });
    await Promise.race([Promise.all(links.map(({ closed }) => closed)), setTimeout(LAST_FILES_MS)]);
  }

  #admit(member: Joined): number {
    const { node, nodeName, link } = member;
    this.#members.set(node, member);
    void link.closed.then(() => {
      appendFileSync(join(POD_RUN, "silent"), `${nodeName}\n`);
      for (const step of this.#steps.keys()) this.#lose(step, node);
    });
    return node;
  }

  #hear(node: number, message: Message): void {
    if (message.type === "file") receiveFile(message, node);
    else if (message.type === "exit") this.#finish(message.step, node, message.status);
    else if (message.type === "output") {
      this.#steps.get(message.step)?.caller.socket.write(Buffer.from(message.data, "base64"));
    }
  }

  async #run({ step, container, nodes }: Message & { type: "run" }, caller: Link): Promise<void> {
    // The script writes the plan's files before its first step.
    this.#filesSent ??= this.#sendFiles();
    await this.#filesSent;
    this.#steps.set(step, { caller, waitingFor: new Set(nodes), status: 0 });
    void caller.closed.then(() => this.#tell(nodes, { type: "signal", signal: "KILL", step }));
    const program = readFileSync(join(POD_RUN, `${step}.program`), "utf8");
    for (const [place, node] of nodes.entries()) {
      // A step on several nodes tells them apart by it, on any scheduler.
      this.#tell([node], { type: "start", step, container, program: `export SLURM_NODEID=${place}\n${program}` });
    }
    for (const node of nodes) if (this.#members.get(node)?.link.socket.destroyed) this.#lose(step, node);
  }

  #sendFiles(): Promise<unknown> {
    const files = listOutput().filter(({ size, path }) => size > 0 && path !== "job.log");
    const others = [...this.#members.values()].filter(({ node }) => node > 0);
    return Promise.all(
      others.map(async ({ link }) => {
        for (const { path } of files) await sendFile(link, path);
      }),
    );
  }

  #stop(caller: Link): void {
    this.#tell([...this.#members.keys()], { type: "signal", signal: "TERM" });
    caller.socket.end();
  }

  #tell(nodes: number[], message: Message): void {
    for (const node of nodes) void this.#members.get(node)?.link.send(message);
  }

  #lose(step: string, node: number): void {
    const running = this.#steps.get(step);
    if (!running?.waitingFor.has(node)) return;
    running.caller.socket.write(`\n[disagg] Pod ${node} is gone\n`);
    this.#finish(step, node, POD_LOST);
  }

  #finish(step: string, node: number, status: number): void {
    const running = this.#steps.get(step);
    if (!running?.waitingFor.delete(node)) return;
    running.status ||= status;
    // Otherwise the rest would wait for the dead one until the time limit.
    if (status !== 0) this.#tell([...running.waitingFor], { type: "signal", signal: "KILL", step });
    if (running.waitingFor.size > 0) return;
    this.#steps.delete(step);
    writeFileSync(join(POD_RUN, `${step}.result`), `${running.status}\n`);
    running.caller.socket.end();
  }
}
