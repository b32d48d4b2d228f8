import { readFileSync } from "node:fs";

export function ownScript(name: string): string {
  return readFileSync(new URL(`./scripts/${name}.sh`, import.meta.url), "utf8");
}
