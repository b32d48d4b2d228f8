import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, it } from "vitest";
import { describeWith, serviceEnv } from "../support/services.ts";
import { jobFiles, projectOnLab } from "./on-lab.ts";

// etcd is the real one.
const SERVICES = ["slurm", "dynamo"];
const RECORDER = `#!/bin/sh\nexec "${process.execPath}" "${fileURLToPath(new URL("fabric-recorder.cjs", import.meta.url))}" "$@"\n`;

const kvbench = (repo) => `name = "kv"
description = "KV transfer"
test_template_name = "NIXLKVBench"
git_repos = [{ url = "${repo}", commit = "v1", mount_as = "/models" }]
[cmd_args]
docker_image_url = "example/nixl:lab"
backend = "UCX"
model = "/models/small.yaml"
model_cfg = "/models/block.yaml"
filepath = "/kv-data"
check_consistency = true
`;
const SCENARIO = `name = "fabric"
[[Tests]]
id = "ep"
name = "ep"
description = "All to all"
test_template_name = "DeepEP"
num_nodes = 2
cmd_args = { docker_image_url = "example/deepep:lab", num_topk_groups = 2, use_logfmt = true }
extra_env_vars = { SEARCH = "/opt:$HOME" }
dependencies = [{ type = "start_post_comp", id = "kv" }]
[[Tests]]
id = "kv"
test_name = "kv"
num_nodes = 2
`;
const WRAPPER = {
  extends: "_cloudai/test_scenario/fabric.toml",
  resources: { gpus_per_node: 4 },
  extra_env_vars: { FABRIC_SPEED: "48" },
  thresholds: [
    { metric: "bandwidth_gb_s", at: { block_size: 4096 }, min: 40, when: { variant: "kv" } },
    { metric: "worst_rdma_bandwidth_gb_s", at: { operation: "combine" }, min: 40, when: { variant: "ep" } },
  ],
};

async function fabricProject(context) {
  const project = projectOnLab(
    SERVICES,
    {
      "bin/python": RECORDER,
      "bin/torchrun": RECORDER,
      "repo/small.yaml": "as tagged",
      "configs/_cloudai/test_scenario/fabric.toml": SCENARIO,
      "configs/fabric.yaml": WRAPPER,
    },
    context,
  );
  project.write("configs/_cloudai/test/kv.toml", kvbench(project.path("repo")));
  const git = "git -c user.name=test -c user.email=test@example.invalid";
  const history = `git init -q && git add . && ${git} commit -qm one && git tag v1 && echo later > small.yaml && ${git} commit -qam two`;
  await execa("sh", ["-c", history], { cwd: project.path("repo") });
  return {
    project,
    env: { DISAGG_RESULT_TIMEOUT: "1", PATH: project.path("bin") + delimiter + serviceEnv(SERVICES).PATH },
  };
}

const recordsOf = (verdict) => jobFiles(verdict, "*.record").map((text) => JSON.parse(text));

describeWith(SERVICES, "a CloudAI scenario, with recorders for the GPU programs", () => {
  it.concurrent("runs KVBench and then DeepEP on two nodes, and catches a slow link", {
    timeout: 240_000,
  }, async (context) => {
    const { project, env } = await fabricProject(context);
    const run = await project.vitest(["-t", "fabric:ep"], env);
    expect(run.exitCode, run.all).toBe(0);
    const { "fabric:kv": kv, "fabric:ep": ep } = project.verdicts();
    expect([kv.status, ep.status]).toEqual(["passed", "passed"]);
    expect(Number(ep.attempts[0].jobId)).toBeGreaterThan(Number(kv.attempts[0].jobId));
    expect(kv.history.figures.map(({ metric }) => metric)).toEqual(["latency_us", "bandwidth_gb_s"]);

    const ranks = recordsOf(kv);
    expect(ranks.map(({ host }) => host)).toEqual(kv.attempts[0].nodes.toSorted());
    for (const rank of ranks) {
      expect(rank.argv.join(" ")).toBe(
        "/workspace/nixl/benchmark/kvbench/main.py profile --backend UCX --model /models/small.yaml " +
          "--model_config /models/block.yaml --source memory --filepath /kv-data --check_consistency " +
          `--etcd_endpoints http://${ranks[0].env.NIXL_ETCD_ENDPOINTS}`,
      );
      expect(rank).toMatchObject({ model: "as tagged", hasData: true });
    }
    expect(jobFiles(kv, ".tools/**")).toEqual([]);

    const launchers = recordsOf(ep);
    expect(launchers.map(({ host }) => host)).toEqual(ep.attempts[0].nodes.toSorted());
    for (const { argv, env: own } of launchers) {
      expect(argv.join(" ")).toBe(
        `--nnodes=2 --nproc_per_node=1 --rdzv_id=${ep.attempts[0].jobId} --rdzv_backend=c10d ` +
          `--rdzv_endpoint=${own.MASTER_ADDR}:29500 /workspace/DeepEP/tests/legacy/test_internode.py --num-processes 8 ` +
          "--num-tokens 4096 --hidden 7168 --num-topk 8 --num-experts 256 --num-topk-groups 2 --pressure-test-mode 0",
      );
      expect(own.SEARCH).toBe(`/opt:${own.HOME}`);
    }

    const slow = await project.disagg(["rerun", "fabric:ep", "--set", "extra_env_vars.FABRIC_SPEED=20", "--json"], {
      ...env,
      DISAGG_CONFIRM: "false",
    });
    const missed = ({ id, status, checks }) => [id, status, checks.find((check) => !check.ok)?.value];
    expect(JSON.parse(slow.stdout).tests.map(missed), slow.all).toEqual([
      ["fabric:kv", "regressed", 20],
      ["fabric:ep", "regressed", 20],
    ]);
  });

  it.concurrent("is red when KVBench exits 0 with no table, or with wrong data", {
    timeout: 240_000,
  }, async (context) => {
    const { project, env } = await fabricProject(context);
    const run = await project.vitest(
      ["-t", "fabric:kv", "--set", "extra_env_vars.FABRIC_FAULT=[silent, corrupt]"],
      env,
    );
    const { tests } = project.results();
    expect(
      tests.map(({ id, status }) => [id, status]),
      run.all,
    ).toEqual([
      ["fabric:kv_FABRIC_FAULT=silent", "failed"],
      ["fabric:kv_FABRIC_FAULT=corrupt", "failed"],
    ]);
    expect(JSON.stringify(tests[1].cause)).toContain("Consistency check failed");
  });
});
