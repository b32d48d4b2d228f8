# shellcheck shell=sh
# program.sh COMMAND...: runs a Pod's own command, then hands the first Pod's output folder to the carrier.
(umask 0 && mkfifo /disagg/run/results-0 2>/dev/null)
# Held open, so that the carrier ends with this container however it ends.
exec 9>/disagg/run/results-0

"$@" 9>&- &
child=$!
trap 'kill -TERM "$child"' TERM INT
# A signal interrupts the wait.
while wait "$child"; status=$?; kill -0 "$child" 2>/dev/null; do :; done

if [ "$DISAGG_NODE" = 0 ]; then
  copy=/disagg/results/disagg/$DISAGG_JOB_ID
  [ ! -d /disagg/results ] || { mkdir -p "$copy" && cp -R "$DISAGG_OUTPUT/." "$copy"; }
  sh /disagg/files/disagg-print-output.sh >&9
fi
exit "$status"
