# shellcheck shell=bash
# run.sh COMMAND...: runs a tau entrypoint, then leaves its wall time and its new metric rows in $DISAGG_OUTPUT.
shopt -s nullglob globstar
declare -A sizes sums stamps

find_history() {
  local glob file IFS=
  local -A seen
  files=()
  [[ $DISAGG_NODE == 0 ]] || return 0
  while read -r glob; do
    for file in $glob; do
      [[ -f $file && -z ${seen[$file]} ]] && files+=("$file") && seen[$file]=1
    done
  done <<<"${DISAGG_TAU_HISTORY-}"
}

sum_of() { head -c "$2" "$1" | sha256sum; }

# A claim outlives a run, and an earlier run's rows must not be judged as this one's.
note_history() {
  find_history
  for file in "${files[@]}"; do
    sizes[$file]=$(stat -Lc %s "$file")
    sums[$file]=$(sum_of "$file" "${sizes[$file]}")
    stamps[$file]=$(stat -Lc %y "$file")
  done
}

copy_history() {
  local index=0 skip size name
  find_history
  mkdir -p "$DISAGG_OUTPUT/history"
  for file in "${files[@]}"; do
    skip=${sizes[$file]:-0}
    size=$(stat -Lc %s "$file")
    if [[ $(sum_of "$file" "$skip") != "${sums[$file]}" ]]; then
      skip=0
    elif ((size == skip)); then
      # The same bytes: left alone, or written again by a run that repeats itself exactly.
      [[ $(stat -Lc %y "$file") != "${stamps[$file]}" ]] || continue
      skip=0
    fi
    printf -v name '%06d-%s' $((index++)) "${file##*/}"
    tail -c "+$((skip + 1))" "$file" >"$DISAGG_OUTPUT/history/$name" || return
  done
}

# Where `tau run get` looks: a folder for each run, whose marker is written last.
publish() {
  local folder=$TAU_OUTPUT_DIR/.tau-artifacts/$DISAGG_JOB_ID marker=.tau-artifacts-complete target
  mkdir -p "$folder" || return
  shopt -s dotglob
  for file in "$TAU_OUTPUT_STAGING_DIR"/*; do
    target=$folder/${file##*/}
    if [[ -L $file || ! -f $file || ${file##*/} == "$marker" ]]; then
      echo "error: $file cannot be published: only regular files can, and not as $marker" >&2
      return 1
    fi
    if ! cp "$file" "$target" || [[ $(sha256sum <"$file") != "$(sha256sum <"$target")" ]]; then
      echo "error: $file did not arrive whole in $folder" >&2
      return 1
    fi
  done
  echo "complete $DISAGG_JOB_ID" >"$folder/$marker.tmp" && mv "$folder/$marker.tmp" "$folder/$marker"
}

for folder in "$TAU_DATASETS_DIR" "$TAU_CHECKPOINTS_DIR" "$TAU_OUTPUT_STAGING_DIR" "${TAU_PROFILE_OUT%/*}" \
  "${DISAGG_TAU_HISTORY:+$TAU_OUTPUT_DIR}"; do
  [[ -z $folder ]] || mkdir -p "$folder"
done
[[ -z $TAU_PROFILE_OUT ]] || rm -f "$TAU_PROFILE_OUT"
note_history

SECONDS=0
"$@" &
child=$!
trap 'stopped=1; kill -TERM "$child"' TERM INT
# A signal interrupts the wait.
while
  wait "$child"
  status=$?
  kill -0 "$child" 2>/dev/null
do :; done
elapsed=$SECONDS

if [[ -n ${stopped-} ]]; then
  # A script that saves a checkpoint and exits with 0 has still not finished.
  ((status != 0)) || status=143
elif ((status == 143)) && [[ $TAU_PROFILE_MODE == nsys && -f $TAU_PROFILE_OUT ]]; then
  # nsys ends the program when its capture is over.
  status=0
fi
copy_history || ((status != 0)) || status=1
if ((status == 0)) && [[ -n $TAU_OUTPUT_STAGING_DIR ]]; then publish || status=126; fi
((status != 0)) || echo "{\"results\": [{\"point\": {}, \"metrics\": {\"duration_s\": $elapsed}}]}" >"$DISAGG_OUTPUT/run.json"
exit "$status"
