# shellcheck shell=bash
# The console's packages, and the browser that its tests and its benchmark drive. Source it.

# shellcheck source=scripts/lib/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/programs.sh"

# Before the build, which leaves the console out if there is no npm.
export_node() {
  local npm
  npm=$(need npm conda:nodejs) || return
  type -P npm >/dev/null || PATH+=:$(dirname "$npm")
}

export_browser() {
  IRUKA_TEST_CHROMIUM=$(need chromium apt:chromium) && export IRUKA_TEST_CHROMIUM || return
  [[ web/node_modules/.package-lock.json -nt web/package-lock.json ]] ||
    quietly npm --prefix web ci --no-audit --no-fund
}

# console SCRIPT
console() {
  npm --prefix web run --silent "$1"
}
