import { readdirSync } from "node:fs";
import { createProject, customConfig } from "../support/project.ts";

export const RUNS = "reports/history/tracks/main/runs";

/** A config whose jobs each take the next line of the project's file `values`: a throughput, `break` or `hang`. */
export function scriptedConfig(keys = {}) {
  const command = `value=$(head -n 1 "$VALUES"); sed -i 1d "$VALUES"
[ "$value" = hang ] && touch "$VALUES.hung" && sleep 300
[ "$value" = break ] && exit 3
echo '{"results": [{"point": {"concurrency": 8}, "metrics": {"output_throughput": '$value', "ttft_ms.p50": 50}}]}'  > "$DISAGG_OUTPUT/result.json"`;
  const { thresholds: _none, ...config } = customConfig();
  return { ...config, benchmark: { type: "custom", command }, environment: { MODE: "fast" }, ...keys };
}

/** A project on the local scheduler with the test `a`. `night(values)` runs it, and gives its verdict and output. */
export function scriptedProject(context, config = scriptedConfig(), files = {}) {
  const env = { DISAGG_SCHEDULER: "local" };
  const project = createProject({ "configs/a.yaml": config, ...files }, { env, context });
  env.VALUES = project.path("values");
  const feed = (values) => project.write("values", values.map((value) => `${value}\n`).join(""));
  const night = async (values, args = [], extra = {}) => {
    feed(values);
    const { exitCode, all } = await project.vitest(args, extra);
    return { ...project.verdicts().a, exitCode, output: all, run: project.results().run };
  };
  const json = async (args, extra = {}) => {
    const { stdout, stderr, exitCode } = await project.disagg([...args, "--json"], extra);
    if (!stdout) throw new Error(stderr);
    return Object.assign(JSON.parse(stdout), { exitCode });
  };
  return { ...project, feed, night, json, records: () => readdirSync(project.path(RUNS)) };
}

/** Copies the history's only record to each of the nights before it, with its figures times each factor in turn. */
export function backfill(project, factors = wobble(12)) {
  const [name] = readdirSync(project.path(RUNS));
  const record = JSON.parse(project.read(`${RUNS}/${name}`));
  for (const [index, factor] of factors.entries()) {
    const startedAt = new Date(Date.parse(record.run.startedAt) - (factors.length - index) * 86_400_000).toISOString();
    const id = `${startedAt.slice(0, 10).replaceAll("-", "")}-000000-000000`;
    const tests = record.tests.map((test) => ({
      ...test,
      figures: test.figures.map((figure) => ({ ...figure, samples: [figure.samples[0] * factor] })),
    }));
    project.write(
      `${RUNS}/${name.replace(record.run.id, id)}`,
      JSON.stringify({ ...record, run: { ...record.run, id, startedAt }, tests }),
    );
  }
}

export function wobble(length, level = 1) {
  return Array.from({ length }, (_, index) => level * [0.99, 1.01, 1.005, 0.995][index % 4]);
}

/** The same project after thirteen nights at about 1000 tokens a second. */
export async function projectWithPast(context, config, files) {
  const project = scriptedProject(context, config, files);
  const first = await project.night([1000], ["--label", "commit=aaa"]);
  backfill(project);
  return { ...project, first };
}

export function throughputs(verdict) {
  return verdict.attempts.map(({ results }) => results[0]?.metrics.output_throughput);
}
