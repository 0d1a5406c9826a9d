//! `sql` through the real beeline.

use std::net::{TcpListener, TcpStream};

use iruka_tests::{Running, assert_contains, eventually, own_loopback};
use serde_json::{Value, json};

use super::{AWKWARD, Bench, PASSWORD};

const LOGIN: &str = r#"
    public class Login implements org.apache.hive.service.auth.PasswdAuthenticationProvider {
        public void Authenticate(String user, String password) throws javax.security.sasl.AuthenticationException {
            if (!user.equals("etl") || !password.equals(System.getenv("PASSWORD"))) {
                throw new javax.security.sasl.AuthenticationException("wrong password");
            }
        }
    }"#;

const SHOUT: &str = r#"
    public class Shout extends org.apache.hadoop.hive.ql.exec.UDF {
        public String evaluate(String text) { return text.toUpperCase(); }

        public String evaluate(String file, Long row) throws Exception {
            java.nio.file.Files.writeString(java.nio.file.Path.of(file), "running");
            try {
                Thread.sleep(Long.MAX_VALUE);
            } finally {
                java.nio.file.Files.writeString(java.nio.file.Path.of(file), "ended");
            }
            return file;
        }
    }"#;

/// Spark's Thrift server, which checks passwords, and its address. It also leaves `shout.jar` in the sandbox.
fn thrift_server(bench: &Bench) -> (Running, String) {
    bench.sandbox().write("Login.java", LOGIN);
    bench.sandbox().write("Shout.java", SHOUT);
    let jars = format!("{}/jars/*", bench.env["SPARK_HOME"].as_str().unwrap());
    bench
        .program("JAVA_HOME", "javac")
        .args("-proc:none -d . Login.java Shout.java -cp")
        .arg(jars)
        .succeeds();
    bench.program("JAVA_HOME", "jar").args("cf shout.jar Shout.class").succeeds();
    bench.sandbox().write("login/Login.class", std::fs::read(bench.sandbox().path("Login.class")).unwrap());

    let address = TcpListener::bind((own_loopback(), 0)).unwrap().local_addr().unwrap();
    let settings = [
        &format!("hive.server2.thrift.bind.host={}", address.ip()),
        &format!("hive.server2.thrift.port={}", address.port()),
        "hive.server2.authentication=CUSTOM",
        "hive.server2.custom.authentication.class=Login",
        "hive.server2.enable.doAs=false",
        "javax.jdo.option.ConnectionURL=jdbc:derby:memory:tables;create=true",
        &format!("hive.exec.scratchdir={}", bench.sandbox().path("scratch").display()),
    ];
    let start = "--driver-class-path login --class org.apache.spark.sql.hive.thriftserver.HiveThriftServer2 spark-internal";
    let command = bench.program("SPARK_HOME", "spark-submit").env("PASSWORD", PASSWORD).args(start);
    let server =
        settings.iter().fold(command, |command, setting| command.arg("--hiveconf").arg(setting)).spawn();
    eventually("the Thrift server listens", || TcpStream::connect(address).is_ok());
    (server, address.to_string())
}

#[test]
fn sql_runs_on_sparks_thrift_server() {
    let Some(bench) = Bench::real() else { return };
    let (_server, address) = thrift_server(&bench);
    bench.connect("lake", &format!("jdbc:hive2://{address}/default;user=etl"));
    bench.connect("stranger", &format!("spark://other@{address}/default"));
    let marker = bench.sandbox().path("post");
    let run = bench.run(json!({
        "values": {"sql": {
            "connection": "lake",
            "jars": "shout.jar",
            "functions": {"shout": "Shout"},
            "pre": "CREATE TEMPORARY VIEW v AS SELECT ${awkward} AS exact, 'in ${spaced}' AS inside; -- it's done",
            "query": "SELECT\texact, inside, shout(inside) AS loud, current_timezone() AS zone, NULL AS nothing,\n\
                      'a\\\\' AS own, '\t--;\n b' AS raw, '$${setValue(loud=no)}' AS mark, '/>\\niruka-done\\n' AS last\n\
                      FROM v, range(30)",
            "outputs": {
                "exact": "first", "inside": "first", "loud": "first", "zone": "first", "own": "first", "raw": "first",
                "last": "first", "nothing": "list", "rows": "count",
            },
            "limit": 2,
            "preview": 3,
            "expect": {"rows": 30, "values": {"inside": "in ${spaced}"}},
        }},
        "unexpected": {"sql": {
            "connection": "lake",
            "query": "SELECT 0 AS n",
            "expect": {"values": {"n": {"min": 1}}},
            "post": format!("INSERT OVERWRITE LOCAL DIRECTORY '{}' USING text SELECT 'ran'", marker.display()),
        }},
        "failing": {"sql": {"connection": "lake", "query": "SELECT 1; SELECT absent; SELECT 'later'"}},
        "refused": {"sql": {"connection": "stranger", "query": "SELECT 1"}},
    }));
    bench.assert_ended(&run, "values", "succeeded");
    assert_eq!(
        json!(run.task("values").outputs),
        json!({
            "exact": AWKWARD, "inside": "in a b;c", "loud": "IN A B;C", "zone": "Asia/Shanghai", "own": "a\\",
            "raw": "\t--;\n b", "last": "/>\niruka-done\n", "nothing": "[null,null]", "rows": "30",
        })
    );
    assert_contains!(bench.log(&run, "values"), "30 rows, of which 3 shown");
    assert_eq!(run.outline(), "failed: values succeeded, unexpected failed, failing failed, refused failed");
    assert_contains!(run.task("unexpected").reason(), "expected `n` to be at least 1, but it is 0");
    assert!(!marker.exists());
    assert_contains!(run.task("failing").reason(), "statement 2 of `query` failed");
    let log = bench.log(&run, "failing");
    assert!(log.contains("`absent` cannot be resolved") && !log.contains("later"), "{log}");
    assert_contains!(run.task("refused").reason(), "connecting failed");
    let log = bench.log(&run, "refused");
    assert!(log.contains("Error validating the login") && !log.contains("p@ss"), "{log}");

    let state = bench.sandbox().path("state");
    let query = format!("SELECT shout('{}', id) FROM range(1)", state.display());
    let sql =
        json!({"connection": "lake", "jars": "shout.jar", "functions": {"shout": "Shout"}, "query": query});
    let run = bench.start(json!({"endless": {"sql": sql}}));
    eventually("the query runs", || state.exists());
    bench.server.api.control(run, "stop");
    assert_eq!(bench.server.api.wait(run).state, "stopped");
    eventually("the server has ended the query", || bench.sandbox().read("state") == "ended");
}

