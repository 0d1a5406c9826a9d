use iruka_store::testing::service;
use iruka_tests::assert_contains;
use serde_json::json;

use super::{AWKWARD, changed, rig_with_database};

#[test]
fn a_task_has_a_session_and_a_late_error_fails_it() {
    let Some(url) = service("IRUKA_TEST_CLICKHOUSE") else { return };
    let (rig, database) = rig_with_database(&url);
    assert_contains!(rig.test_connection("db", 0), "signed in as iruka to ClickHouse ");
    let ran = rig.run(
        r#"
  session:
    sql:
      connection: db
      query: |
        CREATE TEMPORARY TABLE t_${dt} (a Nullable(String));
        INSERT INTO t_${dt} VALUES (${awkward}), (NULL), ('\\N');
        SELECT a, currentDatabase() AS home, 1 AS `x=y` FROM t_${dt}
      outputs: {a: list, home: first, total: count}
  next: {after: session, sql: {connection: db, query: "SELECT * FROM t_${dt}"}}
  late: {sql: {connection: db, query: SELECT throwIf(number = 900000) AS filler FROM system.numbers}}
  lookalike: {sql: {connection: db, query: "SELECT 'Code: 395. DB::Exception: no' AS v", outputs: [v]}}
  none: {sql: {connection: db, query: SELECT 1 WHERE 0, expect: {rows: 0}}}
  totals:
    sql: {connection: db, query: "SELECT count() AS n FROM numbers(4) GROUP BY number % 2 WITH TOTALS", outputs: {n: list}}
  format: {sql: {connection: db, query: SELECT 1 FORMAT JSON}}
  transaction: {sql: {connection: db, query: SELECT 1, transaction: true}}
"#,
    );
    assert_eq!(ran.output("session", "a"), json!([AWKWARD, null, "\\N"]).to_string());
    assert_eq!((ran.output("session", "home"), ran.output("session", "total")), (&*database, "3"));
    assert_contains!(ran.log("session"), "| x=y\n");
    ran.failed("next", "Code: 60");
    ran.failed("late", "Code: 395");
    assert_eq!(ran.output("lookalike", "v"), "Code: 395. DB::Exception: no");
    assert_eq!(ran.output("totals", "n"), r#"["2","2"]"#);
    ran.failed("format", "leave out any FORMAT");
    ran.failed("transaction", "ClickHouse has no transactions");
    let zone = rig.value("SELECT timezone() AS v");
    let says_so = ran.succeeded("none").contains("does not let a session choose its zone");
    assert_eq!(zone == "Asia/Shanghai", !says_so);

    let running =
        format!("SELECT count() AS v FROM system.processes WHERE query LIKE 'SELECT sleep%{database}%'");
    let endless = format!("SELECT sleep(0.1) AS {database} FROM system.numbers SETTINGS max_block_size = 1");
    let log = rig.stop_when_running(json!({"connection": "db", "query": endless}), &running);
    assert!(!log.contains("may still be running"), "{log}");
    assert_ne!(rig.value(&running), "1");

    rig.connect("db", &changed(&url, Some("iruka:wrong-4b7a"), ""));
    assert_contains!(rig.test_connection("db", 1), "password");
}
