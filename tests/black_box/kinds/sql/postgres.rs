use iruka_store::testing::service;
use iruka_tests::{Server, assert_contains};
use serde_json::json;

use super::{AWKWARD, Rig, changed, rig_with_database, unique_name};

const SLEEPERS: &str = "SELECT count(*) AS v FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";

#[test]
fn a_script_runs_in_order_on_one_connection() {
    let Some(url) = service("IRUKA_TEST_POSTGRES") else { return };
    let (rig, database) = rig_with_database(&url);
    let script = "CREATE TEMP TABLE seen (n serial, what text); -- one; two\n\
        INSERT INTO seen (what) VALUES ('a;b');;\n/* three; */\n\
        DO $body$ BEGIN\n  INSERT INTO seen (what) VALUES ('c');\n  RAISE NOTICE 'in; the block';\nEND $body$;\n\
        SELECT string_agg(what, ' ' ORDER BY n) AS v FROM seen;\n-- the end;\n";
    let ran = rig.wait(
        rig.start_one(json!({"connection": "db", "query": script.replace('\n', "\r\n"), "outputs": ["v"]})),
    );
    assert_eq!(ran.output("it", "v"), "a;b c");
    let log = ran.log("it");
    let begun =
        Vec::from_iter(log.lines().filter_map(|line| line.strip_prefix("[query, line ")?.split(']').next()));
    assert_eq!(begun, ["1", "2", "4", "8"], "{log}");
    assert_contains!(log, "NOTICE: in; the block\n", "1 row changed");

    let ran = rig.run(
        r#"
  values:
    sql:
      connection: db
      pre: ["CREATE TABLE orders_${dt} AS SELECT date '2026-01-15' AS day"]
      query: |
        SELECT ${awkward} AS whole, '<${awkward}>' AS part, day = ${dt} AS same, current_setting('TimeZone') AS zone
        FROM orders_${dt} LIMIT ${n}
      outputs: [whole, part, same, zone]
  wrong:
    sql:
      connection: db
      transaction: true
      query: |
        CREATE TABLE undone (a int);
        SELECT a,
          nothing_such
        FROM undone
  open: {sql: {connection: db, query: "BEGIN; CREATE TABLE forgotten (a int)"}}
  copy: {sql: {connection: db, query: COPY (SELECT 1) TO STDOUT}}
  define:
    sql:
      connection: db
      query: |
        CREATE PROCEDURE tally(word text, OUT size int, INOUT counter int) LANGUAGE plpgsql AS $$
        BEGIN size := length(word); COMMIT; counter := counter + 1; END $$
  call:
    after: define
    procedure: {connection: db, name: tally, args: ["${dt}", {out: letters}, {out: next, in: "${n}"}]}
"#,
    );
    let values = ["whole", "part", "same", "zone"].map(|name| ran.output("values", name));
    assert_eq!(values, [AWKWARD, &format!("<{AWKWARD}>"), "true", "Asia/Shanghai"]);
    ran.failed(
        "wrong",
        "query, line 3, in `SELECT a, nothing_such FROM undone`: column \"nothing_such\" does not exist",
    );
    ran.failed("open", "left a transaction open");
    ran.failed("copy", "COPY cannot use STDIN or STDOUT");
    assert_eq!((ran.output("call", "letters"), ran.output("call", "next")), ("8", "3"));
    assert_eq!(rig.value("SELECT count(*) AS v FROM pg_class WHERE relname IN ('undone', 'forgotten')"), "0");

    let jdbc = changed(&url, None, &database).replace("postgres://", "jdbc:postgresql://");
    rig.connect("db", &format!("{jdbc}?timezone=Europe/Paris&currentSchema=a,b"));
    assert_eq!(
        rig.value("SELECT current_setting('TimeZone') || current_setting('search_path') AS v"),
        "Europe/Parisa,b"
    );
}

