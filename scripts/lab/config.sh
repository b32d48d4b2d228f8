# shellcheck shell=bash
# Writes a lab's folder from nothing: Slurm's files, the Pyxis stand-in and the client commands.

CLIENTS=(sacct sacctmgr salloc sbatch scancel scontrol sdiag sinfo sprio squeue srun sstat)

write_config() {
  rm -rf "${DIR:?}"/{bin,db,etc,hosts,log,spool,state}
  mkdir -p "$DIR"/{bin,db,etc,hosts,log,spool,state}
  (umask 077; head -c 128 /dev/urandom >"$DIR/etc/munge.key")
  write_hosts
  write_slurm_conf
  build_pyxis_stand_in
  write_clients
  echo "$NODES" >"$DIR/.slurm-lab"
}

write_hosts() {
  local i
  {
    echo "127.0.0.1 localhost"
    echo "$NET.254 head"
    for ((i = 1; i <= NODES; i++)); do echo "$NET.$i node$i"; done
  } >"$DIR/etc/hosts"
}

write_slurm_conf() {
  local accounting="AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=$NET.254
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu"
  [[ ${SLURM_LAB_CONF:-} != *accounting_storage/none* ]] || accounting=

  # The last line to set a key wins; Slurm would complain about the earlier ones on every call.
  tac <<END | awk -F= '$1 ~ /^(Node|Partition)Name$/ || !seen[tolower($1)]++' | tac >"$DIR/etc/slurm.conf"
ClusterName=lab
SlurmctldHost=head($NET.254)
SlurmUser=root
StateSaveLocation=$DIR/state
SlurmdSpoolDir=$DIR/spool/%n
TmpFS=/run/tmp
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
SlurmctldLogFile=$DIR/log/slurmctld.log
SlurmdLogFile=$DIR/log/%n.log
PlugStackConfig=$DIR/etc/plugstack.conf
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
GresTypes=gpu
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
SlurmdTimeout=20
KillWait=5
$accounting
NodeName=node[1-$NODES] CPUs=16 RealMemory=64000 Gres=gpu:4
PartitionName=DEFAULT Nodes=ALL State=UP MaxTime=8:00:00 PriorityTier=2 PreemptMode=OFF
PartitionName=batch Default=YES
PartitionName=short MaxTime=1
PartitionName=scavenge PriorityTier=1 PreemptMode=CANCEL
PartitionName=rerun PriorityTier=1 PreemptMode=REQUEUE
${SLURM_LAB_CONF:-}
END
  echo "Name=gpu File=/run/gpu[0-3]" >"$DIR/etc/gres.conf"
  (umask 077; cat >"$DIR/etc/slurmdbd.conf") <<END
DbdHost=head
SlurmUser=root
PidFile=/run/slurmdbd.pid
LogFile=$DIR/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
END
}

build_pyxis_stand_in() {
  gcc -Wall -shared -fPIC -o "$DIR/etc/fake-pyxis.so" "$PARTS/fake-pyxis.c" "$PARTS/container-root.c"
  echo "required $DIR/etc/fake-pyxis.so $DIR/log/containers.log" >"$DIR/etc/plugstack.conf"
}

write_clients() {
  local c
  # No fork on the way in, so signals, pids and exit codes are those of the real command.
  for c in "${CLIENTS[@]}"; do
    cat >"$DIR/bin/$c" <<END
#!/bin/sh
export SLURM_CONF="\${SLURM_CONF:-$DIR/etc/slurm.conf}"
[ -e /run/slurm-lab ] && exec /usr/bin/$c "\$@"
read -r pid _ 2>/dev/null <$DIR/hosts/head && [ /proc/\$pid/root/etc/hosts -ef $DIR/etc/hosts ] ||
  { echo "slurm-lab: the lab is down, or you are not root" >&2; exit 1; }
exec /usr/bin/nsenter -t "\$pid" -n -u -m /usr/bin/env -C "\$PWD" /usr/bin/$c "\$@"
END
    chmod +x "$DIR/bin/$c"
  done
}