#[test]
fn any_other_jdbc_url_runs_with_a_kerberos_ticket_of_the_attempts_own() {
    let Some(mut bench) = Bench::real() else { return };
    bench.install("kinit", r#"echo "kinit $* into ${KRB5CCNAME/$PWD/.} by $KRB5_CONFIG""#);
    bench.env["PATH"] = "${HOME}/tools/bin:${PATH}".into();
    let options = "keytab=/k/etl.keytab;keytab_principal=etl@CORP;krb5_conf=/dev/null";
    bench.connect("derby", &format!("jdbc:derby:memory:shop;create=true;user=etl;{options}"));
    let task = |sql: Value| json!({"sql": sql});
    let run = bench.run(json!({
        "derby": task(json!({
            "connection": "derby",
            "pre": ["CREATE TABLE t (a VARCHAR(20), d DATE)", "INSERT INTO t VALUES ('it''s -- a;', ${day})"],
            "query": "SELECT a, d FROM t",
            "outputs": {"all": "rows"},
        })),
        "transaction": task(json!({"connection": "derby", "query": "VALUES 1", "transaction": true})),
        "command": task(json!({"connection": "derby", "query": "!sh ls"})),
    }));
    bench.assert_ended(&run, "derby", "succeeded");
    assert_eq!(run.task("derby").outputs["all"], r#"[{"A":"it's -- a;","D":"2026-01-15"}]"#);
    assert_contains!(
        bench.log(&run, "derby"),
        "kinit -k -t /k/etl.keytab -- etl@CORP into FILE:./iruka-tickets by /dev/null",
        "-Djava.security.krb5.conf=/dev/null"
    );
    assert_contains!(run.task("transaction").reason(), "remove `transaction`");
    assert_contains!(run.task("command").reason(), "a command of the client's own");
}

#[test]
fn a_resource_is_copied_to_where_the_server_can_open_it() {
    let bench = Bench::with_stand_ins(&["hadoop"], r#"echo "hadoop $*"; [[ $2 == -put ]]"#);
    // It answers as Hive 2 does, with no zone.
    let beeline = r#"
        while read -r line; do
          case $line in
            '!sh echo '*) echo ${line##* };;
            *'SET hive.'*) printf '<resultset>\n  <result set="hive.local.time.zone is undefined"/>\n</resultset>\n';;
            *INSERT*) printf '<resultset>\n</resultset>\n';;
            *) echo "got $line" >&2;;
          esac
        done"#;
    bench.install("beeline", beeline);
    bench.sandbox().write("geo.jar", "");
    bench.connect("lake", "hive://etl@hs2.invalid/dw;jar_folder=hdfs:///udfs/");
    let write = "WITH a AS (SELECT 1) INSERT INTO t SELECT * FROM a";
    let run = bench.run(json!({
        "udf": {"sql": {"connection": "lake", "query": "SELECT 1", "jars": "geo.jar"}},
        "write": {"sql": {"connection": "lake", "query": write, "outputs": {"written": "count"}}},
    }));
    assert_contains!(run.task("write").reason(), "does not tell how many rows");
    bench.assert_ended(&run, "udf", "succeeded");
    let copy = "hdfs:///udfs/e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855.jar";
    assert_contains!(
        bench.log(&run, "udf"),
        format!("hadoop fs -put geo.jar {copy}"),
        format!("ADD JAR {copy};"),
        "uses its own and not Asia/Shanghai"
    );
}
