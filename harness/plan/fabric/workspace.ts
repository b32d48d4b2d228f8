import { posix } from "node:path";
import type { GitRepo } from "../../model/fabric.ts";
import type { RanksJob } from "../../model/job.ts";
import type { Mount, Phase, Step } from "../../model/plan.ts";
import { bindText, OUTPUT, type Text, text } from "../../model/text.ts";
import type { Workload } from "../../model/workload.ts";
import { TOOLS_FOLDER } from "../../workloads/python.ts";
import { type Draft, inImage, jobSrunOptions, need } from "../draft.ts";
import { isUnder } from "../mounts.ts";
import { script } from "../scripts.ts";

export const BENCHMARK_LOG = "benchmark.out";
const SCRATCH: Text = text`${OUTPUT}/${TOOLS_FOLDER}/fabric`;

type Benchmark = Workload<"nixl-kvbench" | "deepep">;

/** What a fabric benchmark's ranks share: their image, and what the job makes and mounts for them. */
export class Workspace {
  readonly #draft: Draft<RanksJob>;
  readonly #benchmark: Benchmark;
  readonly #chores: Step[] = [];
  readonly #mounts: Mount[] = [];

  constructor(draft: Draft<RanksJob>, benchmark: Benchmark) {
    this.#draft = draft;
    this.#benchmark = benchmark;
    for (const [index, repo] of (benchmark.git_repos ?? []).entries()) this.#clone(repo, index);
  }

  /** Without a container, or under a mount of the config's own, the path is real and is left as it is. */
  provide(kind: "folder" | "file", path: string, key: string, bytes = 0): void {
    const targets = this.#draft.mounts.map(({ target }) => bindText(target, () => ""));
    if (!this.#hasContainer || isUnder(path, targets)) return;
    const name = `${kind}_${this.#mounts.length}`;
    const source = this.#mount(name, path, key);
    this.#chore(name, kind === "folder" ? ["mkdir", source] : ["truncate", "-s", String(bytes), source]);
  }

  /** Call it once all is provided. */
  rank(name: string, nodes: number[], argv: Text[], env: Step["env"]): Step {
    const { container } = inImage(this.#draft, this.#benchmark.container_image, "benchmark.container_image");
    return {
      name,
      role: "benchmark",
      kind: "task",
      fatal: true,
      nodes,
      ...(container && { container: { ...container, mounts: [...container.mounts, ...this.#mounts] } }),
      env: { PYTHONUNBUFFERED: "1", ...env, ...this.#draft.job.env, ...this.#benchmark.env },
      argv,
      srun: jobSrunOptions(this.#draft),
      log: BENCHMARK_LOG,
    };
  }

  /** These phases, with the making of the workspace before them and its removal after. */
  around(phases: Phase[]): Phase[] {
    if (this.#chores.length === 0) return phases;
    const remove = { ...chore("remove_workspace", ["rm", "-rf", SCRATCH]), fatal: false };
    return [
      { name: "workspace", stage: "startup", steps: [chore("workspace", ["mkdir", "-p", SCRATCH]), ...this.#chores] },
      ...phases,
      { name: "tidy", stage: "finish", steps: [remove] },
    ];
  }

  get #hasContainer(): boolean {
    return (this.#benchmark.container_image ?? this.#draft.job.image) !== undefined;
  }

  #clone({ url, commit, mount_as, init_submodules }: GitRepo, index: number): void {
    const { report } = this.#draft;
    const key = `benchmark.git_repos.${index}`;
    if (commit.startsWith("-")) report.error(`${key}.commit`, "expected a commit, a tag or a branch");
    if (/^https?:\/\/[^/]*@/.test(url)) {
      report.error(
        `${key}.url`,
        "holds a credential, which would be written into the job: use git's credential helper",
      );
    }
    if (!this.#hasContainer) report.error(key, "cannot be mounted, since the job has no container");
    if (url.startsWith("/")) need(this.#draft, { kind: "folder", path: url, key: `${key}.url` });
    const name = `repo_${index}`;
    const folder = this.#mount(name, mount_as ?? `/git/${posix.basename(url, ".git")}__${commit}`, `${key}.mount_as`);
    this.#chore(name, script(this.#draft, "clone-repo", url, commit, folder, init_submodules ? "yes" : "no"));
  }

  #mount(name: string, target: string, key: string): Text {
    if (!/^\/[^,:]+$/.test(target)) this.#draft.report.error(key, "expected an absolute path with no comma or colon");
    const source = text`${SCRATCH}/${name}`;
    this.#mounts.push({ source, target });
    return source;
  }

  #chore(name: string, argv: Text[]): void {
    this.#chores.push(chore(`workspace_${name}`, argv));
  }
}

function chore(name: string, argv: Text[]): Step {
  return { name, role: "helper", kind: "task", fatal: true, nodes: [], env: {}, argv, log: "helpers.out" };
}
