const STATE_OF = {
  good: "COMPLETED",
  slow: "COMPLETED",
  empty: "COMPLETED",
  crash: "FAILED",
  timeout: "TIMEOUT",
  scancel: "CANCELLED",
  node: "NODE_FAIL",
  preempt: "PREEMPTED",
};

/**
 * A scheduler that misbehaves in the ways that Slurm does, and remembers what really happened.
 * A test's nth job that is not cut short by the harness meets the nth of its `fates`.
 */
export class ModelCluster {
  jobs = [];
  violations = [];
  /** Each is a [from, to] in epoch milliseconds. */
  outages = [];
  /** The chance that a submission goes wrong in some way. */
  flakiness = 0;
  polls = 0;
  #claims = new Map();
  #nextId = 1;

  constructor(clock, random, fates, window) {
    Object.assign(this, { clock, random, fates, window });
  }

  get live() {
    return this.jobs.filter((job) => job.phase !== "ended");
  }

  #isDown() {
    return this.outages.some(([from, to]) => this.clock.now() >= from && this.clock.now() < to);
  }

  submit(request) {
    if (this.#isDown()) return { outcome: "deferred", message: "connect failure" };
    if (this.#fateOf(request.testId) === "refused") return { outcome: "refused", message: "invalid partition" };
    const trouble = this.random() < this.flakiness ? Math.floor(this.random() * 5) : -1;
    if (trouble === 0) return { outcome: "deferred", message: "submit limit" };
    if (trouble === -1) return { outcome: "accepted", jobId: this.#accept(request).jobId };
    // The answer is lost. The job lands at once, soon, long after we gave up on it, or never.
    if (trouble === 1) this.#accept(request);
    if (trouble === 2) this.clock.after(8, () => this.#accept(request));
    if (trouble === 3) this.clock.after(60, () => this.#accept(request));
    return { outcome: "unknown", message: "socket timed out" };
  }

  poll(handles) {
    this.polls += 1;
    if (this.#isDown()) throw new Error("connect failure");
    const known = this.jobs.filter((job) => !job.isForgotten && handles.some(({ name }) => name === job.name));
    return new Map(
      known.map(({ name, jobId, phase, state, fate, startedAt, endedAt, isStray }) => {
        const blocked = phase === "queued" && fate === "blocked";
        const exit = isStray ? "75:0" : "0:0";
        return [
          name,
          { jobId, phase, state, blocked, exit, startedAt, endedAt, nodes: startedAt ? [`n${jobId}`] : [] },
        ];
      }),
    );
  }

  cancel(handles) {
    if (this.#isDown() || this.random() < this.flakiness) return;
    for (const { name, jobId } of handles) {
      const job = this.live.find((each) => each.jobId === jobId);
      if (job && job.name !== name) this.violations.push(`cancelled ${job.name} in place of ${name}`);
      if (job) this.clock.after(1, () => this.#end(job, "CANCELLED", true));
    }
  }

  seemsEnded({ name }) {
    return this.jobs.some((job) => job.name === name && job.state === "COMPLETED");
  }

  revoke({ name }) {
    if (!this.#claims.has(name)) this.#claims.set(name, "revoked");
    return this.#claims.get(name) === "revoked";
  }

  /** The jobs of a test that met their fate. */
  counted(testId) {
    return this.jobs.filter((job) => job.testId === testId && !job.isStray && !job.wasCutShort);
  }

  #fateOf(testId) {
    const fates = this.fates[testId];
    return fates[Math.min(this.counted(testId).length, fates.length - 1)];
  }

  #accept({ name, testId, avoidNodes }) {
    const isStray = this.#claims.get(name) === "revoked";
    const job = { name, testId, avoidNodes, isStray, fate: this.#fateOf(testId), phase: "queued", state: "PENDING" };
    job.jobId = String(this.#nextId++);
    const working = this.live.filter((each) => !each.isStray);
    if (this.jobs.some((each) => each.name === name)) this.violations.push(`${name} was submitted twice`);
    if (!isStray && working.some((each) => each.testId === testId)) this.violations.push(`${testId} has two live jobs`);
    if (!isStray && this.window > 0 && working.length >= this.window) this.violations.push("the window was exceeded");
    this.jobs.push(job);
    if (isStray) this.clock.after(2, () => this.#end(job, "FAILED"));
    else if (job.fate !== "blocked" && job.fate !== "starved")
      this.clock.after(this.random() * 10, () => this.#start(job));
    return job;
  }

  #start(job) {
    if (job.phase !== "queued") return;
    this.#claims.set(job.name, "job");
    Object.assign(job, { phase: "running", state: "RUNNING", startedAt: this.clock.now() });
    this.clock.after(1 + this.random() * 20, () => {
      if (job.fate !== "lost" || job.phase === "ended") return this.#end(job, STATE_OF[job.fate]);
      // As after a controller's crash: the job is gone, and its id goes to the next one.
      Object.assign(job, { phase: "ended", isForgotten: true });
      if (Number(job.jobId) === this.#nextId - 1) this.#nextId -= 1;
    });
  }

  #end(job, state, byHarness = false) {
    if (job.phase === "ended") return;
    Object.assign(job, { phase: "ended", state, endedAt: this.clock.now(), isCancelledByHarness: byHarness });
    job.wasCutShort = byHarness && job.fate !== "blocked" && job.fate !== "starved";
  }
}
