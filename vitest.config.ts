import { disagg } from "disagg-harness";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [disagg()],
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      // Many of these mostly wait for processes, so more run at once than there are cores.
      {
        extends: true,
        test: {
          name: "unit",
          maxWorkers: 4,
          // A worker loads the harness once for all its files, so a test must undo its mocks.
          isolate: false,
          include: ["tests/**/*.test.ts"],
          exclude: ["tests/cluster/**"],
        },
      },
      // These share one Slurm and two cores, so they run after the others, a file at a time.
      {
        extends: true,
        test: {
          name: "cluster",
          include: ["tests/cluster/*.test.ts"],
          fileParallelism: false,
          // Real daemons on two cores can miss a time-out of their own. The reporter marks a test that was retried.
          retry: 1,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
