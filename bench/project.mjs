import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "./measure.mjs";

export const LAUNCHER = join(CHECKOUT, "harness/launcher/vitest.js");

/**
 * Makes a folder a user's project, with this checkout as its harness.
 * @param {string} root
 */
export function installHarness(root) {
  mkdirSync(join(root, "node_modules"), { recursive: true });
  symlinkSync(CHECKOUT, join(root, "node_modules/disagg-harness"));
  symlinkSync(join(CHECKOUT, "node_modules/vitest"), join(root, "node_modules/vitest"));
  writeFileSync(join(root, "package.json"), "{}");
  const config = 'import { disagg } from "disagg-harness";\nexport default { plugins: [disagg()] };\n';
  writeFileSync(join(root, "vitest.config.mjs"), config);
}
