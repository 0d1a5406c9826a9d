# shellcheck shell=bash
# Apache Spark, for spark-submit, spark-sql, beeline and the Thrift server. The tests start what they need of it.

# shellcheck source=scripts/lib/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/programs.sh"

# It runs on Java 17 and 21.
spark_version=4.0.1

# Prints Spark's home, which appears only once it is complete. Unpacking the archive saves pip from compressing
# its 400 MB of jars into a wheel.
install_spark() {
  local home=$cache/pypi/spark-$spark_version scratch
  [[ -d $home ]] && echo "$home" && return
  mkdir -p "$cache/pypi" && scratch=$(mktemp --directory "$home.XXXXXX") || return
  quietly python3 -m pip download --quiet --no-deps --dest "$scratch" "pyspark==$spark_version" &&
    tar --extract --no-same-owner --strip-components=1 --directory "$scratch" --file "$scratch"/pyspark-*.tar.gz &&
    mkdir "$scratch/deps/python" &&
    mv "$scratch/lib" "$scratch/pyspark" "$scratch/deps/python" &&
    mv --no-target-directory "$scratch/deps" "$home"
  rm -rf "$scratch"
  [[ -d $home ]] && echo "$home"
}

export_spark() {
  local javac
  javac=$(need javac apt:default-jdk-headless conda:openjdk) && IRUKA_TEST_SPARK=$(install_spark) || return
  IRUKA_TEST_JAVA=$(dirname "$(dirname "$(realpath "$javac")")")
  export IRUKA_TEST_SPARK IRUKA_TEST_JAVA
}
