# shellcheck shell=bash
# One Apache Kafka broker in KRaft mode. It is a service as services.sh describes them, which sources this.

# shellcheck source=scripts/lib/programs.sh
source "$(dirname "${BASH_SOURCE[0]}")/programs.sh"

kafka_version=4.1.0

install_kafka() {
  local java
  java=$(need_java) && kafka_jars "$java" && need openssl conda:openssl apt:openssl
}

# Prints the URL of the plaintext listener, where anyone may do anything. For the other listeners the folder gets:
#
#   tls.port, mutual.port      TLS for `localhost`, signed by ca.pem. `mutual` wants client.pem and client.key.
#   sasl.port, sasltls.port    PLAIN and SCRAM, without TLS and with it, for the user `iruka` and `password`.
start_kafka() {
  local folder=$1 java jars password
  java=$(need_java) && jars=$(kafka_jars "$java") || return
  password=$(random_password)
  mkdir -m 700 "$folder" && echo "$password" >"$folder/password" || return
  quietly make_kafka_certificates "$folder" || return
  local jvm=(
    "$java" -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.net.preferIPv4Stack=true
    "-Djava.io.tmpdir=$folder" -Dorg.slf4j.simpleLogger.defaultLogLevel=warn
    -Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info -classpath "$jars/*"
  )
  # Someone else may take a port first.
  for _ in 1 2 3; do
    rm -rf "$folder/data"
    kafka_settings "$folder" "$password" >"$folder/settings"
    quietly "${jvm[@]}" kafka.tools.StorageTool format --config "$folder/settings" \
      --cluster-id aXJ1a2EtdGVzdC1rYWZrYQ \
      --add-scram "SCRAM-SHA-256=[name=iruka,password=$password]" \
      --add-scram "SCRAM-SHA-512=[name=iruka,password=$password]" || return
    : >"$folder/log"
    "${jvm[@]}" kafka.Kafka "$folder/settings" </dev/null &>"$folder/log" &
    echo $! >"$folder/pid"
    await_kafka "$folder" && echo "kafka://127.0.0.1:$(<"$folder/plain.port")" && return
    stop_kafka "$folder"
  done
  cat "$folder/log" >&2
  return 1
}

# Its data is thrown away, so there is nothing to shut down in order.
stop_kafka() {
  [[ -f $1/pid ]] || return 0
  kill -KILL "$(<"$1/pid")" 2>/dev/null || true
  rm "$1/pid"
}

await_kafka() {
  local deadline=$((SECONDS + 180))
  until grep --quiet 'Kafka Server started' "$1/log"; do
    ((SECONDS < deadline)) && kill -0 "$(<"$1/pid")" 2>/dev/null || return
    sleep 0.2
  done
}

# Kafka 4 needs Java 17, and the machine's own may be older.
need_java() {
  local java version
  java=$(need java apt:default-jre-headless conda:openjdk) || return
  version=$("$java" -XshowSettings:properties -version 2>&1 | sed -n 's/.*java.specification.version = //p')
  if ((${version%%.*} < 17)); then
    java=$cache/conda/java/bin/java
    [[ -x $java ]] || quietly install_from_conda openjdk java ||
      { echo "Kafka needs Java 17 or later, and this is Java $version" >&2 && return 1; }
  fi
  echo "$java"
}

# Prints the folder that holds the broker's jars. It appears only once it is complete.
kafka_jars() {
  local java=$1 jars=$cache/maven/kafka-$kafka_version mvn project
  local options=${MAVEN_OPTS:-} roots=/etc/ssl/certs/java/cacerts
  [[ -d $jars ]] && echo "$jars" && return
  mvn=$(need mvn conda:maven apt:maven) || return
  mkdir -p "$cache/maven" && project=$(mktemp --directory "$jars.XXXXXX") || return
  cat >"$project/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>iruka</groupId><artifactId>test-broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>$kafka_version</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
POM
  # A Java from conda knows only its own authorities, and not those that were added to the system.
  [[ ! -f $roots ]] || options="-Djavax.net.ssl.trustStore=$roots $options"
  JAVA_HOME=$(dirname "$(dirname "$(realpath "$java")")") MAVEN_OPTS=$options quietly "$mvn" --batch-mode --quiet \
    --file "$project/pom.xml" dependency:copy-dependencies "-DoutputDirectory=$project/jars" &&
    mv --no-target-directory "$project/jars" "$jars"
  rm -rf "$project"
  [[ -d $jars ]] && echo "$jars"
}

# An authority, and from it the broker's certificate and a client's. `stranger` signs its own.
make_kafka_certificates() (
  local openssl name
  openssl=$(need openssl conda:openssl apt:openssl) && cd "$1" || return
  local new=("$openssl" req -x509 -days 30 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
  for name in ca stranger; do
    "${new[@]}" -subj "/CN=$name" -keyout $name.key -out $name.pem || return
  done
  for name in broker client; do
    "${new[@]}" -subj "/CN=$name" -keyout $name.key -out $name.pem -CA ca.pem -CAkey ca.key \
      -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost || return
  done
  cat broker.key broker.pem >broker.store
)

kafka_settings() {
  local folder=$1 password=$2 name port ports=" " listeners=() advertised=() host
  for name in controller plain tls mutual sasl sasltls; do
    while port=$(free_port) && [[ $ports == *" $port "* ]]; do :; done
    ports+="$port "
    echo "$port" >"$folder/$name.port"
    host=127.0.0.1
    [[ $name != *tls && $name != mutual ]] || host=localhost
    listeners+=("${name^^}://127.0.0.1:$port")
    advertised+=("${name^^}://$host:$port")
  done
  local IFS=, security=org.apache.kafka.common.security
  cat <<SETTINGS
process.roles=broker,controller
node.id=1
log.dirs=$folder/data
listeners=${listeners[*]}
advertised.listeners=${advertised[*]}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAIN:PLAINTEXT,TLS:SSL,MUTUAL:SSL,SASL:SASL_PLAINTEXT,SASLTLS:SASL_SSL
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$(<"$folder/controller.port")
inter.broker.listener.name=PLAIN
ssl.keystore.type=PEM
ssl.keystore.location=$folder/broker.store
ssl.truststore.type=PEM
ssl.truststore.location=$folder/ca.pem
listener.name.mutual.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
allow.everyone.if.no.acl.found=true
# On, so that a client that would make a topic by asking for it is caught.
auto.create.topics.enable=true
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
num.network.threads=1
num.io.threads=2
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=4194304
log.index.size.max.bytes=65536
# Longer than a busy machine stalls, since there is no other broker to take over.
broker.session.timeout.ms=60000
SETTINGS
  for name in listener.name.{sasl,sasltls}; do
    echo "$name.plain.sasl.jaas.config=$security.plain.PlainLoginModule required user_iruka=\"$password\";"
    printf '%s\n' "$name".scram-sha-{256,512}".sasl.jaas.config=$security.scram.ScramLoginModule required;"
  done
}
