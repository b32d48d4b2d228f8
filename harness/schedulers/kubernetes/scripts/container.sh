# shellcheck shell=bash
# container.sh PIPE: the first process of a container that runs steps. It obeys the Pod's supervisor, and ends with it.
pipe=$1 run=${1%/*}
umask 0
mkfifo "$pipe" 2>/dev/null

while read -r order step <&3; do
  case $order in
    start)
      (
        # Job control gives the step a process group, so that its children can be stopped with it.
        set -m
        bash "$run/$step.sh" </dev/null >>"$run/$step.out" 2>&1 &
        echo $! >"$run/$step.pid"
        wait $!
        echo $? >"$run/$step.status"
      ) 3<&- 2>/dev/null &
      until [ -s "$run/$step.pid" ]; do sleep 0.05; done
      ;;
    TERM | KILL) kill "-$order" -- "-$(<"$run/$step.pid")" 2>/dev/null ;;
  esac
done 3<"$pipe"
exit 0
