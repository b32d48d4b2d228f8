import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { isProfiled } from "../../harness/plan/index.ts";
import { idsOf } from "../dialects/load.ts";
import { flag, matching, planned, refusals } from "./planned.ts";

const config = (benchmark, keys = {}) => stringify({ model: { container: "fabric" }, benchmark, ...keys });
const kvbench = (options, keys) =>
  config({ type: "nixl-kvbench", model: "m.yaml", model_cfg: "c.yaml", ...options }, keys);
const deepep = (options, keys) => config({ type: "deepep", ...options }, keys);
const nodes = (count) => ({ resources: { nodes: count } });

describe("nixl-kvbench", () => {
  it.each([
    ["ucx", 1, ["node01", "node01"]],
    ["Mooncake", 2, ["node01", "node02"]],
    ["POSIX", 1, ["node01"]],
  ])("places the ranks of %s on %i nodes", (backend, count, expected) => {
    const job = planned(kvbench({ backend }, nodes(count)));
    expect(job.role("benchmark").flatMap((step) => step.nodes)).toEqual(expected);
    expect(job.warnings).toEqual([]);
  });

  it("spells each flag as KVBench takes it", () => {
    const args = {
      check_consistency: true,
      enable_pt: false,
      enable_vmm: true,
      num_iter: 16,
      obj_secret_key: "hunter22",
    };
    const job = planned(kvbench({ total_buffer_size: "2kb", kvbench_args: args }));
    expect(job.line("benchmark_0")).toMatch(
      "profile --backend UCX --model m.yaml --model_config c.yaml --source memory --total_buffer_size 2048 " +
        "--check_consistency --enable_vmm true --num_iter 16 --obj_secret_key",
    );
    expect(flag(job.step("benchmark_1"), "--etcd_endpoints")).toBe("http://10.0.0.1:2379");
    expect(JSON.stringify([job.plan, job.testCase.source.resolved, job.testCase.seriesKey])).not.toContain("hunter22");
  });

  it("mounts scratch space only where the config mounts nothing", () => {
    const options = {
      backend: "GDS",
      filepath: "/nvme/kv",
      device_list: "1:F:/a.bin,2:K:/dev/x",
      total_buffer_size: "1mb",
    };
    const job = planned(kvbench(options, { extra_mount: ["/raid:/nvme"] }));
    expect(job.step("benchmark_0").mounts.map((mount) => mount.split(":")[1])).toEqual(["/logs", "/nvme", "/a.bin"]);
    expect(job.line("workspace_file_0")).toMatch("truncate -s 1048576");
  });

  it("starts etcd's own image without a shell", () => {
    const { plan } = planned(kvbench({ etcd_image_url: "etcd:3", etcd_path: "/bin/etcd", wait_etcd_for: 7 }));
    const [etcd] = plan.phases.find(({ name }) => name === "etcd").steps;
    expect(etcd).toMatchObject({ withoutShell: true, container: { image: "etcd:3" }, ready: { timeoutSeconds: 7 } });
    expect(etcd.argv[0]).toBe("/bin/etcd");
  });

  it("sweeps lists of backends and model configs", () => {
    expect(idsOf(kvbench({ backend: ["UCX", "POSIX"], model_cfg: ["x/tp1.yaml", "x/tp8.yaml"] }))).toEqual([
      "t:backend=UCX_model_cfg=tp1",
      "t:backend=UCX_model_cfg=tp8",
      "t:backend=POSIX_model_cfg=tp1",
      "t:backend=POSIX_model_cfg=tp8",
    ]);
  });

  it("refuses what KVBench would crash on, and a credential in a URL", () => {
    const git_repos = [{ url: "https://me:word@example.invalid/r.git", commit: "abc" }];
    expect(refusals(kvbench({ kvbench_args: { source: "file" }, git_repos }))).toEqual(
      matching(/git_repos\[0\].url: holds a credential/, /source: UCX moves no file/),
    );
  });
});

describe("deepep", () => {
  const SIZES = "--num-processes 8 --num-tokens 4096 --hidden 7168 --num-topk 8 --num-experts 256";
  const ALL = { allow_mnnvl: true, use_logfmt: true, num_topk_groups: 2, deterministic: true };

  it.each([
    ["test_internode", `legacy/test_internode.py ${SIZES} --num-topk-groups 2 --pressure-test-mode 0$`, 3],
    ["test_intranode", `legacy/test_intranode.py ${SIZES} --allow-mnnvl$`, 3],
    [
      "test_low_latency",
      "--num-tokens 128 --hidden 7168 --num-topk 8 --num-experts 288 --allow-mnnvl --use-logfmt$",
      2,
    ],
    ["test_ep", `elastic/test_ep.py ${SIZES} --num-sms 0 .* --deterministic --seed 0 .* --masked-ratio 0$`, 3],
  ])("gives %s only its own flags, and warns of the rest", (subtest_name, ending, unused) => {
    const job = planned(deepep({ subtest_name, ...ALL }));
    expect(job.line("benchmark")).toMatch(new RegExp(ending));
    expect(job.warnings).toEqual(Array(unused).fill(expect.stringContaining(`${subtest_name} does not take it`)));
  });

  it.each([
    [{}, 1, /needs 2 nodes/],
    [{ num_experts: 100 }, 2, /100 experts do not divide evenly among 16 ranks/],
    [{ pressure_test_mode: 2 }, 2, /never ends/],
    [{ subtest_name: "test_ep", skip_perf_test: true }, 1, /nothing would be measured/],
  ])("refuses %j on %i nodes", (options, count, message) => {
    expect(refusals(deepep(options, nodes(count)))).toEqual(matching(message));
  });

  it("keeps a profiled run out of the history", () => {
    expect(isProfiled(planned(deepep({ profiler: ["nsys", "profile"] })).testCase)).toBe(true);
    expect(isProfiled(planned(deepep({})).testCase)).toBe(false);
  });
});
