import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { samplesOf } from "../../harness/metrics/samples.ts";
import { parseResultFile } from "../../harness/parsers/index.ts";
import { folderWith } from "../dialects/load.ts";

const parse = (...lines) => parseResultFile(join(folderWith({ "out.log": `${lines.join("\n")}\n` }), "out.log"));
const HEADER = "Block Size (B)      Batch Size     B/W (GB/Sec)   Avg Lat. (us)  Avg Prep (us)";

describe("nixlbench", () => {
  it("reads columns by their headings, through prefixes and other programs' lines", async () => {
    const parsed = await parse(
      "0: Model Config: block.yaml",
      "0: Block Size (B)  Batch Size  B/W (GB/Sec)  Aggregate B/W (GB/Sec)  Network Util (%)  Avg Lat. (us)",
      "0: [1700000000.1] [n1:1:0]   |   0..8184 | short | tcp/eth0 |",
      "0: 4096  8  1.5e+01  60.0  75.0  2.5",
    );
    expect(parsed).toMatchObject({ format: "kvbench" });
    expect(parsed.results).toEqual([
      {
        point: { block_size: 4096, batch_size: 8 },
        metrics: { bandwidth_gb_s: 15, aggregate_bandwidth_gb_s: 60, latency_us: 2.5 },
      },
    ]);
  });

  it.each([
    [[HEADER], /has no row/],
    [[HEADER, "4096 1 2.0 3.0 4.0", "8192 1 2."], /cut short/],
    [[HEADER, "4096 1 -nan 3.0 4.0"], /lacks a number for B\/W/],
    [[HEADER, "4096 1 2.0 3.0 4.0", "Consistency check failed for iov 0:3"], /moved the wrong data/],
    [["Error: --model and --model_config are required"], /no result of a known format/],
    [["OSError: Consistency check failed: file should be of size 9"], /no result of a known format/],
  ])("refuses %j", (lines, message) => expect(parse(...lines)).rejects.toThrow(message));
});

describe("DeepEP", () => {
  it("keeps the best node's line and the worst node's, and no trial", async () => {
    const { results } = await parse(
      "[tuning] SMs 24, NVL chunk 4, RDMA chunk 4: 10 + 100 us, 99.00 GB/s (RDMA), 999.00 GB/s (NVL)",
      "[tuning] Best dispatch (FP8): SMs 24, NVL chunk 8, RDMA chunk 8: 30 + 900 us, 40.00 GB/s (RDMA), 130.00 GB/s (NVL)",
      "[tuning] Best dispatch (FP8): SMs 24, NVL chunk 8, transmit: 700.5 us, notify: 20.0 us, BW: 50.00 GB/s (RDMA), 160.00 GB/s (NVL)",
      "[tuning] Best combine: SMs 24, NVL chunk 4: 300.00 GB/s (NVL)",
    );
    expect(results).toEqual([
      {
        point: { operation: "dispatch", dtype: "fp8" },
        metrics: {
          rdma_bandwidth_gb_s: 50,
          nvl_bandwidth_gb_s: 160,
          latency_us: 700.5,
          worst_rdma_bandwidth_gb_s: 40,
          worst_nvl_bandwidth_gb_s: 130,
          worst_latency_us: 900,
        },
      },
      { point: { operation: "combine" }, metrics: { bandwidth_gb_s: 300, worst_bandwidth_gb_s: 300 } },
    ]);
  });

  it("parts ranks that share a line", async () => {
    const report = (rank, speed) =>
      `[rank ${rank}] Dispatch bandwidth: ${speed} GB/s, avg_t=${400 / speed} us | Combine bandwidth: 9.00 GB/s, avg_t=7.00 us`;
    const { results } = await parse(report(0, 40) + report(1, 10));
    expect(results[0].metrics).toEqual({
      bandwidth_gb_s: 40,
      latency_us: 10,
      worst_bandwidth_gb_s: 10,
      worst_latency_us: 40,
    });
  });

  it("takes each V2 rank's best case, and leaves an idle RDMA out of the headline metrics", async () => {
    const line = (rank, name, speed) =>
      `   @ EP:   ${rank}/2 | ${name}: 0 GB/s (SO), ${speed} GB/s (SU), 100.000 us, 5 bytes | reduce: 5000 GB/s, 9.000 us`;
    const { results } = await parse(
      " > Testing with expert_alignment=1, use_fp8_dispatch=1, num_bias=0 ...",
      line(0, "cached dispatch", 500),
      line(0, "reduced combine", 100),
      line(1, "reduced combine", 600),
      " > Testing with expert_alignment=1, use_fp8_dispatch=0, num_bias=0 ...",
      line(0, "reduced combine", 700),
    );
    expect(results).toMatchObject([
      { point: { operation: "cached_dispatch", dtype: "fp8" } },
      { point: { operation: "reduced_combine" }, metrics: { nvl_bandwidth_gb_s: 700, worst_nvl_bandwidth_gb_s: 600 } },
    ]);
    expect(samplesOf([results.slice(1)]).map(({ metric }) => metric)).toEqual([
      "latency_us",
      "nvl_bandwidth_gb_s",
      "worst_nvl_bandwidth_gb_s",
    ]);
  });

  it.each([
    [["[config] num_tokens=8, hidden=8, num_topk=2"], /printed no bandwidth/],
    [["[tuning] Best combine: SMs 2: 3.00 GB/s (NVL)", "[rank1]: AssertionError"], /failed a check: AssertionError/],
  ])("refuses %j", (lines, message) => expect(parse(...lines)).rejects.toThrow(message));
});
