# shellcheck shell=sh
# Prints $DISAGG_OUTPUT as one line, which the runner finds in a container's log.
packed=$(tar -czf - -C "$DISAGG_OUTPUT" . | base64 | tr -d '\n')
if [ "${#packed}" -le 8388608 ]; then
  printf '\n[disagg output] %s [end]\n' "$packed"
else
  printf '\n[disagg output] too-large [end]\n'
fi
