# shellcheck shell=bash
# Finds the programs that scripts need, and installs those that are missing. Source it.

if ((EUID == 0)); then
  # Not below root's home, since some servers run as another user, who has to read their files.
  cache=/var/cache/iruka
else
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/iruka
fi

# need PROGRAM SOURCE...
# Prints the path of PROGRAM. If the machine lacks it, the sources are tried in order. Each is
# conda:PACKAGE, pypi:REQUIREMENT or apt:PACKAGE.
need() {
  local program=$1 source
  shift
  find_program "$program" && return
  for source; do
    quietly "install_from_${source%%:*}" "${source#*:}" "$program" && find_program "$program" && return
  done
  echo "$program is missing, and could not be installed from any of: $*" >&2
  return 1
}

find_program() {
  local candidate candidates
  mapfile -t candidates < <(
    type -P "$1" || true
    # Debian keeps PostgreSQL's servers off the PATH, in a folder for each version.
    printf '%s\n' /usr/lib/postgresql/*/bin/"$1" | sort --version-sort --reverse
    printf '%s\n' "$cache"/*/"$1/bin/$1"
  )
  for candidate in "${candidates[@]}"; do
    [[ -f $candidate && -x $candidate ]] && echo "$candidate" && return
  done
  return 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  [[ -z $output ]] || echo "$output" >&2
  return 1
}

install_from_conda() (
  type -P micromamba >/dev/null || return
  umask 022
  micromamba create --yes --quiet --root-prefix "$cache/micromamba" --prefix "$cache/conda/$2" \
    --override-channels --channel conda-forge "$1"
)

install_from_pypi() {
  python3 -m venv "$cache/pypi/$2" && "$cache/pypi/$2/bin/pip" install --quiet "$1" "${@:3}"
}

install_from_apt() {
  local as_root=()
  type -P apt-get >/dev/null || return
  ((EUID == 0)) || as_root=(sudo --non-interactive)
  "${as_root[@]}" true 2>/dev/null || return
  "${as_root[@]}" apt-get update &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$1"
}
