# shellcheck shell=bash disable=SC2154
# What ends a job early: a server's exit, a fatal line in its log, or a deadline.

WATCHED_LOGS=() WATCHED_PATTERNS=() WATCHED_OFFSETS=() PROGRESS_LOGS=()
NEXT_LOG_SCAN=0 NEXT_STALL_CHECK=0 PROGRESS='' PROGRESS_AT=0

# These two apply to the step that was started last.
counts_as_progress() { PROGRESS_LOGS+=("$STEP_LOG"); }
watch_for() { WATCHED_LOGS+=("$STEP_LOG") WATCHED_PATTERNS+=("$1") WATCHED_OFFSETS+=(0); }

supervise() {
  # Servers first: a client that fails because one died is not the cause.
  reap_steps '*service'
  if ((SECONDS >= NEXT_LOG_SCAN)); then
    scan_logs
    NEXT_LOG_SCAN=$((SECONDS + 2))
  fi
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
    line=$(LC_ALL=C sed $'s/\033\\[[0-9;]*[A-Za-z]//g' "$chunk" | LC_ALL=C grep -aE -e "${WATCHED_PATTERNS[index]}" |
      LC_ALL=C grep -avE -m 1 -e "$HARMLESS_LINES")
    [ -z "$line" ] || fail fatal_log "${log#"$DISAGG_OUTPUT"/}" "${log##*/} shows a fatal error: ${line:0:400}"
    # An unfinished line is read again, whole, next time.
    [ -z "$(tail -c 1 "$chunk")" ] || size=$((size - $(tail -n 1 "$chunk" | wc -c)))
    WATCHED_OFFSETS[index]=$size
  done
} 2>/dev/null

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
