# shellcheck shell=bash
# Each function tries every job, whatever became of the one before. What failed makes up the last line.

set +e
failures=
trap '[[ -z $failures ]] || { echo "${failures#; }"; exit 1; }; exit 0' EXIT

yarn=${HADOOP_HOME:+$HADOOP_HOME/bin/}yarn
flink=${FLINK_HOME:+$FLINK_HOME/bin/}flink
# Some distributions keep it apart from the rest of Hadoop.
type -P "$yarn" >/dev/null || yarn=yarn

has_yarn() {
  type -P "$yarn" >/dev/null
}

cancel_tagged() {
  local listed ids states=NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING
  # The heading shows that the tag was applied. Without it, the list could be of everyone's applications.
  if listed=$("$yarn" application -list -appStates $states -appTags "$1") && [[ $listed == *"tags: [$1]"* ]]; then
    mapfile -t ids < <(sed -nE 's/^ *(application_[0-9]+_[0-9]+)\t.*/\1/p' <<<"$listed")
    kill_applications "${ids[@]}"
  else
    failures+="; could not list the YARN applications with the tag $1, which may still be running"
  fi
}

cancel_submitted() {
  local ids
  mapfile -t ids < <(grep -soE 'application_[0-9_]+' iruka-submitted | sort -u)
  kill_applications "${ids[@]}"
}

# Killing one that has finished does nothing, and succeeds.
kill_applications() {
  local id
  for id; do
    "$yarn" application -kill "$id" || failures+="; could not kill $id, which may still be running"
  done
}

cancel_flink_jobs() {
  local id ids listed
  mapfile -t ids < <(cat iruka-flink/* 2>/dev/null |
    sed -nE "s/^[-0-9]+ [0-9:,]+ INFO +[a-z.]+\.RestClusterClient .*- Submitting job '.*' \(([0-9a-f]{32})\)\.$/\1/p")
  ((${#ids[@]})) || return
  # Its log would take the place of the client's, and the installation's folder may be closed to this user.
  export FLINK_LOG_DIR=$PWD
  listed=$("$flink" list -a "$@")
  for id in "${ids[@]}"; do
    # A job that is not listed at all may be on another cluster, so it is not taken to have ended.
    grep -qE " : $id : .*\((FINISHED|CANCELED|FAILED)\)$" <<<"$listed" || "$flink" cancel "$@" "$id" ||
      failures+="; could not cancel the Flink job $id, which may still be running"
  done
}
