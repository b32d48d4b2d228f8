# shellcheck shell=bash disable=SC2154
# Steps as Slurm job steps.

NODE_NAMES=() NODE_GROUPS=() SCRIPT_STEPS=''

identify_job() {
  export DISAGG_JOB_ID=${SLURM_JOB_ID:?submit this script with sbatch}
}

find_nodes() {
  local group name list index
  for ((group = 0; group < COMPONENTS; group++)); do
    list=SLURM_JOB_NODELIST
    ((COMPONENTS == 1)) || list=SLURM_JOB_NODELIST_HET_GROUP_$group
    for name in $(scontrol show hostnames "${!list}"); do
      export "DISAGG_HOST_${#NODE_NAMES[@]}=$name"
      NODE_NAMES+=("$name") NODE_GROUPS+=("$group")
    done
  done
  say "job $DISAGG_JOB_ID on ${NODE_NAMES[*]}"
  record_event nodes job "${NODE_NAMES[*]}"
  ((${#NODE_NAMES[@]} >= NODES)) || fail setup "" "Slurm granted ${#NODE_NAMES[@]} of the $NODES nodes needed"
  [ "$NEEDS_ADDRESSES" = yes ] || return 0

  for ((group = 0; group < COMPONENTS; group++)); do
    list=$(for index in "${!NODE_NAMES[@]}"; do ((NODE_GROUPS[index] != group)) || echo "${NODE_NAMES[index]}"; done | wc -l)
    start_step task survey_nodes nodes.out survey_component "$group" "$((list))"
  done
  await_tasks
  for index in "${!NODE_NAMES[@]}"; do adopt_node "$index" "${NODE_NAMES[index]}"; done
}

survey_component() { # GROUP NODE-COUNT
  local het=()
  ((COMPONENTS == 1)) || het=("--het-group=$1")
  patient_srun "${het[@]}" --overlap --export=ALL --mpi=none --nodes="$2" --ntasks="$2" --ntasks-per-node=1 \
    bash -c "$(step_program) \"\$1\"" survey "$NETWORK_INTERFACE"
}

# Prints "node NAME ADDRESS PORT...", with the ports already in use in hexadecimal.
step_survey_nodes() { # INTERFACE
  local PATH=$PATH:/usr/sbin:/sbin device address='' ports
  for device in "$1" "$(awk '$2 == "00000000" { print $1; exit }' /proc/net/route)"; do
    [ -z "$device" ] || address=$(ip -o -4 addr show dev "$device" 2>/dev/null | awk '{ sub(/\/.*/, "", $4); print $4; exit }')
    [ -z "$address" ] || break
    [ -z "$1" ] || [ "$device" != "$1" ] || echo "$SLURMD_NODENAME has no address on $1; using another interface"
  done
  [ -n "$address" ] || address=$(hostname -I 2>/dev/null | awk '{ print $1 }')
  [ -n "$address" ] || address=$(getent ahostsv4 "$SLURMD_NODENAME" | awk '{ print $1; exit }')
  ports=$(cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | awk '$4 == "0A" { sub(/.*:/, "", $2); printf " %s", $2 }')
  echo "node $SLURMD_NODENAME ${address:-none}$ports"
}

adopt_node() { # INDEX NAME
  local address ports claim
  read -r _ _ address ports < <(grep -a "^node $2 " "$DISAGG_OUTPUT/nodes.out")
  [ "${address:-none}" != none ] || fail setup nodes.out "found no address for $2: set network_interface in the site file"
  export "DISAGG_IP_$1=$address"
  # A stranger on a port that we probe would be taken for our server.
  for claim in $PROBED_PORTS; do
    [[ ${claim%:*} == "$1" && " $ports " == *" $(printf %04X "${claim#*:}") "* ]] || continue
    fail port_in_use "" "port ${claim#*:} is already in use on $2"
  done
}

# These errors mean that the step never began, so it is safe to wait for the controller and ask again.
patient_srun() {
  local status size
  local never_began='^srun: error: Unable to (confirm allocation|create step|lookup het).*(contact slurm controller|timed out|Zero Bytes|Communication)'
  while :; do
    size=$(wc -c <"$STEP_LOG")
    srun "$@" && return
    status=$?
    tail -c "+$((size + 1))" "$STEP_LOG" | head -n 5 | grep -aqE "$never_began" || return "$status"
    sleep 2
  done
}

on_nodes() { # SRUN-OPTION...
  patient_srun "$@" bash -c "$(step_program)"
}

# For an image with no shell: the step's function runs here, and calls `launch`.
on_nodes_without_shell() { # SRUN-OPTION...
  SRUN_OPTIONS=("$@")
  "step_$STEP"
}
launch() { patient_srun "${SRUN_OPTIONS[@]}" "$@"; }

here() { exec "$BASH" -c "$(step_program)"; }
runs_here() { SCRIPT_STEPS="$SCRIPT_STEPS $!"; }

# srun answers SIGTERM by killing its tasks outright, so the signal goes through Slurm.
ask_steps_to_stop() { # LEADER...
  local leader
  for leader in "$@"; do [[ "$SCRIPT_STEPS " != *" $leader "* ]] || signal_groups TERM "$leader"; done
  timeout 3 scancel --signal=TERM "$DISAGG_JOB_ID"
}

force_steps_to_stop() { signal_groups TERM "$@"; }

# Slurm takes minutes to notice a dead node, while a client fails at once and would get the blame.
note_silent_nodes() {
  local index het pids=() silent=()
  ((${#NODE_NAMES[@]} > 1)) || return 0
  for index in "${!NODE_NAMES[@]}"; do
    het=()
    ((COMPONENTS == 1)) || het=("--het-group=${NODE_GROUPS[index]}")
    timeout -s KILL 8 srun "${het[@]}" --overlap --export=ALL --mpi=none --nodes=1 --ntasks=1 --ntasks-per-node=1 \
      --nodelist="${NODE_NAMES[index]}" true </dev/null &
    pids+=($!)
  done
  for index in "${!pids[@]}"; do wait "${pids[index]}" || silent+=("${NODE_NAMES[index]}"); done
  # If none answers, it is the controller that is away.
  ((${#silent[@]} == 0 || ${#silent[@]} == ${#NODE_NAMES[@]})) || record_event silent job "${silent[*]}"
} >/dev/null 2>&1

# Tells the harness what to wait for on a file system where files appear late.
tidy_up() {
  (cd "$DISAGG_OUTPUT" && timeout 5 du -ab --exclude=.disagg . >"$STATE/listing") 2>/dev/null || rm -f "$STATE/listing"
}
