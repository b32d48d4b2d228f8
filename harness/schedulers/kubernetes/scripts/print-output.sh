# shellcheck shell=sh
# Prints $DISAGG_OUTPUT as one line, which the runner finds in a container's log. 8 MiB of base64 is never rotated away.
packed=$(tar -cf - -C "$DISAGG_OUTPUT" . | gzip | base64 | tr -d '\n' | head -c 8388609)
[ "${#packed}" -le 8388608 ] || packed=too-large
for tool in tar gzip base64 tr head; do command -v "$tool" >/dev/null || packed=lacks-$tool; done
printf '\n[disagg output] %s [end]\n' "$packed"
