# shellcheck shell=bash
# MinIO, for resources in S3. It is a service as services.sh describes them, which sources this.

install_s3() {
  need minio conda:minio-server
}

# Prints the URL of an empty bucket, with a key and its secret as the user and the password.
start_s3() {
  local folder=$1 minio password port deadline=$((SECONDS + 120))
  minio=$(install_s3) || return
  password=$(random_password) port=$(free_port)
  mkdir -m 700 "$folder" && mkdir -p "$folder/data/iruka" || return
  HOME=$folder MINIO_ROOT_USER=iruka MINIO_ROOT_PASSWORD=$password MINIO_UPDATE=off MINIO_BROWSER=off \
    MINIO_CALLHOME_ENABLE=off setsid "$minio" server --address "127.0.0.1:$port" "$folder/data" \
    >"$folder/log" 2>&1 </dev/null &
  echo $! >"$folder/pid"
  until grep --quiet --no-messages '^API:' "$folder/log"; do
    if ((SECONDS >= deadline)) || ! kill -0 "$(<"$folder/pid")" 2>/dev/null; then
      cat "$folder/log" >&2
      return 1
    fi
    sleep 0.1
  done
  echo "http://iruka:$password@127.0.0.1:$port/iruka"
}

stop_s3() {
  [[ -f $1/pid ]] || return 0
  kill -KILL "$(<"$1/pid")" 2>/dev/null
  rm "$1/pid"
}
