# shellcheck shell=bash
# Usage: fingerprint.sh NAME MODEL [FRAMEWORK=DISTRIBUTION]...
# Records what runs on this node as key=value lines in identity/. What cannot be found out is left out.
[ "${SLURM_LOCALID:-0}" = 0 ] || exit 0
file=$DISAGG_OUTPUT/identity/$1.${SLURM_NODEID:-0}.txt model=$2
shift 2

briefly() {
  if command -v timeout >/dev/null; then timeout -k 2 20 "$@"; else "$@"; fi 2>/dev/null </dev/null
}

versions() {
  briefly python3 -c '
import platform, sys
from importlib import metadata
print("python=" + platform.python_version())
for pair in sys.argv[1:]:
    name, distribution = pair.split("=")
    try:
        print("frameworks." + name + "=" + metadata.version(distribution))
    except metadata.PackageNotFoundError:
        pass
' "$@" | grep -E '^(python|frameworks\.[^=]+)='
}

gpus() {
  briefly nvidia-smi --query-gpu=name,driver_version,clocks.max.sm,clocks.max.memory,clocks.applications.graphics,power.limit \
    --format=csv,noheader | awk -F ', ' 'NF == 6 {
      split("model driver max_sm_clock max_memory_clock application_clock power_limit", key, " ")
      for (i = 1; i <= NF; i++) if ($i !~ /^\[/ && !seen[i, $i]++) print "gpu." key[i] "=" $i
    }'
}

model_origin() {
  local path revision cache=${HF_HUB_CACHE:-${HF_HOME:-$HOME/.cache/huggingface}/hub}
  if [ -d "$model" ]; then
    # Where the hub's tools leave a download's commit.
    set -- "$model"/.cache/huggingface/download/*.metadata "$model"/{.huggingface/,}refs/main
  else
    set -- "$cache/models--${model//\//--}/refs/main"
  fi
  for path in "$@"; do
    revision=$(head -n 1 "$path" 2>/dev/null)
    [[ $revision =~ ^[0-9a-f]{40}$ ]] && echo "model.revision=$revision" && return
  done
}

mkdir -p "${file%/*}" && {
  echo "node=${SLURMD_NODENAME:-$(uname -n)}"
  echo "arch=$(uname -m)"
  [ -z "${CUDA_VERSION:-}" ] || echo "cuda=$CUDA_VERSION"
  [ $# = 0 ] || versions "$@"
  gpus
  [ -z "$model" ] || model_origin
} >"$file.new"
mv "$file.new" "$file"
exit 0
