# shellcheck shell=bash disable=SC2154
# Readiness. A probe succeeds, or prints why not.

await_ready() { # OPTIONAL-STEP-OR-EMPTY LOG LABEL TIMEOUT INTERVAL PROBE...
  local optional=$1 log=$2 label=$3 timeout=$4 interval=$5 since=$SECONDS why said='' again
  shift 5
  say "waiting for $label"
  while :; do
    # In the background, so that a slow answer does not hide a server's death.
    set -m
    "$@" </dev/null >"$STATE/probe" 2>&1 &
    PROBE_PID=$!
    set +m
    while kill -0 "$PROBE_PID" 2>/dev/null && ((SECONDS - since <= timeout)); do
      supervise
      pause "$since"
    done
    signal_groups KILL "$PROBE_PID"
    if wait "$PROBE_PID" 2>/dev/null; then
      PROBE_PID=
      say "ready: $label"
      return
    fi
    PROBE_PID='' why=$(head -c 300 "$STATE/probe" | tr '\n\t' '  ')
    why=${why:-${said:-no answer}}
    [ "$why" = "$said" ] || say "not yet: $why"
    said=$why
    supervise
    if [ -n "$optional" ] && { ((SECONDS - since > timeout)) || ! any_running '*' "$optional"; }; then
      say "going on without $label"
      return
    fi
    ((SECONDS - since <= timeout)) || fail startup_timeout "$log" "waited ${timeout}s for $label: $why"
    case $interval in
      0 | 0.*) sleep "$interval" ;;
      *)
        again=$((SECONDS + ${interval%.*}))
        while ((SECONDS < again)); do supervise && sleep 0.5; done
        ;;
    esac
  done
}

probe_tcp() { # HOST PORT
  (exec 3<>"/dev/tcp/$1/$2") 2>/dev/null || { printf 'nothing listens on %s:%s' "$1" "$2" && return 1; }
}

probe_log() { # LOG PATTERN
  grep -aqE -e "$2" "$DISAGG_OUTPUT/$1" || { printf '%s has no line that matches %s' "$1" "$2" && return 1; }
}

probe_http() { # STATUS TIMEOUT URL [JSON-TO-POST]
  local status
  : >"$STATE/answer"
  if command -v curl >/dev/null; then
    status=$(curl -q -gs --noproxy '*' --max-time "$2" -o "$STATE/answer" -w '%{http_code}' \
      ${4:+-H 'Content-Type: application/json' --data-binary "$4"} "$3")
  else
    status=$(request_without_curl "$3" "${4:-}" 2>/dev/null)
  fi
  case $status in
    "$1") return 0 ;;
    000 | '') printf 'no answer from %s' "$3" ;;
    *) printf '%s answered %s: %s' "$3" "$status" "$(head -c 200 "$STATE/answer")" ;;
  esac
  return 1
}

request_without_curl() { # URL BODY
  local LC_ALL=C address=${1#http://} method=GET status line
  local path=/${address#*/}
  address=${address%%/*}
  [ -z "$2" ] || method=POST
  exec 3<>"/dev/tcp/${address%:*}/${address##*:}" || return
  printf '%s %s HTTP/1.0\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %s\r\n\r\n%s' \
    "$method" "$path" "$address" "${#2}" "$2" >&3
  read -r _ status _ <&3
  while read -r line <&3 && [ "$line" != $'\r' ]; do :; done
  cat <&3 >"$STATE/answer"
  echo "$status"
}

at_least() { # LEAST LABEL COUNTER...
  local count
  count=$("${@:3}")
  ((count >= $1)) || { printf '%s of %s %s' "$count" "$1" "$2" && return 1; }
}

# The last answer as "dotted.path<TAB>value" lines, since compute nodes may have no jq.
flat_answer() {
  LC_ALL=C grep -aoE '"([^"\\]|\\.)*"|[][{}:,]|[^][{}:,[:space:]"]+' "$STATE/answer" | LC_ALL=C awk '
    function path(  i, joined) {
      for (i = 1; i <= depth; i++) joined = joined (i > 1 ? "." : "") key[i]
      return joined
    }
    $0 == "{" || $0 == "[" { print path() "\t"; inList[++depth] = ($0 == "["); key[depth] = 0; isKey = !inList[depth]; next }
    $0 == "}" || $0 == "]" { depth--; isKey = 0; next }
    $0 == "," { if (inList[depth]) key[depth]++; else isKey = 1; next }
    $0 == ":" { isKey = 0; next }
    { gsub(/^"|"$/, ""); if (isKey) key[depth] = $0; else print path() "\t" $0 }'
}

count_items() { # LIST [FIELD=VALUE|VALUE...]...
  flat_answer | awk -F '\t' '
    BEGIN {
      prefix = ARGV[1] "."; conditions = ARGC - 2
      for (i = 2; i < ARGC; i++) { at = index(ARGV[i], "="); allowed[substr(ARGV[i], 1, at - 1)] = "|" substr(ARGV[i], at + 1) "|" }
      ARGC = 1
    }
    index($1, prefix) == 1 {
      item = field = substr($1, length(prefix) + 1); sub(/\..*/, "", item); sub(/^[^.]*\.?/, "", field)
      met[item] += ((field in allowed) && index(allowed[field], "|" $2 "|") > 0)
    }
    END { for (item in met) count += (met[item] == conditions); print count + 0 }' "$@"
}

sum_fields() { # PATH...
  flat_answer | awk -F '\t' '
    BEGIN { for (i = 1; i < ARGC; i++) wanted[ARGV[i]] = 1; ARGC = 1 }
    $1 in wanted { sum += $2 }
    END { print int(sum) }' "$@"
}
