# shellcheck shell=bash
# Usage: sample-metrics.sh FOLDER INTERVAL TIMEOUT [NAME URL GPUS-OR-EMPTY]...
# Polls Prometheus endpoints until stopped. NAME.prom gets each value when it changes, with its time in milliseconds.
# NAME.power.csv gets every power reading of those GPUs, after a line that says which are expected.
export LC_ALL=C
folder=$DISAGG_OUTPUT/$1 interval=$2 timeout=$3
shift 3
mkdir -p "$folder" || exit

sample() { # NAME URL GPUS
  local base=$folder/$1 page previous='' now
  [ -z "$3" ] || printf '# gpus %s\ntime,gpu,watts\n' "$3" >"$base.power.csv"
  while :; do
    sleep "$interval" &
    now=${EPOCHREALTIME:-$(date +%s)}
    if page=$(curl -q -fgsL --noproxy '*' --max-time "$timeout" "$2"); then
      printf '%s\n# NEXT PAGE\n%s\n' "$previous" "$page" | BASE=$base awk -v now="$now" -v gpus=",$3," '
        $0 == "# NEXT PAGE" { fresh = 1 }
        /^#/ || NF == 0 { next }
        !fresh { seen[$0] = 1; next }
        !($0 in seen) { printf "%s %.0f\n", $0, now * 1000 >>(ENVIRON["BASE"] ".prom") }
        /^DCGM_FI_DEV_POWER_USAGE[{]/ && match($0, /[{,]gpu="[0-9]+"/) {
          gpu = substr($0, RSTART + 6, RLENGTH - 7)
          sub(/.*[}] +/, "")
          if (index(gpus, "," gpu ",")) print now "," gpu "," $1 >>(ENVIRON["BASE"] ".power.csv")
        }'
      previous=$page
    else
      # Many nodes have no exporter, and asking costs the benchmark's node a little.
      sleep 5
    fi
    wait
  done
}

while [ $# -ge 3 ]; do
  sample "$1" "$2" "$3" &
  shift 3
done
wait
