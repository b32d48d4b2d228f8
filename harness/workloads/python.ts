import { shellQuote } from "../support/shell.ts";

/** Under the output folder, which unlike a container's /tmp outlives a step. Removed after the last one. */
export const TOOLS_FOLDER = ".tools";

/** Ubuntu's Python cannot put pip into an environment without python3-venv, which images often lack. */
const CREATE = [
  'pip=("$venv/bin/python3" -m pip)',
  'if ! python3 -m venv "$venv" >/dev/null 2>&1; then',
  '  python3 -m venv --clear --without-pip "$venv"',
  '  pip=(pip3 --python "$venv/bin/python3")',
  "fi",
];
/** NVIDIA's images hold pip to the versions of their own packages. */
const DROP_IMAGE_PINS = '[ "$(printenv PIP_CONSTRAINT)" != /etc/pip/constraint.txt ] || unset PIP_CONSTRAINT';
/** Not --system-site-packages, which skips the image's packages where they are in an environment themselves. */
const SEE_IMAGE_PACKAGES = `python3 -c '${[
  "import glob, site, sys",
  'lines = "".join(f"import site; site.addsitedir({each!r})\\n" for each in site.getsitepackages())',
  'open(glob.glob(glob.escape(sys.argv[1]) + "/lib/*/site-packages")[0] + "/image.pth", "w").write(lines)',
].join("; ")}' "$venv"`;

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
    ...[...CREATE, isolated ? DROP_IMAGE_PINS : SEE_IMAGE_PACKAGES].map((line) => `  ${line}`),
    `  "\${pip[@]}" install --disable-pip-version-check ${packages.map(shellQuote).join(" ")}`,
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
