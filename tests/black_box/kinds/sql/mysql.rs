use iruka_store::testing::service;
use iruka_tests::assert_contains;
use serde_json::json;

use super::{AWKWARD, changed, rig_with_database};

#[test]
fn scripts_and_procedures_run_in_the_servers_own_mode() {
    let Some(url) = service("IRUKA_TEST_MARIADB") else { return };
    let (rig, database) = rig_with_database(&url);
    rig.server.sandbox.write("private.csv", "1\n");
    let private = rig.server.sandbox.path("private.csv");
    assert_contains!(rig.test_connection("db", 0), "signed in as iruka to MySQL ", "MariaDB");
    let ran = rig.run(
        &r#"
  define:
    sql:
      connection: db
      query: |
        CREATE TABLE t_${dt} (a int PRIMARY KEY, flag bit(1), day date);
        DROP TABLE IF EXISTS missing;
        CREATE PROCEDURE tally(word text, OUT size int, INOUT counter int)
        BEGIN
          SELECT 'on the way' AS note;
          SET size = char_length(word); SET counter = counter + 1;
        END;
        INSERT INTO t_${dt} VALUES (1, 1, '0000-00-00'), (2, 0, NULL);
        SELECT ROW_COUNT() AS inserted
      outputs: [inserted]
  values:
    after: define
    sql:
      connection: db
      query: |
        SELECT ${awkward} AS whole, '<${awkward}>' AS part, flag, day, @@time_zone AS zone,
          @@sql_mode = @@global.sql_mode AS same
        FROM t_${dt} ORDER BY a LIMIT ${n}
      outputs: {whole: first, part: first, flag: list, day: list, zone: first, same: first}
  call:
    after: define
    procedure: {connection: db, name: tally, args: ["${dt}", {out: letters}, {out: next, in: "${n}"}]}
  wrong:
    after: define
    sql:
      connection: db
      transaction: true
      query: |
        INSERT INTO t_${dt} (a) VALUES (3);
        SELECT a
        FROM WHERE
  open: {after: define, sql: {connection: db, query: "SET autocommit = 0; INSERT INTO t_${dt} (a) VALUES (4)"}}
  local: {after: define, sql: {connection: db, query: "LOAD DATA LOCAL INFILE 'PRIVATE' INTO TABLE t_${dt} (a)"}}
"#
        .replace("PRIVATE", private.to_str().unwrap()),
    );
    assert_eq!(ran.output("define", "inserted"), "2");
    assert_eq!(ran.log("define").matches("Note 1051: Unknown table").count(), 1, "{}", ran.log("define"));
    let values = ["whole", "part", "flag", "day", "zone", "same"].map(|name| ran.output("values", name));
    assert_eq!(
        values,
        [AWKWARD, &format!("<{AWKWARD}>"), r#"["1","0"]"#, r#"["0000-00-00",null]"#, "+08:00", "1"]
    );
    assert_eq!((ran.output("call", "letters"), ran.output("call", "next")), ("8", "3"));
    assert_contains!(ran.log("call"), "on the way");
    ran.failed("wrong", "query, line 3, in `SELECT a FROM WHERE`: You have an error in your SQL syntax");
    ran.failed("open", "left a transaction open");
    ran.failed("local", "local infile");
    let after_ddl = |query: &str| {
        let pre = ["CREATE TABLE IF NOT EXISTS other (a int)"];
        rig.wait(rig.start_one(json!({"connection": "db", "transaction": true, "pre": pre, "query": query})))
    };
    after_ddl("DELETE FROM t_${dt}; SELECT absent").failed("it", "The transaction is rolled back");
    assert_eq!(rig.value("SELECT count(*) AS v FROM t_${dt}"), "2");
    after_ddl("DELETE FROM t_${dt} WHERE a = 2").succeeded("it");
    assert_eq!(rig.value("SELECT count(*) AS v FROM t_${dt}"), "1");

    let jdbc = changed(&url, None, &database);
    rig.connect("db", &format!("jdbc:{jdbc}?useSSL=false&characterEncoding=utf8&timezone=America/New_York"));
    assert_contains!(
        rig.sql("db", "SELECT 1").succeeded("it"),
        "does not know America/New_York, so the session has its present offset, -0"
    );
    rig.connect("db", &format!("{jdbc}?sslmode=require"));
    rig.sql("db", "SELECT 1").failed("it", "TLS");
}

#[test]
fn only_an_untouched_session_is_used_again_and_a_stop_ends_a_query() {
    let Some(url) = service("IRUKA_TEST_MARIADB") else { return };
    let (rig, database) = rig_with_database(&url);
    let id = "SELECT CONNECTION_ID() AS v";
    let first = rig.value(id);
    assert_eq!(rig.value(id), first);
    rig.sql("admin", &format!("KILL {first}")).succeeded("it");
    assert_ne!(rig.value(id), first);

    rig.sql("db", "SELECT @left := 1").succeeded("it");
    assert_eq!(rig.value("SELECT @left IS NULL AS v"), "1");
    rig.sql("db", "USE mysql").succeeded("it");
    assert_eq!(rig.value("SELECT DATABASE() AS v"), database);

    let sleepers = "SELECT count(*) AS v FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User sleep'";
    let log = rig.stop_when_running(
        json!({"connection": "db", "query": "SELECT SLEEP(600); CREATE TABLE later (a int)"}),
        sleepers,
    );
    assert!(!log.contains("may still be running") && !log.contains("later"), "{log}");
    assert_eq!(rig.value(sleepers), "0");
}
