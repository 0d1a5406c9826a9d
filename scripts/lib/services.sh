# shellcheck shell=bash
# Starts and stops the servers that Iruka works with. Source it.
#
# A service listens on a free loopback port and keeps everything in the folder it is given, so another
# shell can stop it. `start_NAME FOLDER` prints its address. `stop_NAME FOLDER` does nothing if it is not up.
# `install_NAME` fetches what it needs ahead of time.

# shellcheck source=scripts/lib/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/programs.sh"
# shellcheck source=scripts/lib/kafka.sh
source "$(dirname "${BASH_SOURCE[0]}")/kafka.sh"
# shellcheck source=scripts/lib/s3.sh
source "$(dirname "${BASH_SOURCE[0]}")/s3.sh"
# shellcheck source=scripts/lib/databases.sh
source "$(dirname "${BASH_SOURCE[0]}")/databases.sh"
# shellcheck source=scripts/lib/mailpit.sh
source "$(dirname "${BASH_SOURCE[0]}")/mailpit.sh"

# Below the range that the kernel hands out, so that no outgoing connection takes it in the meantime.
free_port() {
  local port
  while port=$((20000 + RANDOM % 12000)); do
    grep --quiet --no-messages "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6 || break
  done
  echo "$port"
}

random_password() {
  od -An -N16 -tx1 /dev/urandom | tr -d ' \n'
}

# For servers that refuse to run as root.
unprivileged() (
  cd / || return
  ((EUID != 0)) || set -- setpriv --reuid "$(id -u nobody)" --regid "$(id -g nobody)" --clear-groups "$@"
  exec "$@"
)

install_postgres() {
  need pg_ctl conda:postgresql apt:postgresql
}

# Prints the URL of a superuser.
start_postgres() {
  local folder=$1 pg_ctl password port
  pg_ctl=$(install_postgres) || return
  password=$(random_password)
  mkdir -m 700 "$folder" && echo "$password" >"$folder/password" || return
  ((EUID != 0)) || chown -R nobody "$folder" || return
  quietly unprivileged "$(dirname "$(realpath "$pg_ctl")")/initdb" --pgdata "$folder/data" --no-sync \
    --username iruka --pwfile "$folder/password" --auth password --encoding UTF8 --locale C || return
  # Someone else may take the port first.
  for _ in 1 2 3; do
    port=$(free_port)
    unprivileged "$pg_ctl" start --wait --silent --pgdata "$folder/data" --log "$folder/log" --options \
      "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300" >&2 &&
      echo "postgres://iruka:$password@127.0.0.1:$port/postgres" && return
  done
  cat "$folder/log" >&2
  return 1
}

stop_postgres() {
  [[ -f $1/data/postmaster.pid ]] || return 0
  unprivileged "$(find_program pg_ctl)" stop --wait --silent --mode fast --pgdata "$1/data"
}

# The cluster harness starts a PostgreSQL and an etcd of its own, and these variables tell it where they are.
export_cluster_programs() {
  local postgres etcd
  postgres=$(need postgres conda:postgresql apt:postgresql) && etcd=$(need etcd conda:etcd apt:etcd-server) &&
    export IRUKA_TEST_POSTGRES_PROGRAM=$postgres IRUKA_TEST_ETCD_PROGRAM=$etcd
}
