use iruka_expr::SqlDialect::{self, ClickHouse, Flink, Hive, MySql, Postgres, Sqlite, Trino};
use iruka_expr::split_sql;
use proptest::prelude::*;

use crate::support::sample;

fn split(dialect: SqlDialect, script: &str) -> Vec<String> {
    split_sql(script, dialect).expect(script).into_iter().map(|statement| statement.text).collect()
}

#[test]
fn a_script_from_windows_gives_its_statements_and_their_lines() {
    let script = "\u{feff}-- set up; twice\r\nCREATE TABLE t (a text);;\r\nINSERT INTO t VALUES ('a;\r\nb'); /* ; */\r\n\
                  DO $x$ BEGIN PERFORM $$;$$; END $x$;\r\n-- the end;";
    let statements = split_sql(script, Postgres).unwrap();
    assert_eq!(
        Vec::from_iter(statements.iter().map(|statement| (statement.line, statement.text.as_str()))),
        [
            (2, "CREATE TABLE t (a text)"),
            (3, "INSERT INTO t VALUES ('a;\r\nb')"),
            (5, "DO $x$ BEGIN PERFORM $$;$$; END $x$")
        ]
    );
}

/// Each is one statement.
const WHOLE: &[(SqlDialect, &str)] = &[
    (Postgres, r#"SELECT ';', E'\';', "a;b", a$$b, $1 /* /* ; */ ; */ + '\'"#),
    (Postgres, "/*+ SeqScan(t) */ SELECT a # b FROM t"),
    (Postgres, "BEGIN"),
    (Postgres, "END"),
    (Postgres, "CREATE OR REPLACE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; SELECT 2; END"),
    (Postgres, "CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b)"),
    (Sqlite, "SELECT [a;b], `;`, '\\' /* /* ; */ + 1"),
    (Sqlite, "BEGIN IMMEDIATE"),
    (Sqlite, "CREATE TABLE trigger (begin int)"),
    (Sqlite, "CREATE TEMP TRIGGER g AFTER INSERT ON t WHEN new.begin BEGIN SELECT CASE WHEN a THEN 1 END; SELECT 2; END"),
    (MySql, "SELECT '\\';', \"\\\";\", `;`, 1--1 # ;\n + 1"),
    (MySql, "/*!40101 SET NAMES utf8 */"),
    (MySql, "BEGIN"),
    (MySql, "CREATE TABLE IF NOT EXISTS event (begin int, end int)"),
    (MySql, "DROP PROCEDURE IF EXISTS p"),
    (MySql, "CREATE PROCEDURE IF NOT EXISTS p() SELECT IF(a, 1, 2), begin FROM t"),
    (MySql, "CREATE FUNCTION f() RETURNS text CHARACTER SET utf8 BEGIN RETURN REPEAT('a', 2); END"),
    (MySql, "CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW IF new.a THEN SET new.end = 1; END IF"),
    (MySql, "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO BEGIN DO 1; END"),
    (MySql, "BEGIN NOT ATOMIC FOR i IN 1..3 DO IF i THEN SELECT i; END IF; END FOR; END"),
    (
        MySql,
        "CREATE DEFINER = `a`@`%` PROCEDURE p(begin int) main: BEGIN
           DECLARE EXIT HANDLER FOR SQLEXCEPTION, NOT FOUND BEGIN ROLLBACK; END;
           DECLARE CONTINUE HANDLER FOR 1062 SET @a = IF(1, 2, 3);
           l: LOOP IF a THEN LEAVE l; ELSEIF b THEN BEGIN END; ELSE SET a = CASE WHEN b THEN IF(1, 2, 3) END; END IF;
           END LOOP l;
           WHILE a DO CASE a WHEN 1 THEN DROP TABLE IF EXISTS t; END CASE; END WHILE;
           REPEAT SELECT begin, end FROM t FOR UPDATE; UNTIL a END REPEAT;
         END main",
    ),
    (ClickHouse, "SELECT '\\';', `\\`;`, $a$;$a$ #! ;\n + 1"),
    (Trino, "WITH FUNCTION f() RETURNS int BEGIN DECLARE a int; RETURN a; END SELECT f(), '\\'"),
    (Hive, "SELECT /*+ MAPJOIN(t) */ '\\';', \";\", r'\\'"),
    (Hive, "ADD JAR /lib/*.jar"),
    (Hive, "!sh echo it's"),
    (Flink, "EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT CASE WHEN b THEN 1 END; INSERT INTO b SELECT 2; END"),
    (Flink, "BEGIN STATEMENT SET"),
];

#[test]
fn statements_come_back_whole_however_they_are_strung_together() {
    let gaps = prop::sample::select(&[";\n", ";\r\n", ";\n;;", ";\n-- it's; over\n", ";\n/* ';' */ "][..]);
    for picks in sample(prop::collection::vec((0..WHOLE.len(), gaps), 20), 200) {
        for dialect in SqlDialect::ALL {
            let own = picks.iter().filter(|(index, _)| WHOLE[*index].0 == dialect);
            let script: String = own.clone().flat_map(|(index, gap)| [WHOLE[*index].1, gap]).collect();
            assert_eq!(split(dialect, &script), Vec::from_iter(own.map(|(index, _)| WHOLE[*index].1)));
        }
    }
}

#[test]
fn a_delimiter_holds_until_the_next() {
    let script = "delimiter $$\r\nCREATE PROCEDURE p() BEGIN SELECT '$$'; END$$\nSELECT 1;$$\nDELIMITER ;\nCALL p(); CALL p()";
    assert_eq!(
        split(MySql, script),
        ["CREATE PROCEDURE p() BEGIN SELECT '$$'; END", "SELECT 1", "CALL p()", "CALL p()"]
    );
}

#[test]
fn a_command_line_client_is_shown_no_comments() {
    assert_eq!(split(Hive, "# a\nSELECT 1 -- it's;\n+/* ;\n */2 -- end"), ["SELECT 1  \n+ \n2"]);
}

#[test]
fn what_is_left_open_is_an_error_with_its_line() {
    for (dialect, open, words) in [
        (Postgres, "'a", "a quote that is never closed"),
        (Postgres, "\"a", "a quoted name"),
        (Postgres, "$a$ $$", "a dollar quote"),
        (Postgres, "/* /* */", "a comment"),
        (MySql, "'a\\'", "a quote"),
        (MySql, "DELIMITER GO", "DELIMITER"),
        (MySql, "CREATE PROCEDURE p() BEGIN SELECT 1;", "no END"),
    ] {
        let message = split_sql(&format!("SELECT 1;\r\n\r\n{open}\n"), dialect).unwrap_err().to_string();
        assert!(message.starts_with("line 3 ") && message.contains(words), "{message}");
    }
}
