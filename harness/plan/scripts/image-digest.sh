# shellcheck shell=bash
# Usage: image-digest.sh IMAGE
# Records the digest that a registry image's name stands for now, where Enroot can tell.
command -v enroot >/dev/null || exit 0
digest=$(timeout -k 2 20 enroot digest "docker://${1#docker://}" | grep -oE 'sha256:[0-9a-f]{64}') || exit 0
mkdir -p "$DISAGG_OUTPUT/identity" && echo "image.digest=$digest" >"$DISAGG_OUTPUT/identity/image.txt"