#[test]
fn a_session_is_used_again_as_new_and_a_dead_one_is_replaced() {
    let Some(url) = service("IRUKA_TEST_POSTGRES") else { return };
    let (rig, _) = rig_with_database(&url);
    let process = rig.value(
        "CREATE TABLE once (a int); CREATE TEMP TABLE t (a int); SET search_path = elsewhere; SET TIME ZONE 'UTC'; \
         PREPARE p AS SELECT 1; SELECT pg_advisory_lock(1); SET ROLE pg_monitor; SELECT pg_backend_pid() AS v",
    );
    let state = "SELECT concat_ws(' ', pg_backend_pid(), to_regclass('t'), current_schema, current_setting('TimeZone'), \
        current_user = session_user, (SELECT count(*) FROM pg_prepared_statements), \
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())) AS v";
    assert_eq!(rig.value(state), format!("{process} public Asia/Shanghai t 0 0"));

    rig.sql("admin", &format!("SELECT pg_terminate_backend({process}, 60000)")).succeeded("it");
    assert_eq!(rig.value("INSERT INTO once VALUES (1); SELECT count(*) AS v FROM once"), "1");
    rig.sql("db", "INSERT INTO once VALUES (2); SELECT pg_terminate_backend(pg_backend_pid())")
        .failed("it", "terminating");
    assert_eq!(rig.value("SELECT count(*) AS v FROM once"), "2");
}

#[test]
fn a_stop_ends_the_query_on_the_server_or_says_that_it_could_not() {
    let Some(url) = service("IRUKA_TEST_POSTGRES") else { return };
    let (rig, database) = rig_with_database(&url);
    let user = unique_name();
    rig.sql("db", &format!("CREATE ROLE {user} LOGIN PASSWORD 'word-5d1c' CONNECTION LIMIT 1"))
        .succeeded("it");
    rig.connect("single", &changed(&url, Some(&format!("{user}:word-5d1c")), &database));

    let stubborn = "DO $$ BEGIN LOOP BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN NULL; END; END LOOP; END $$";
    for query in ["SELECT pg_sleep(600)", stubborn] {
        let log = rig.stop_when_running(json!({"connection": "db", "query": query}), SLEEPERS);
        assert!(!log.contains("may still be running"), "{log}");
        assert_eq!(rig.value(SLEEPERS), "0");
    }
    let log =
        rig.stop_when_running(json!({"connection": "single", "query": "SELECT pg_sleep(600)"}), SLEEPERS);
    assert_contains!(log, "could not be cancelled, and may still be running", "too many connections");
    rig.sql("admin", &format!("DROP DATABASE {database} WITH (FORCE)")).succeeded("it");
}

#[test]
fn rows_go_by_in_bounded_memory() {
    let Some(url) = service("IRUKA_TEST_POSTGRES") else { return };
    let (rig, _) = rig_with_database(&url);
    let peak = || rig.server.sandbox.processes().iter().map(|process| process.peak_memory()).max().unwrap();
    let before = peak();
    let query = "SELECT repeat('x', 4000) AS x, generate_series(1, 50000) AS n";
    let sql = json!({"connection": "db", "query": query, "outputs": {"total": "count"}, "expect": {"values": {"n": {"min": 1}}}});
    assert_eq!(rig.wait(rig.start_one(sql)).output("it", "total"), "50000");
    assert!(peak() - before < 40 << 20, "200 MB of rows took {} bytes", peak() - before);
}

#[test]
fn a_failed_login_shows_its_password_nowhere() {
    let Some(url) = service("IRUKA_TEST_POSTGRES") else { return };
    // The server repeats the user's name, which here is the password too.
    let rig = Rig::new(&changed(&url, Some("Word-9f2e:Word-9f2e"), "postgres"));
    let ran = rig.sql("db", "SELECT 1");
    ran.failed("it", "connection `db`: PostgreSQL answered: password authentication failed for user \"***\"");
    let exported = rig.team.get(format!("/workflows/{}", ran.run.workflow)).ok::<serde_json::Value>();
    let shown = format!("{} {:?} {exported} {}", ran.log("it"), ran.run, rig.test_connection("db", 1));
    assert!(!shown.contains("Word-9f2e"), "{shown}");
}

#[test]
fn irukas_own_database_is_refused() {
    let Some(url) = service("IRUKA_TEST_POSTGRES") else { return };
    let store = changed(&url, None, &rig_with_database(&url).1);
    let rig = Rig::on(Server::start_with(&format!("--database-url {store}")), &store);
    rig.sql("db", "SELECT * FROM token").failed("it", "this database holds Iruka's own tables");
    assert_contains!(rig.test_connection("db", 1), "this database holds Iruka's own tables");
}
