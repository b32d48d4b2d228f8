# shellcheck shell=bash
# interpret.sh SCRIPT ARG...: runs a script by its #! line, executable or not, and otherwise with Python.
IFS= read -r first <"$1"
interpreter=(python3)
[[ $first != '#!'* ]] || read -r -a interpreter <<<"${first#??}"
exec "${interpreter[@]}" "$@"
