# shellcheck shell=bash disable=SC2034,SC2154
# The job's life: its folder, its record in .disagg/, and how it ends. All of this runs on bash 3.2.

say() { printf '[disagg] %s %s\n' "$(date +%H:%M:%S)" "$*"; }

record_event() { # EVENT NAME [DETAIL]
  local now=${EPOCHREALTIME:-$(date +%s)}
  printf '%s\t%s\t%s\t%s\n' "${now/,/.}" "$1" "$2" "${3:-}" >>"$STATE/events"
}

# One job at most works in a folder, so a submission that the harness gave up on cannot run late.
claim_folder() {
  local first=$DISAGG_OUTPUT
  if ! mkdir "$first/.disagg/claim" 2>/dev/null; then
    if [ -e "$first/.disagg/claim/revoked" ]; then
      say "this submission was given up and replaced"
      exit 75
    elif [ ! -d "$first/.disagg/claim" ]; then
      say "cannot write to $first from $(uname -n): is it shared with this node, and is there room?"
      mkdir "$first/.disagg/claim" || exit 74
    elif [ "$(cat "$first/.disagg/claim/job" 2>/dev/null)" = "$DISAGG_JOB_ID" ]; then
      set_aside_earlier_start
    else
      DISAGG_OUTPUT=$first-job$DISAGG_JOB_ID
      say "$first has been used, so this run goes to $DISAGG_OUTPUT"
      mkdir -p "$DISAGG_OUTPUT/.disagg/claim" || exit 74
      cp "$first"/.disagg/*.mjs "$DISAGG_OUTPUT/.disagg/" 2>/dev/null
      exec >>"$DISAGG_OUTPUT/job.log" 2>&1
    fi
  fi
  export DISAGG_OUTPUT
  STATE=$DISAGG_OUTPUT/.disagg
  echo "$DISAGG_JOB_ID" >"$STATE/claim/job"
}

# A requeued job must not be judged on what its first start left.
set_aside_earlier_start() {
  local path aside=$DISAGG_OUTPUT/.disagg/earlier-$$
  mkdir "$aside" || exit 74
  cp "$DISAGG_OUTPUT/job.log" "$aside/" && : >"$DISAGG_OUTPUT/job.log"
  for path in "$DISAGG_OUTPUT"/* "$DISAGG_OUTPUT"/.disagg/{events,failure,listing,exit}; do
    case ${path##*/} in job.sh | job.log | config.yaml) ;; *) [ ! -e "$path" ] || mv "$path" "$aside/" ;; esac
  done
}

write_file() { # NAME CONTENT
  { mkdir -p "$(dirname "$DISAGG_OUTPUT/$1")" && printf '%s' "$2" >"$DISAGG_OUTPUT/$1"; } ||
    fail setup "" "could not write $1"
}

begin_phase() { # STAGE NAME
  STAGE=$1
  say "phase: $2"
  record_event phase "$1" "$2"
}

fail() { # KIND LOG MESSAGE
  say "failed: $3"
  printf '%s\t%s\t%s\n' "$1" "$2" "$3" >"$STATE/failure"
  exit 1
}

on_signal() { # NAME STATUS
  say "stopped by SIG$1"
  printf 'signal\t\tstopped by SIG%s\n' "$1" >"$STATE/failure"
  SIGNALLED=1
  exit "$2"
}

finish() {
  local status=$? grace=3
  trap '' TERM INT HUP
  trap - EXIT
  # Only reaching the end of main counts as success.
  [ "$status" != 0 ] || [ "$STAGE" = finished ] || status=1
  [ "$status" != 0 ] || grace=$STOP_GRACE
  [ "$status" = 0 ] || [ -n "$SIGNALLED" ] || note_silent_nodes
  stop_steps "$grace"
  say "ended with status $status"
  record_event finish job "$status"
  tidy_up
  echo "$status" >"$STATE/exit.new" && mv "$STATE/exit.new" "$STATE/exit"
  exit "$status"
}

run_job() {
  STAGE=startup SIGNALLED=
  identify_job
  # Job IDs recur, after a requeue or a controller's reset, and a node's /tmp outlives them.
  DISAGG_START_ID=$(date +%s)-$$-$RANDOM
  export DISAGG_START_ID
  claim_folder
  trap finish EXIT
  trap 'on_signal TERM 143' TERM
  trap 'on_signal INT 130' INT
  trap 'on_signal HUP 129' HUP
  record_event begin job "$DISAGG_JOB_ID"
  find_nodes
  main
  NEXT_LOG_SCAN=0
  supervise
  STAGE=finished
  exit 0
}
