# shellcheck shell=bash disable=SC2154
# Steps as processes on this machine, which plays every node.

identify_job() { export DISAGG_JOB_ID=$$; }

find_nodes() { say "job $DISAGG_JOB_ID on this machine"; }

here() { DISAGG_PROCESS_OF=$DISAGG_OUTPUT exec "$BASH" -c "$(step_program)"; }

ask_steps_to_stop() { signal_groups TERM "$@"; }

force_steps_to_stop() { # LEADER...
  local leader
  signal_groups KILL "$@"
  # What a finished step left running. While its leader's number is free, the group can only be ours.
  for leader in ${ENDED_GROUPS:-}; do kill -0 "$leader" || signal_groups KILL "$leader"; done
}

note_silent_nodes() { :; }

# A daemon leaves its process group, but keeps its environment.
tidy_up() {
  local pid
  [ -d /proc/self ] || return 0
  grep -lszxF "DISAGG_PROCESS_OF=$DISAGG_OUTPUT" /proc/[0-9]*/environ | while IFS=/ read -r _ _ pid _; do
    kill -KILL "$pid" 2>/dev/null
  done
}
