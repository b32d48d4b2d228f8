import { Command } from "commander";
import { afterEach, expect, test, vi } from "vitest";
import { register as explain } from "../../harness/cli/commands/explain.ts";
import { register as schema } from "../../harness/cli/commands/schema.ts";

afterEach(() => vi.restoreAllMocks());

function run(register: typeof explain, ...words: string[]) {
  let output = "";
  const collect = (text: unknown) => {
    output += text;
    return true;
  };
  vi.spyOn(console, "log").mockImplementation(collect);
  vi.spyOn(process.stdout, "write").mockImplementation(collect);
  const command = new Command();
  register(command);
  command.parse(words, { from: "user" });
  return output;
}

test.each([
  [[], /^thresholds +Limits/m],
  [["roles.decode"], /^roles.decode.gpus +GPUs/m],
  [["decode_nodes"], /schema 2 has `roles.decode.nodes`/],
  [["thresholds[2].tolerance"], /a percentage/],
  [["roles.decode.args.tp-size"], /The engine's options/],
  [["site"], /^default_account/m],
  [["metrics"], /^output_throughput .*higher/m],
])("explain %j", (words, expected) => {
  expect(run(explain, ...words)).toMatch(expected);
});

test("explain prints once what a config and the site file share", () => {
  const lines = run(explain, "kubernetes.tolerations").split("\n");
  expect(lines[0]).toBe("kubernetes.tolerations (a config or srtslurm.yaml): a list");
  expect(lines.filter((line) => line.includes("[].key"))).toHaveLength(1);
  expect(lines).toEqual([...new Set(lines)]);
});

test("explain gives JSON, and suggests a key", () => {
  expect(JSON.parse(run(explain, "dynamo.install", "--json")).keys).toMatchObject([
    { key: "dynamo.install", default: true },
  ]);
  expect(() => run(explain, "benchmark.concurency")).toThrow(/Did you mean benchmark.concurrency\?/);
});

test("schema prints the config's or the site's", () => {
  expect(JSON.parse(run(schema, "--json")).properties).toHaveProperty("thresholds");
  expect(JSON.parse(run(schema, "--site")).properties).toHaveProperty("model_paths");
});
