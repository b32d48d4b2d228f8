# shellcheck shell=bash disable=SC2154
# Starting, awaiting and stopping steps. A step's PID is emptied once it has been seen to end.

STEP_NAMES=() STEP_KINDS=() STEP_LOGS=() STEP_PIDS=()

start_step() { # service|task|optional_service|optional_task NAME LOG LAUNCHER...
  local index=${#STEP_NAMES[@]}
  STEP=$2 STEP_LOG=$DISAGG_OUTPUT/$3
  STEP_NAMES[index]=$2 STEP_KINDS[index]=$1 STEP_LOGS[index]=$3
  shift 3
  { mkdir -p "${STEP_LOG%/*}" && : >>"$STEP_LOG"; } || fail setup "" "could not write $STEP_LOG"
  say "starting $STEP, logging to ${STEP_LOGS[index]}"
  record_event start "$STEP" "${STEP_LOGS[index]}"
  # Job control gives the step a process group, so that its children can be stopped with it.
  set -m
  "$@" </dev/null >>"$STEP_LOG" 2>&1 &
  STEP_PIDS[index]=$!
  set +m
}

# The current step's function, as a program for another bash.
step_program() { declare -f "step_$STEP" && printf '%s\n' "${INHERITED_EXPORTS}step_$STEP"; }

reap_steps() { # KIND-PATTERN
  local index status name
  for index in "${!STEP_PIDS[@]}"; do
    # shellcheck disable=SC2053
    [[ -n ${STEP_PIDS[index]} && ${STEP_KINDS[index]} == $1 ]] || continue
    ! kill -0 "${STEP_PIDS[index]}" 2>/dev/null || continue
    wait "${STEP_PIDS[index]}"
    status=$? name=${STEP_NAMES[index]}
    ENDED_GROUPS="${ENDED_GROUPS:-} ${STEP_PIDS[index]}"
    STEP_PIDS[index]=
    record_event end "$name" "$status"
    case ${STEP_KINDS[index]}:$status in
      service:*) fail server_exit "${STEP_LOGS[index]}" "$name exited with status $status" ;;
      *task:0) ;;
      task:*) fail task "${STEP_LOGS[index]}" "$name exited with status $status" ;;
      *) say "$name exited with status $status; the job goes on without it" ;;
    esac
  done
}

any_running() { # KIND-PATTERN [NAME]
  local index
  for index in "${!STEP_PIDS[@]}"; do
    # shellcheck disable=SC2053
    [[ -n ${STEP_PIDS[index]} && ${STEP_KINDS[index]} == $1 && ${STEP_NAMES[index]} == ${2:-*} ]] && return 0
  done
  return 1
}

# Short waits end promptly, and long ones leave the node to the benchmark.
pause() { # WAITING-SINCE
  if ((SECONDS - $1 < 3)); then sleep 0.05; elif ((SECONDS - $1 < 30)); then sleep 0.1; else sleep 0.5; fi
}

await_tasks() {
  local since=$SECONDS
  while supervise && any_running '*task'; do pause "$since"; done
}

signal_groups() { # SIGNAL LEADER...
  local leader
  for leader in "${@:2}"; do [ -z "$leader" ] || kill "-$1" -- "-$leader" 2>/dev/null; done
}

stop_steps() { # GRACE-SECONDS
  local index pid live=() deadline=$((SECONDS + $1))
  for index in "${!STEP_PIDS[@]}"; do
    [ -n "${STEP_PIDS[index]}" ] || continue
    live+=("${STEP_PIDS[index]}")
    # What a process prints after this line is not why the job ended.
    printf '\n[disagg] stopping servers\n' >>"$DISAGG_OUTPUT/${STEP_LOGS[index]}"
  done
  signal_groups KILL "${PROBE_PID:-}"
  ((${#live[@]} == 0)) || ask_steps_to_stop "${live[@]}"
  for pid in "${live[@]}"; do
    while kill -0 "$pid" && ((SECONDS < deadline)); do sleep 0.05; done
  done
  force_steps_to_stop "${live[@]}"
} 2>/dev/null
