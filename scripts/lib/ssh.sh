# shellcheck shell=bash
# The tests of `ssh` tasks start an sshd of their own. With nss_wrapper it knows a user and a password that the
# machine does not.

# shellcheck disable=SC2154
nss_wrapper=$cache/conda/nss_wrapper/lib/libnss_wrapper.so

install_ssh() {
  need sshd conda:openssh >/dev/null || return
  [[ -f $nss_wrapper ]] || quietly install_from_conda nss_wrapper nss_wrapper
}

export_ssh() {
  local sshd
  install_ssh && sshd=$(find_program sshd) || return
  type -P ssh >/dev/null || PATH+=:$(dirname "$sshd")
  export IRUKA_TEST_SSHD_PROGRAM=$sshd IRUKA_TEST_NSS_WRAPPER=$nss_wrapper
}
