# shellcheck shell=bash disable=SC2016
# Usage: stage-model.sh SOURCE DESTINATION
# Copies a model to this node's disk. Files that an earlier job left there are kept if size and time agree.
set -eo pipefail
listing() { (cd "$1" && find -L . -type f -printf '%P\t%s\t%Ts\n' | LC_ALL=C sort); }

mkdir -p "$2"
destination=$(cd "$2" && pwd)
wanted=$(listing "$1")
LC_ALL=C comm -23 <(echo "$wanted") <(listing "$destination") | cut -f 1 | tr '\n' '\0' |
  (cd "$1" && xargs -0 -r -n 1 -P "${STAGE_PARALLEL:-16}" \
    sh -c 'mkdir -p "$0/$(dirname "$1")" && cp -fL --preserve=timestamps "./$1" "$0/$1"' "$destination")

if [ "$wanted" != "$(listing "$destination")" ]; then
  echo "$destination on $(uname -n) differs from the model even after the copy: remove it, or change model.stage_dir" >&2
  exit 1
fi
echo "staged $destination on $(uname -n)"
