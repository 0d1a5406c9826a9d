# shellcheck shell=bash
# Mailpit, an SMTP server that keeps what it gets. It is a service as services.sh describes them, which sources this.

# shellcheck source=scripts/lib/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/programs.sh"

install_mailpit() {
  need openssl conda:openssl apt:openssl >/dev/null && need mailpit conda:mailpit
}

# Prints the folder. It gets a server for each of `plain`, `starttls` and `tls`, with NAME/smtp.port and the port of
# its API in NAME/api.port. The last two are `localhost` by ca.pem, and want the user `iruka` and `password`.
# All take mail for example.com only.
start_mailpit() {
  local folder=$1 mailpit password
  mailpit=$(install_mailpit) && password=$(random_password) && mkdir -m 700 "$folder" || return
  echo "$password" >"$folder/password" && echo "iruka:$password" >"$folder/logins" || return
  quietly make_mailpit_certificates "$folder" || return
  local secured=(
    --smtp-tls-cert "$folder/server.pem" --smtp-tls-key "$folder/server.key" --smtp-auth-file "$folder/logins"
  )
  start_one_mailpit "$folder/plain" "$mailpit" &&
    start_one_mailpit "$folder/starttls" "$mailpit" "${secured[@]}" --smtp-require-starttls &&
    start_one_mailpit "$folder/tls" "$mailpit" "${secured[@]}" --smtp-require-tls && echo "$folder" && return
  stop_mailpit "$folder"
  return 1
}

start_one_mailpit() {
  local folder=$1
  shift
  mkdir "$folder" || return
  # Someone else may take a port first.
  for _ in 1 2 3; do
    free_port >"$folder/smtp.port" && free_port >"$folder/api.port" && : >"$folder/log" || return
    "$@" --disable-version-check --smtp-disable-rdns --smtp-allowed-recipients '@example\.com$' \
      --database "$folder/mail.db" --smtp "127.0.0.1:$(<"$folder/smtp.port")" \
      --listen "127.0.0.1:$(<"$folder/api.port")" </dev/null &>"$folder/log" &
    echo $! >"$folder/pid"
    await_line "$folder" 'smtpd. starting on' && await_line "$folder" 'accessible via' && return
    kill_server "$folder"
  done
  cat "$folder/log" >&2
  return 1
}

stop_mailpit() {
  local name
  for name in plain starttls tls; do
    kill_server "$1/$name"
  done
}

make_mailpit_certificates() (
  local openssl
  openssl=$(need openssl conda:openssl apt:openssl) && cd "$1" || return
  local new=("$openssl" req -x509 -days 30 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
  "${new[@]}" -subj /CN=ca -keyout ca.key -out ca.pem &&
    "${new[@]}" -subj /CN=mail -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
      -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost
)
