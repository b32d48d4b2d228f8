# shellcheck shell=bash
# ray-driver.sh FOLDER COMMAND...: runs a RayJob's program on its head.
set -o pipefail
cd "$1" && shift || exit

# Ray keeps a driver's output in a file of its own, so it is copied to the container's log.
sh /disagg/files/disagg-program.sh "$@" 2>&1 | { tee -a /proc/1/fd/1 || true; } || exit
# For the submitter, whose log outlives the cluster. Ray sends it whole lines, which must be short.
sh /disagg/files/disagg-print-output.sh | fold -w 16000 || true
