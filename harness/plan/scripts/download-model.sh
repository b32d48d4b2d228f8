# shellcheck shell=bash
# Usage: download-model.sh REPOSITORY
# Fills the shared cache once, so that the workers do not all download the model at the same time.
tool=hf
command -v hf >/dev/null || tool=huggingface-cli
# A killed job leaves locks that would block this one.
find "$HF_HOME/hub/.locks" -name '*.lock' -mmin +30 -delete 2>/dev/null
exec timeout 3600 "$tool" download "$1" --quiet
