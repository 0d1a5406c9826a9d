# shellcheck shell=bash disable=SC1091,SC2154
# Runs an environment's set-up in the task's own shell. Whatever ends the shell before the set-up is
# through leaves its reason in the file `failure`, which fails the attempt.
_iruka_files=${BASH_SOURCE[0]%/*} _iruka_work=$PWD
_iruka_blame() {
    printf "the set-up of environment \`%s\` %s\n" "$_iruka_name" "$1" >|"$_iruka_files/failure"
}
_iruka_fail() {
    _iruka_blame "failed with exit code $1$2"
    exit "$1"
}

_iruka_blame "ended the shell before the task could start"
# Files such as /etc/profile are not written for `set -e`, so only the set-up's own commands count.
set +e +o pipefail
trap '_iruka_code=$?; [[ ${BASH_SOURCE[0]} != "$_iruka_files/setup" ]] || _iruka_fail $_iruka_code " at its line $LINENO"' ERR
. "$_iruka_files/setup"
_iruka_code=$?
trap - ERR
((_iruka_code == 0)) || _iruka_fail $_iruka_code ""
: >|"$_iruka_files/failure"
set +e +u +o pipefail
builtin cd -- "$_iruka_work" || exit
unset -v _iruka_name _iruka_files _iruka_work _iruka_code
unset -f _iruka_blame _iruka_fail
