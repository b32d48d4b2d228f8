# shellcheck shell=bash
# Hosts: a set of namespaces each, joined by a bridge inside head.

# A host is its init process, recorded with its start time so that a reused pid is never hit.
started() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }

init_of() {
  local pid since
  [[ -s $DIR/hosts/$1 ]] && read -r pid since <"$DIR/hosts/$1" &&
    [[ $(started "$pid") == "$since" ]] && echo "$pid"
}

alive() { init_of "$1" >/dev/null; }

on() {
  local pid
  pid=$(init_of "$1") || die "$1 is not up"
  env -i PATH="$PATH" SLURM_CONF="$DIR/etc/slurm.conf" nsenter -t "$pid" -n -u -m -p -- "${@:2}" 9>&-
}

boot() { # HOST ADDRESS-SUFFIX
  local host=$1 n=$2 pid
  alive "$host" && return
  rm -f "$DIR/hosts/$host"
  env -i PATH="$PATH" setsid -f unshare -n -u -m -p -f --propagation slave bash "$PARTS/init.sh" "$DIR" "$host" \
    </dev/null >>"$DIR/log/boot.log" 2>&1 9>&-
  await "$host" alive "$host"
  if [[ $host == head ]]; then
    on head ip link add eth0 address 02:00:00:00:00:fe type bridge
  else
    pid=$(init_of "$host")
    # Not through "on": $pid means something only outside the lab's pid namespaces.
    nsenter -t "$(init_of head)" -n sh -ec "
      ip link del $host 2>/dev/null || :
      ip link add $host type veth peer name eth0 address 02:00:00:00:00:$(printf %02x "$n") netns $pid
      ip link set $host master eth0 up"
  fi
  on "$host" sh -ec "
    ip link set lo up; ip addr add 127.0.0.1/24 dev lo; ip addr del 127.0.0.1/8 dev lo
    echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet
    ip addr add $NET.$n/24 dev eth0 scope global; ip link set eth0 up
    munged --force --key-file=$DIR/etc/munge.key --seed-file=/run/munge/seed \
      --log-file=$DIR/log/munged-$host.log" </dev/null >>"$DIR/log/boot.log" 2>&1 ||
    die "could not set up $host; see $DIR/log/boot.log, then run down"
}

halt() { # Killing a pid namespace's init ends every process in it, and no other.
  local pid
  if pid=$(init_of "$1"); then kill -KILL "$pid"; await "$1 to end" not alive "$1"; fi
  rm -f "$DIR/hosts/$1"
}
