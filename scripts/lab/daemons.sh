# shellcheck shell=bash
# Slurm's daemons and their database: starting, stopping and freezing them.

running() { on "$1" sh -c "kill -0 \$(cat /run/$2.pid)" 2>/dev/null; }

daemon() { running "$1" "$2" || on "$@" </dev/null >>"$DIR/log/boot.log" 2>&1; }

start() {
  case $1 in
    slurmdbd)
      # MariaDB names temporary tables by its pid, which is the same in every lab.
      [[ -d $DIR/db/mysql ]] || on head env TMPDIR=/run/tmp mariadb-install-db --no-defaults --datadir="$DIR/db" \
        --user=root --skip-test-db --innodb-log-file-size=16M >"$DIR/log/mariadb.log" 2>&1
      running head mariadbd || on head setsid -f mariadbd --no-defaults --datadir="$DIR/db" \
        --user=root --skip-networking --tmpdir=/run/tmp --socket=/run/mysqld/mysqld.sock --pid-file=/run/mariadbd.pid \
        --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=0 \
        </dev/null >>"$DIR/log/mariadb.log" 2>&1
      await mariadb on head mariadb --no-defaults -S /run/mysqld/mysqld.sock -e 'select 1'
      daemon head slurmdbd
      await slurmdbd on head sacctmgr -n list cluster ;;
    slurmctld)
      daemon head slurmctld
      await slurmctld on head sinfo ;;
    node[1-9]*)
      grep -q " $1\$" "$DIR/etc/hosts" || die "no such node: $1"
      boot "$1" "${1#node}"
      mkdir -p "$DIR/spool/$1"
      daemon "$1" slurmd ;;
    *) die "unknown name: $1" ;;
  esac
}

stop() {
  case $1 in
    slurmctld | slurmdbd)
      running head "$1" || return 0
      local pid
      pid=$(on head cat "/run/$1.pid")
      on head sh -c "kill $pid; kill -CONT $pid 2>/dev/null || :"
      await "$1 to end" not on head sh -c "kill -0 $pid" ;;
    node[1-9]*) grep -q " $1\$" "$DIR/etc/hosts" || die "no such node: $1"; halt "$1" ;;
    *) die "unknown name: $1" ;;
  esac
}

# A frozen daemon still accepts connections, so a client times out although its request may yet run.
signal_daemon() { # SIGNAL NAME
  [[ $2 == slurmctld || $2 == slurmdbd ]] || die "only slurmctld and slurmdbd can be frozen, not $2"
  running head "$2" || die "$2 is not running"
  on head sh -c "kill -$1 \$(cat /run/$2.pid)"
}

make_accounts() {
  on head sh -ec '
    sacctmgr -i add cluster lab
    sacctmgr -i add qos two MaxSubmitJobsPerUser=2
    sacctmgr -i add account perf QOS=normal,two DefaultQOS=normal
    sacctmgr -i add account capped
    sacctmgr -i add user root Account=perf
    sacctmgr -i add user root Account=capped MaxSubmitJobs=2
    sacctmgr -i modify user root set DefaultAccount=perf
    sacctmgr -i add user nobody Account=perf' >>"$DIR/log/boot.log" 2>&1 ||
    die "could not make the accounts; see $DIR/log/boot.log, then run down"
  touch "$DIR/state/accounts-made"
}

all_nodes_ready() {
  [[ $(on head sinfo -hNr -p batch -t idle,mixed,allocated -o %T | grep -vc '\*') == "$NODES" ]]
}
