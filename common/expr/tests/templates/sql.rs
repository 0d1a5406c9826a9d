use iruka_expr::SqlDialect::{self, ClickHouse, Flink, Hive, MySql, Postgres, Sqlite, Standard, Trino};
use iruka_expr::{RenderError, SqlType, render_sql, split_sql};
use proptest::prelude::*;

use crate::support::{Case, check_outputs, hostile_values, joined, sample};

fn typed(dialect: SqlDialect, template: &str, kind: SqlType, x: &str) -> Result<String, RenderError> {
    render_sql(template, &|name| (name == "x").then_some(x), &|_| kind, dialect, 1 << 26)
}

fn render(dialect: SqlDialect, template: &str, x: &str) -> Result<String, RenderError> {
    typed(dialect, template, SqlType::Text, x)
}

#[test]
fn sqlite_reads_each_value_as_it_was() {
    const DRIVER: &str = r#"
import sqlite3, sys
for case in range(int(sys.argv[1])):
    row = sqlite3.connect(":memory:").execute(open(str(case), "rb").read().decode()).fetchone()
    sys.stdout.buffer.write("|".join(row).encode() + b"\x1e")
"#;
    let template = "SELECT ${x}, '${x}' AS [it's], /* ' ${x} */ 'a''${x}${x}' AS \"'\" -- ${x}";
    let case = |value: &String| Case {
        script: render(Sqlite, template, value).unwrap(),
        expected: "§|§|a'§§".replace('§', value),
    };
    check_outputs("python3", DRIVER, &Vec::from_iter(hostile_values(200).iter().map(case)));
}

#[test]
fn a_value_takes_the_form_of_its_place() {
    for (dialect, template, x, expected) in [
        (Postgres, "dt = ${x} -- ${x}", "2024-03-15", "dt = '2024-03-15' -- ${x}"),
        (Postgres, "t_${x}, ${x}.t, s.${x}, \"${x}\"", "订单_1", "t_订单_1, 订单_1.t, s.订单_1, \"订单_1\""),
        (Postgres, "t${x}, \"t${x}\"", "", "t, \"t\""),
        (Postgres, "${x}, 'a${x}'", r"\'", r"E'\\''',  E'a\\'''"),
        (Postgres, "DO $$ BEGIN PERFORM ${x}; END $$", "$$", r"DO $$ BEGIN PERFORM E'\044\044'; END $$"),
        (
            Postgres,
            "CREATE FUNCTION f() AS $f$ '${x}' $f$ LANGUAGE sql",
            "'",
            "CREATE FUNCTION f() AS $f$ '''' $f$ LANGUAGE sql",
        ),
        (Postgres, "LIMIT ${x}", "5", "LIMIT '5'"),
        (MySql, "\"it's ${x}\" # ${x}", "'\"", "'it''s ''\"' # ${x}"),
        (MySql, "${x}", r"a\b", r"CONCAT('a', LEFT('\\', 1), 'b')"),
        (MySql, "/*+ SET_VAR(a = ${x}) */ `${x}`, @${x}", "b1", "/*+ SET_VAR(a = b1) */ `b1`, @b1"),
        (MySql, r"'it\'s', ${x}", "2024-03-15 10:30:00", r"'it\'s', '2024-03-15 10:30:00'"),
        (MySql, "DELIMITER $$\nSELECT ${x}$$", "a", "DELIMITER $$\nSELECT 'a'$$"),
        (ClickHouse, "${x} // ${x}", "'\\\n", r"'\'\\\x0A' // ${x}"),
        (
            Hive,
            "${x}, \"${x}\"",
            "';\n!${a}",
            r#"'\047\073\012\041\044\173a\175', "\047\073\012\041\044\173a\175""#,
        ),
        (Hive, "'\\001${x}', r'\\d${x}'", "7", "'\\0017', r'\\d7'"),
        (Hive, "SET a.b=${x}; SELECT ${x}", "2024-03-15", "SET a.b=2024-03-15; SELECT '2024-03-15'"),
        (Hive, "ADD JAR /l/*/${x}; SET TIME ZONE ${x}", "a/b", "ADD JAR /l/*/a/b; SET TIME ZONE 'a/b'"),
        (Hive, "${hiveconf:db}${x}.t", "_1", "${hiveconf:db}_1.t"),
        (Flink, "SET 'k' = '${x}'", r"a\';", r"SET 'k' = 'a\'';'"),
        (Trino, "${x}'b'", "a\\", "'a\\' 'b'"),
        (Standard, "[${x}], a[${x}], q'[it's ${x}]'", "b", "[b], a['b'], q'[it's b]'"),
    ] {
        assert_eq!(render(dialect, template, x).as_deref(), Ok(expected), "{template}");
    }
}

