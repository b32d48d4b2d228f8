# shellcheck shell=bash
# Usage: scratch.sh COMMAND...
# Runs a server in a fresh node-local folder, and removes the folder when the server ends.
folder=$(mktemp -d "${TMPDIR:-/tmp}/disagg-scratch.XXXXXX" 2>/dev/null || mktemp -d /tmp/disagg-scratch.XXXXXX) || exit
trap 'cd /; rm -rf "$folder"' EXIT
# nginx's workers run as another user.
chmod 711 "$folder"
cd "$folder" || exit
command -v "$1" >/dev/null || { echo "$1: command not found; it must be on PATH, or in srtctl's configs folder" >&2 && exit 127; }
"$@" &
server=$!
# Its data is of no further use, so it gets one second: the folder must be gone before the job is.
stop() {
  trap '' TERM INT HUP
  kill -TERM "$server" 2>/dev/null
  for _ in 1 2 3 4 5 6 7 8 9 10; do kill -0 "$server" 2>/dev/null && sleep 0.1; done
  kill -KILL "$server" 2>/dev/null
  wait "$server"
  exit 143
}
trap stop TERM INT HUP
wait "$server"
