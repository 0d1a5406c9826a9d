# shellcheck shell=bash
# Huawei's own client for DIS, to which the tests hold their stand-in and Iruka's signer. Source it.

# shellcheck source=scripts/lib/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/programs.sh"

# IRUKA_TEST_DIS_PYTHON tells the tests of a Python that has it.
export_dis_client() {
  local version=3.1.219 python
  python=$cache/pypi/dis-$version/bin/python
  unset IRUKA_TEST_DIS_PYTHON
  "$python" -c 'import huaweicloudsdkdis.v2' 2>/dev/null ||
    quietly install_from_pypi "huaweicloudsdkdis==$version" "dis-$version" || return
  export IRUKA_TEST_DIS_PYTHON=$python
}
