# shellcheck shell=bash
# An independent client of DolphinScheduler, to which the tests hold Iruka's copy of that API. Source it.

# shellcheck source=scripts/lib/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/programs.sh"

# IRUKA_TEST_DSCTL_PYTHON tells the tests of a Python that has it.
export_dsctl() {
  local version=0.4.1 python
  python=$cache/pypi/dsctl-$version/bin/python
  unset IRUKA_TEST_DSCTL_PYTHON
  # It does not start with a later typer.
  "$python" -c 'import dsctl' 2>/dev/null ||
    quietly install_from_pypi "dolphinscheduler-cli==$version" "dsctl-$version" 'typer==0.26.*' || return
  export IRUKA_TEST_DSCTL_PYTHON=$python
}
