# shellcheck shell=bash
# MariaDB and ClickHouse, for `sql` tasks. They are services as services.sh describes them, which sources this.

# shellcheck source=scripts/lib/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/programs.sh"

# unpack_debian NAME PACKAGE...
# Prints a folder that holds these packages and whatever the machine lacks for them. Installing them would start
# a service. The folder appears only once it is complete.
unpack_debian() {
  local root=$cache/debian/$1 partial
  shift
  if [[ ! -d $root ]]; then
    mkdir -p "$cache/debian" && partial=$(mktemp --directory "$root.XXXXXX") || return
    quietly download_debian "$partial" "$@" && mv --no-target-directory "$partial/root" "$root"
    rm -rf "$partial"
  fi
  [[ -d $root ]] && echo "$root"
}

# With package lists of its own, so it needs no root.
download_debian() (
  local folder=$1 package
  shift
  local apt=(apt-get --option "Dir::State::Lists=$folder/lists" --option "Dir::Cache=$folder"
    --option Debug::NoLocking=true)
  umask 022
  mkdir -p "$folder"/{lists/partial,archives/partial,root} && "${apt[@]}" update &&
    "${apt[@]}" install --download-only --reinstall --yes --no-install-recommends "$@" || return
  for package in "$folder"/archives/*.deb; do
    dpkg --extract "$package" "$folder/root" || return
  done
)

# Becomes a program of such a folder.
exec_unpacked() {
  local libraries=("$1"/{,usr/}lib/*-linux-gnu{,/clickhouse} "$1/usr/lib/clickhouse") IFS=:
  LD_LIBRARY_PATH="${libraries[*]}" exec "$1/$2" "${@:3}"
}

# await_line FOLDER TEXT
await_line() {
  local deadline=$((SECONDS + 120))
  until grep --quiet "$2" "$1/log"; do
    ((SECONDS < deadline)) && kill -0 "$(<"$1/pid")" 2>/dev/null || return
    sleep 0.1
  done
}

# The data is thrown away, so there is nothing to shut down in order.
kill_server() {
  [[ -f $1/pid ]] || return 0
  kill -KILL "$(<"$1/pid")" 2>/dev/null || true
  rm "$1/pid"
}

install_mariadb() {
  unpack_debian mariadb mariadb-server-core
}

# Prints the URL of a user who may do anything. Its tables of time zones are empty, as after any installation.
start_mariadb() {
  local folder=$1 root password port
  root=$(install_mariadb) && password=$(random_password) || return
  mkdir -m 700 "$folder" "$folder/data" || return
  local server=(
    "$root" usr/sbin/mariadbd --no-defaults "--user=$(id -un)" "--basedir=$root/usr" "--datadir=$folder/data"
    "--tmpdir=$folder" "--lc-messages-dir=$root/usr/share/mysql" --innodb-log-file-size=8M
    --innodb-buffer-pool-size=32M --innodb-flush-log-at-trx-commit=0 --innodb-use-native-aio=0
  )
  {
    printf '%s\n' 'CREATE DATABASE mysql;' 'USE mysql;' 'SET @auth_root_socket = NULL;'
    cat "$root"/usr/share/mysql/mysql_system_tables{,_data}.sql
    printf '%s\n' 'DELETE FROM global_priv;' 'FLUSH PRIVILEGES;'
    echo "GRANT ALL ON *.* TO iruka@'127.0.0.1' IDENTIFIED BY '$password' WITH GRANT OPTION;"
  } | (exec_unpacked "${server[@]}" --bootstrap) &>"$folder/log" || { cat "$folder/log" >&2 && return 1; }
  # Someone else may take the port first.
  for _ in 1 2 3; do
    port=$(free_port)
    : >"$folder/log"
    exec_unpacked "${server[@]}" --bind-address=127.0.0.1 "--port=$port" --socket= --skip-name-resolve \
      </dev/null &>"$folder/log" &
    echo $! >"$folder/pid"
    await_line "$folder" 'ready for connections' && echo "mysql://iruka:$password@127.0.0.1:$port" && return
    kill_server "$folder"
  done
  cat "$folder/log" >&2
  return 1
}

stop_mariadb() {
  kill_server "$1"
}

install_clickhouse() {
  unpack_debian clickhouse clickhouse-server clickhouse-common
}

# Prints the URL of a user who may do anything.
start_clickhouse() {
  local folder=$1 root password port
  root=$(install_clickhouse) && password=$(random_password) && mkdir -m 700 "$folder" || return
  # Someone else may take the port first.
  for _ in 1 2 3; do
    port=$(free_port)
    cat >"$folder/config.xml" <<SETTINGS
<yandex>
  <logger><level>information</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host><http_port>$port</http_port>
  <path>$folder/data/</path><timezone>UTC</timezone><mark_cache_size>16777216</mark_cache_size>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
  <users_config>config.xml</users_config>
  <profiles><default/></profiles><quotas><default/></quotas>
  <users><iruka>
    <password>$password</password><networks><ip>127.0.0.1</ip></networks>
    <profile>default</profile><quota>default</quota>
  </iruka></users>
</yandex>
SETTINGS
    : >"$folder/log"
    exec_unpacked "$root" usr/sbin/clickhouse-server "--config-file=$folder/config.xml" </dev/null &>"$folder/log" &
    echo $! >"$folder/pid"
    await_line "$folder" 'Ready for connections' && echo "clickhouse://iruka:$password@127.0.0.1:$port" && return
    kill_server "$folder"
  done
  cat "$folder/log" >&2
  return 1
}

stop_clickhouse() {
  kill_server "$1"
}
