# shellcheck shell=bash
# Usage: install-dynamo.sh release VERSION
#        install-dynamo.sh wheel VERSION [FOLDER]
#        install-dynamo.sh folder FOLDER
#        install-dynamo.sh source REPOSITORY REVISION CACHE-OR-EMPTY [CARGO-PATCH]...
# pip's own variables, such as PIP_INDEX_URL and PIP_FIND_LINKS, choose where packages come from.
set -eo pipefail
export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1
[ -z "${DYNAMO_INDEX_URL:-}" ] || export PIP_INDEX_URL=$DYNAMO_INDEX_URL
[ -z "${DYNAMO_EXTRA_INDEX_URL:-}" ] || export PIP_EXTRA_INDEX_URL=$DYNAMO_EXTRA_INDEX_URL

# An environment made by uv has no pip, and the one on PATH would install into another Python than the server's.
run_pip() {
  if python3 -m pip --version >/dev/null 2>&1 || python3 -m ensurepip >/dev/null 2>&1; then
    python3 -m pip "$@"
  else
    pip --python "$(command -v python3)" "$@"
  fi
}

install_release() { run_pip install --quiet "ai-dynamo-runtime==$1" "ai-dynamo==$1"; }

install_wheel() {
  local wanted=(--quiet --no-deps "ai-dynamo-runtime==$1" "ai-dynamo==$1")
  { [ -d "${2:-}" ] && run_pip install --no-index --find-links "$2" "${wanted[@]}"; } || run_pip install "${wanted[@]}"
}

install_folder() {
  run_pip install --quiet --pre --no-deps --force-reinstall --no-index --find-links "$1" ai-dynamo-runtime ai-dynamo
}

install_source() {
  local wheels
  if [ -n "$3" ] && mkdir -p "$3/$(uname -m)" 2>/dev/null; then wheels=$3/$(uname -m); else wheels=$(mktemp -d); fi
  # One node builds for all, and for later jobs.
  (
    flock 8
    [ -e "$wheels/complete" ] || build_wheels "$wheels" "$1" "$2" "${@:4}"
    touch "$wheels/complete"
  ) 8>"$wheels/lock"
  install_folder "$wheels"
  # Now whatever this revision needs and the image lacks.
  run_pip install --quiet "$wheels"/*.whl
}

build_wheels() { # DESTINATION REPOSITORY REVISION [CARGO-PATCH]...
  local tree patch
  install_build_tools
  tree=$(mktemp -d)
  git -c safe.directory='*' clone --quiet "$2" "$tree"
  cd "$tree"
  if ! git checkout --quiet "$3" 2>/dev/null; then
    git fetch --quiet origin "$3"
    git checkout --quiet FETCH_HEAD
  fi
  echo "building Dynamo at $(git rev-parse HEAD)"
  for patch in "${@:4}"; do replace_dependency "$patch"; done
  (cd lib/bindings/python && RUSTFLAGS="${RUSTFLAGS:-} -C target-cpu=native --cfg tokio_unstable" maturin build --release --out "$1")
  run_pip wheel --quiet --no-deps --wheel-dir "$1" .
  cd /
  rm -rf "$tree"
}

install_build_tools() {
  PATH=$PATH:$HOME/.cargo/bin
  if ! command -v cargo >/dev/null || ! command -v protoc >/dev/null || ! command -v git >/dev/null || ! has_libclang; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq git curl libclang-dev protobuf-compiler
  fi
  command -v cargo >/dev/null || curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y -q --profile minimal
  maturin --version >/dev/null 2>&1 || run_pip install --quiet --force-reinstall maturin
}

has_libclang() { [[ -n ${LIBCLANG_PATH:-} || $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) == *libclang* ]]; }

replace_dependency() { # 'CRATE = ...'
  local manifest
  find . -name Cargo.toml | while read -r manifest; do
    LINE=$1 awk -F '[ \t]*=' 'BEGIN { split(ENVIRON["LINE"], part, /[ \t]*=/) }
      { print (NF > 1 && $1 == part[1] ? ENVIRON["LINE"] : $0) }' "$manifest" >"$manifest.new"
    mv "$manifest.new" "$manifest"
  done
}

# A step's tasks on one node share a container, so the first installs and the others wait.
marker=${TMPDIR:-/tmp}/disagg-dynamo.$DISAGG_JOB_ID.${DISAGG_START_ID:-}.${SLURM_STEP_ID:-$$}.${SLURM_NODEID:-0}
mkdir -p "${marker%/*}"
exec 9>>"$marker"
flock 9
if [ ! -s "$marker" ]; then
  echo "installing Dynamo ($1 $2)"
  "install_$1" "${@:2}"
  echo installed >&9
fi
