import { disagg } from "disagg-harness";
import { defineConfig } from "vitest/config";

// With DISAGG=1 Vitest runs the cluster tests under configs/. Without it, the project's own tests.
export default defineConfig({ plugins: [disagg()] });
