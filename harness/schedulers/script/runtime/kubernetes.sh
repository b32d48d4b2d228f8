# shellcheck shell=bash disable=SC2154
# Steps in the containers of a job's Pods. The supervisor that started this script passes them on.

identify_job() { : "${DISAGG_JOB_ID:?this script runs in the first Pod of its Job}"; }

find_nodes() {
  local index=0 address
  for address in $DISAGG_ADDRESSES; do
    export "DISAGG_IP_$index=$address" "DISAGG_HOST_$index=$DISAGG_JOB_ID-$index.$DISAGG_JOB_ID"
    index=$((index + 1))
  done
  say "job $DISAGG_JOB_ID on $DISAGG_NODE_NAMES"
  record_event nodes job "$DISAGG_NODE_NAMES"
}

# Prints the answer, until the supervisor hangs up.
ask_supervisor() { # JSON-FIELDS
  exec 3<>"/dev/tcp/127.0.0.1/$LEADER_PORT" || return
  printf '{"token":"%s",%s}\n' "$DISAGG_TOKEN" "$1" >&3
  cat <&3
}

in_pods() { # CONTAINER NODE,NODE...
  local status=255
  { declare -p "${!DISAGG_IP_@}" "${!DISAGG_HOST_@}" && step_program; } >"$POD_RUN/$STEP.program"
  ask_supervisor "\"type\":\"run\",\"step\":\"$STEP\",\"container\":\"$1\",\"nodes\":[$2]"
  read -r status <"$POD_RUN/$STEP.result"
  return "$status"
}

here() { exec "$BASH" -c "$(step_program)"; }
runs_here() { SCRIPT_STEPS="${SCRIPT_STEPS:-} $!"; }

ask_steps_to_stop() { # LEADER...
  local leader
  for leader in "$@"; do [[ "${SCRIPT_STEPS:-} " != *" $leader "* ]] || signal_groups TERM "$leader"; done
  (ask_supervisor '"type":"stop"')
}

force_steps_to_stop() { signal_groups KILL "$@"; }

note_silent_nodes() { [ ! -s "$POD_RUN/silent" ] || record_event silent job "$(paste -sd ' ' "$POD_RUN/silent")"; }

tidy_up() { :; }
