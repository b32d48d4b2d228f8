// Writes docs/config-reference.md from the field catalogue.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

execFileSync(process.execPath, [fileURLToPath(new URL("build.mjs", import.meta.url)), "--if-stale"], {
  stdio: "inherit",
});
const { referencePage } = await import("../dist/config/reference-page.js");
writeFileSync(new URL("../docs/config-reference.md", import.meta.url), referencePage());
