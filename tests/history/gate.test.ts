import { expect, it } from "vitest";
import { projectWithPast, scriptedConfig, throughputs } from "./nights.ts";

it("clears a fluke, confirms a regression, and stays red until it is accepted", async (context) => {
  const project = await projectWithPast(context);
  expect(project.first.output).toContain("none (0 of 10 runs)");

  const fluke = await project.night([900, 1001, 999, 1000], ["--label", "commit=bbb"]);
  expect(fluke).toMatchObject({ status: "passed", exitCode: 0 });
  expect(throughputs(fluke).slice(0, 2)).toEqual([900, 1001]);
  expect(fluke.output).toContain("13 samples, 0 days old");

  project.write("configs/a.yaml", scriptedConfig({ slurm: { time_limit: "00:07:00" } }));
  const red = await project.night([850, 852], ["--label", "commit=ccc"]);
  expect(red).toMatchObject({ status: "regressed", cause: { class: "history" }, exitCode: 1 });
  expect(red.checks.filter(({ ok }) => !ok)).toMatchObject([{ metric: "output_throughput", source: "history" }]);
  expect(throughputs(red)).toEqual([850, 852]);
  expect(red.output).toContain(`Last good run: ${fluke.run.id}`);
  expect(red.output).toContain("config slurm.time_limit: (none) -> 00:07:00");
  expect(red.output).toContain("label commit: bbb -> ccc");

  const again = await project.night([851]);
  expect(again.cause.message).toContain(`red since ${red.run.id}`);
  expect(again.attempts).toHaveLength(1);

  await project.json(["baseline", "accept", "a", "--run", red.run.id, "--reason", "new kernel"]);
  const [shown] = (await project.json(["baseline"])).tests;
  expect(shown).toMatchObject({ accepted: { reason: "new kernel" } });
  expect(shown.figures.map(({ baseline }) => Math.round(baseline.level))).toEqual([851, 50]);
  const better = await project.night([1100]);
  expect(better.status).toBe("passed");
  expect(better.output).toMatch(/Improved: a: output_throughput .* above its baseline/);
});