#[test]
fn a_declared_type_decides_what_a_bare_value_is() {
    use SqlType::{Boolean, List, Number};
    for (dialect, template, kind, x, expected) in [
        (MySql, "a-${x}, a=${x}, (${x}), '${x}'", Number, "-5", "a-(-5), a= -5, (-5), '-5'"),
        (MySql, "LIMIT ${x}, ${x}", Number, "+5", "LIMIT 5, 5"),
        (Postgres, "${x}::text", Number, "-1.5e3", "(-1.5e3)::text"),
        (Postgres, "${x}", Number, "", "NULL"),
        (Trino, "${x}", Boolean, "false", "FALSE"),
        (
            Trino,
            "IN (${x})",
            List,
            r#"["it's", 12345678901234567890123, true, null]"#,
            "IN ('it''s', 12345678901234567890123, TRUE, NULL)",
        ),
        (Trino, "(a, b) IN ${x}", List, r#"[[1, "a"], [2, "b"]]"#, "(a, b) IN ((1, 'a'), (2, 'b'))"),
        (Postgres, "a NOT IN (${x}), ARRAY[${x}]", List, "[]", "a  <> ALL ('{}'), ARRAY[]"),
        (Sqlite, "a IN (${x})", List, "", "a IN ()"),
    ] {
        assert_eq!(typed(dialect, template, kind, x).as_deref(), Ok(expected), "{template}");
    }
    for (kind, x) in
        [(Number, "1; DROP"), (Number, "inf"), (Boolean, "1"), (List, "1, 2"), (List, "[{}]"), (List, "[]")]
    {
        assert!(matches!(typed(Trino, "f(${x})", kind, x), Err(RenderError::NoSafeForm { .. })), "{x}");
    }
}

#[test]
fn a_value_with_no_safe_form_is_refused_by_name() {
    for (dialect, template, x, words) in [
        (Postgres, "t_${x}", "a-b", "only letters, digits and `_`"),
        (Postgres, "\"${x}\"", "a\"", "only letters"),
        (Postgres, "U&'${x}'", "\\0027", "only letters"),
        (Postgres, "1-${x}${x}-1", "", "is empty"),
        (Postgres, "${x}${x}'\\'", "E", "prefix"),
        (Postgres, "SELECT $$ ${x} $$", "a", "dollar-quoted"),
        (Postgres, "DO $$ '${x}' $$ LANGUAGE plperl", "a", "dollar-quoted"),
        (Postgres, "DO $a$ '$$${x}$' $a$", "a", "dollar quote"),
        (Postgres, r"E'\${x}'", "a", "backslash"),
        (Postgres, r"E'\x2${x}'", "7", "backslash"),
        (Postgres, r"'C:\', ${x}", "a OR b", "server's settings"),
        (Postgres, "${x}", "a\0", "NUL"),
        (MySql, r"'it\'s', ${x}", "OR 1 #", "server's settings"),
        (MySql, "1 --1 + ${x}", "\nOR 1 #", "server's settings"),
        (MySql, "/*!50000 ${x} */", "a", "`/*! */`"),
        (MySql, "/*+ ${x} */", "*/", "only letters"),
        (MySql, "N'${x}'", "\\", "prefix"),
        (MySql, "LIMIT ${x}", "5", "`type: integer`"),
        (MySql, "LIMIT 5, ${x}", "5", "`type: integer`"),
        (Trino, "FETCH FIRST ${x} ROWS ONLY", "5", "`type: integer`"),
        (Hive, "r'${x}'", "'", "raw string"),
        (Hive, "SET a=${x}", "1;DROP TABLE t", "such as SET"),
        (Hive, "!sh echo ${x}", "a", "command of the client"),
        (Flink, "${x}", "a;\nDROP TABLE t", "line break"),
        (Flink, "${x}", "a; --", "could end the statement"),
        (Standard, "${x}", "\\", "no safe form"),
    ] {
        let message = render(dialect, &format!("\n{template}"), x).expect_err(template).to_string();
        assert!(message.starts_with("`${x}` on line 2 ") && message.contains(words), "{template}: {message}");
    }
}

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "${x}", "${x}", "${x}", " ${x} ", "'${x}'", " ", " ", "\n", "\r", ";", "; ", "'", "'a'", "\"", "\"a\"", "`a`", "\\", "-", "-- ",
    "#", "/*", "*/", "/* a */", "/*+", "/*!", "$", "$$", "DO $$ ", " $$", "E", "r", "q", "U&", "[", "]", "(", ")", ".", "é", "‘",
    "SET ", "!", " IN ", "DELIMITER ",
];

/// However a value is spelled, a script is cut as it is with a harmless one.
#[test]
fn no_value_adds_a_statement_or_leaves_a_quote_open() {
    let values = prop::sample::select(hostile_values(100));
    let mut rendered = 0;
    for (template, value) in sample((joined(TOKENS, 8), values), 12_000) {
        for dialect in SqlDialect::ALL {
            let _ = split_sql(&template, dialect);
            let (Ok(script), Ok(harmless)) =
                (render(dialect, &template, &value), render(dialect, &template, "z"))
            else {
                continue;
            };
            let count = |script: &str| split_sql(script, dialect).map(|statements| statements.len()).ok();
            assert!(!script.contains('\0'), "{dialect:?}: {template:?} gave {script:?}");
            assert_eq!(count(&script), count(&harmless), "{dialect:?}: {template:?} gave {script:?}");
            rendered += 1;
        }
    }
    assert!(rendered > 40_000, "only {rendered} were rendered");
}

#[test]
fn a_value_shows_hive_and_beeline_nothing_that_they_look_for() {
    for value in hostile_values(300) {
        let script = render(Hive, "${x}", &value).unwrap();
        let inner = &script[1..script.len() - 1];
        assert!(
            !inner.contains(['\'', '"', ';', '$', '{', '!', '#', '\n', '\r', '\t']) && !inner.contains("--")
        );
        let mut parts = inner.split('\\');
        let mut read = parts.next().unwrap().to_owned();
        for part in parts {
            read.push(char::from(u8::from_str_radix(&part[..3], 8).unwrap()));
            read.push_str(&part[3..]);
        }
        assert_eq!(read, value);
    }
}

/// At a square of these sizes it would not end.
#[test]
fn long_scripts_are_read_in_one_pass() {
    for unit in ["${x},", "a${x}", "'${x}';", "/* ${x} */", "$a", "(", "BEGIN "] {
        for (dialect, around) in [(Postgres, "DO $$ § $$"), (MySql, "§"), (Hive, "SELECT \"§\"")] {
            let script = render(dialect, &around.replace('§', &unit.repeat(50_000)), "v").unwrap();
            assert!(split_sql(&script, dialect).is_ok(), "{unit}");
        }
    }
}
