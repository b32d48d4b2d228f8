# shellcheck shell=bash
# The first process of a lab host: sets up its private name and folders, then only reaps orphans.
set -e
dir=$1 host=$2

# Read the outer pid while /proc is still the real host's. head keeps that /proc, because
# clients enter it without its pid namespace.
read -ra stat </proc/self/stat
echo "$host" >/proc/sys/kernel/hostname
[[ $host == head ]] || mount -t proc proc /proc
mount -n -t tmpfs -o mode=755 tmpfs /run
mount -n --bind "$dir/etc/hosts" /etc/hosts
mkdir /run/munge /run/mysqld /run/container
mkdir -m 1777 /run/tmp
touch /run/slurm-lab
for gpu in 0 1 2 3; do mknod -m 666 "/run/gpu$gpu" c 1 3; done
cd /
echo "${stat[0]} ${stat[21]}" >"$dir/hosts/$host"
while :; do
  sleep infinity &
  wait || :
done
