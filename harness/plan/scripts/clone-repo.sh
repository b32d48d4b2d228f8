# shellcheck shell=bash
# Usage: clone-repo.sh URL COMMIT FOLDER yes|no (submodules)
set -e
export GIT_TERMINAL_PROMPT=0
git clone --quiet --no-checkout -- "$1" "$3"
cd "$3"
# A branch exists only under the remote's name, and a commit that no branch holds must be asked for.
if ! commit=$(git rev-parse --verify --quiet "$2^{commit}" || git rev-parse --verify --quiet "origin/$2^{commit}"); then
  git fetch --quiet origin "$2"
  commit=$(git rev-parse FETCH_HEAD)
fi
git checkout --quiet --detach "$commit"
[ "$4" = no ] || git submodule update --quiet --init --recursive
echo "$3 is at $commit"
