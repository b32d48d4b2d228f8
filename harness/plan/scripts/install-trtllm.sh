# shellcheck shell=bash
# Usage: install-trtllm.sh PIP-ARGUMENT...
set -eo pipefail
export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# A step's tasks on one node share a container, so the first installs and the others wait.
marker=${TMPDIR:-/tmp}/disagg-trtllm.$DISAGG_JOB_ID.${DISAGG_START_ID:-}.${SLURM_STEP_ID:-$$}.${SLURM_NODEID:-0}
mkdir -p "${marker%/*}"
exec 9>>"$marker"
flock 9
if [ ! -s "$marker" ]; then
  echo "installing TensorRT-LLM ($*)"
  python3 -m pip install "$@"
  echo installed >&9
fi
