import { shellQuote } from "../support/shell.ts";

/** Under the output folder, which unlike a container's /tmp outlives a step. Removed after the last one. */
export const TOOLS_FOLDER = ".tools";

export interface PythonTool {
  /** Its virtual environment's name. */
  name: string;
  /** What pip installs: requirements or paths. */
  packages: string[];
  /** Bash that succeeds if the image already has the tool. Without it, the packages are always installed. */
  presentIf?: string;
  /** Keep the image's own packages out, for a tool whose pins would clash with them. */
  isolated?: boolean;
}

/** Bash that puts the tool on the PATH, installing it once for the job. */
export function ensurePython({ name, packages, presentIf, isolated }: PythonTool): string {
  const install = [
    `venv="$DISAGG_OUTPUT/${TOOLS_FOLDER}/${name}"`,
    'if [ ! -e "$venv/installed" ]; then',
    `  python3 -m venv ${isolated ? "" : "--system-site-packages "}"$venv"`,
    `  "$venv/bin/python3" -m pip install --disable-pip-version-check ${packages.map(shellQuote).join(" ")}`,
    '  touch "$venv/installed"',
    "fi",
    'export PATH="$venv/bin:$PATH"',
  ];
  const lines = presentIf ? [`if ! ${presentIf}; then`, ...install.map((line) => `  ${line}`), "fi"] : install;
  return lines.join("\n  ");
}

export function hasProgram(name: string): string {
  return `command -v ${name} >/dev/null`;
}

/** Finds them without importing them, which can take many seconds. */
export function hasModules(...names: string[]): string {
  const check = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))";
  return `python3 -c '${check}' ${names.join(" ")}`;
}
