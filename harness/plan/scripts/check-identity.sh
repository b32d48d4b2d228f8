# shellcheck shell=bash
# Usage: check-identity.sh KEY=EXPECTED...
# Fails if a fingerprint contradicts the config. What a node could not find out is reported, and passes.
status=0
for file in "$DISAGG_OUTPUT"/identity/*.[0-9]*.txt; do
  [ -f "$file" ] || continue
  for pair in "$@"; do
    key=${pair%%=*} expected=${pair#*=}
    found=$(awk -v start="$key=" 'index($0, start) == 1 { print substr($0, length(start) + 1); exit }' "$file")
    # Python ran and did not find the package.
    [[ -z $found && $key == frameworks.* ]] && grep -q '^python=' "$file" && found="not installed"
    if [ -z "$found" ]; then
      echo "identity.$key could not be verified in ${file##*/}"
    elif [[ $found != "$expected" && $found != "$expected"+* && ! ($key == model.revision && $found == "$expected"*) ]]; then
      echo "identity mismatch: the config has identity.$key $expected, but ${file##*/} has $found"
      status=1
    fi
  done
done
exit "$status"
