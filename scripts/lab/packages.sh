# shellcheck shell=bash
# Debian packages for the lab and the other test services.

# shellcheck disable=SC2034 # read by the scripts that source this file
LAB_PACKAGES=(slurm-wlm slurmdbd munge mariadb-server libslurm-dev libpmix-dev gcc libc6-dev iproute2 curl)

install_packages() { # NAME...
  local name missing=()
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || die "needs root to install ${missing[*]}"
  echo "installing ${missing[*]}" >&2
  apt-get -qq -o DPkg::Lock::Timeout=300 update >&2 || true
  (
    # Debian starts a package's daemon unless this policy forbids it. A machine's own policy is kept.
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
      trap 'rm -f "$policy"' EXIT
      printf '#!/bin/sh\nexit 101\n' >"$policy"
      chmod +x "$policy"
    fi
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
      install -y --no-install-recommends "${missing[@]}" </dev/null >/dev/null
  )
}
