# shellcheck shell=bash disable=SC2154
# What ends a job early: a server's exit, a fatal line in its log, or a deadline.

WATCHED_LOGS=() WATCHED_PATTERNS=() WATCHED_OFFSETS=() PROGRESS_LOGS=()
DOUBTED_LINES=() DOUBTED_SINCE=() DOUBT_SECONDS=5
NEXT_LOG_SCAN=0 NEXT_STALL_CHECK=0 PROGRESS='' PROGRESS_AT=0 SUPERVISED_AT=0

# These three apply to the step that was started last.
counts_as_progress() { PROGRESS_LOGS+=("$STEP_LOG"); }
watch_for() { WATCHED_LOGS+=("$STEP_LOG") WATCHED_PATTERNS+=("$1") WATCHED_OFFSETS+=(0); }
watch_server() { watch_for ''; }

supervise() {
  # So long a gap means that the job was suspended, which counts towards no deadline.
  ((SECONDS - SUPERVISED_AT < 60)) || SECONDS=$SUPERVISED_AT
  SUPERVISED_AT=$SECONDS
  # Servers first: a client that fails because one died is not the cause.
  reap_steps '*service'
  if ((SECONDS >= NEXT_LOG_SCAN)); then
    scan_logs
    NEXT_LOG_SCAN=$((SECONDS + 2))
  fi
  settle_doubts
  reap_steps '*task'
  if ((WALL_LIMIT > 0 && SECONDS > WALL_LIMIT)); then
    fail time_limit "" "the time limit of ${WALL_LIMIT}s was reached"
  fi
  if [ "$STAGE" = startup ] && ((STARTUP_LIMIT > 0 && SECONDS > STARTUP_LIMIT)); then
    fail startup_timeout "" "the servers were not up within ${STARTUP_LIMIT}s"
  fi
  if ((STALL_LIMIT > 0 && SECONDS >= NEXT_STALL_CHECK)); then check_progress; fi
}

scan_logs() {
  local index log size offset line chunk=$STATE/chunk
  for index in "${!WATCHED_LOGS[@]}"; do
    log=${WATCHED_LOGS[index]} offset=${WATCHED_OFFSETS[index]}
    size=$(($(wc -c <"$log")))
    ((size > offset)) || continue
    tail -c "+$((offset + 1))" "$log" | head -c "$((size - offset))" | LC_ALL=C tr '\r' '\n' >"$chunk"
    if [ -n "${WATCHED_PATTERNS[index]}" ]; then
      # A step's own patterns mean what they say: no harmless one vetoes them.
      line=$(without_colour <"$chunk" | matching -m 1 -e "${WATCHED_PATTERNS[index]}")
    else
      line=$(without_colour <"$chunk" | matching -e "$FATAL_LINES" | matching -v -m 1 -e "$HARMLESS_LINES")
      if [ -n "${DOUBTED_LINES[index]:-}" ] || [ -n "$(grave_lines <"$chunk")" ]; then weigh_last_words "$index"; fi
    fi
    [ -z "$line" ] || fail fatal_log "${log#"$DISAGG_OUTPUT"/}" "${log##*/} shows a fatal error: $(quoted "$line")"
    # An unfinished line is read again, whole, next time.
    [ -z "$(tail -c 1 "$chunk")" ] || size=$((size - $(tail -n 1 "$chunk" | wc -c)))
    WATCHED_OFFSETS[index]=$size
  done
} 2>/dev/null

# Cut between words, since half of a secret would not be found and hidden.
quoted() {
  local start=${1:0:400}
  if [ "$start" = "$1" ]; then printf %s "$1"; else printf '%s…' "${start%[ ,\"\']*}"; fi
}

matching() { LC_ALL=C grep -aE "$@"; }
without_colour() { LC_ALL=C sed $'s/\033\\[[0-9;]*[A-Za-z]//g'; }
grave_lines() {
  matching -e "$RAISED_LINES" | without_colour | matching -e "$GRAVE_LINES" | matching -v -e "$HARMLESS_LINES" -e "$REMARKED_LINES"
}

# A server is in doubt while its last words are a grave error that nothing shows to have been caught.
weigh_last_words() { # INDEX
  local line recent=$STATE/recent
  tail -c 262144 "${WATCHED_LOGS[$1]}" | LC_ALL=C tr '\r' '\n' | LC_ALL=C tr -d '\000' | without_colour >"$recent"
  line=$(grave_lines <"$recent" | tail -n 1 | head -c 4000)
  if [ -n "$line" ] && LINE=$line AFTERMATH=$AFTERMATH_LINES RECOVERY=$RECOVERY_LINES LC_ALL=C awk '
    index($0, ENVIRON["LINE"]) == 1 { last = !caught; next }
    $0 ~ ENVIRON["RECOVERY"] { caught = 1; last = 0; next }
    $0 !~ ENVIRON["AFTERMATH"] { caught = last = 0 }
    END { exit !last }' "$recent"; then
    DOUBTED_LINES[$1]=$line DOUBTED_SINCE[$1]=${DOUBTED_SINCE[$1]:-$SECONDS}
  else
    unset "DOUBTED_LINES[$1]" "DOUBTED_SINCE[$1]"
  fi
}

settle_doubts() {
  local index log
  for index in "${!DOUBTED_SINCE[@]}"; do
    ((SECONDS - ${DOUBTED_SINCE[index]:-$SECONDS} >= DOUBT_SECONDS)) || continue
    scan_logs
    [ -n "${DOUBTED_LINES[index]:-}" ] || continue
    log=${WATCHED_LOGS[index]}
    fail fatal_log "${log#"$DISAGG_OUTPUT"/}" "${log##*/} stops at an error: $(quoted "${DOUBTED_LINES[index]}")"
  done
}

# Servers that answer a real request have survived whatever they said before it was sent.
note_doubts() {
  scan_logs
  NOTED_DOUBTS=${!DOUBTED_LINES[*]}
}
drop_noted_doubts() {
  local index
  for index in $NOTED_DOUBTS; do unset "DOUBTED_LINES[index]" "DOUBTED_SINCE[index]"; done
}

check_progress() {
  local now
  NEXT_STALL_CHECK=$((SECONDS + STALL_LIMIT / 20 + 1))
  now=$({
    ((${#PROGRESS_LOGS[@]} == 0)) || wc -c "${PROGRESS_LOGS[@]}"
    [ "$ANY_FILE_IS_PROGRESS" = no ] || ls -lR "$DISAGG_OUTPUT"
  } 2>/dev/null | cksum)
  if [ "$now" != "$PROGRESS" ]; then
    PROGRESS=$now PROGRESS_AT=$SECONDS
  elif ((SECONDS - PROGRESS_AT >= STALL_LIMIT)); then
    fail stall "" "no log has grown for ${STALL_LIMIT}s"
  fi
}
