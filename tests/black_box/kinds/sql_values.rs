//! What real servers make of rendered SQL, under each setting that changes how they read it.

use std::collections::HashMap;

use iruka_expr::SqlDialect::{self, ClickHouse, MySql, Postgres};
use iruka_expr::{SqlType, render_sql, split_sql};
use iruka_store::testing::service;
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection, Row};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "", "a", " ", "'", "''", "\"", "`", "\\", "\\\\", "\\'", "\\n", "\n", "\r\n", "\t", "\u{1a}", ";", "-- ", "#", "/*", "*/",
    "$$", "$body$", "%", "_", "?", "${x}", "' OR 1=1 -- ", "业务", "🐬", "’",
];

/// Each piece, and each pair of the first few.
fn values() -> Vec<String> {
    let pairs = PIECES[..12]
        .iter()
        .flat_map(|first| PIECES[..12].iter().map(move |second| [*first, second].concat()));
    PIECES.iter().map(|piece| piece.to_string()).chain(pairs).collect()
}

fn render(dialect: SqlDialect, template: &str, x: &str) -> String {
    let values = HashMap::from([("x", x), ("n", "-5"), ("none", "[]"), ("list", r#"["a\\", "it's"]"#)]);
    let kind = |name: &str| match name {
        "n" => SqlType::Number,
        "none" | "list" => SqlType::List,
        _ => SqlType::Text,
    };
    let script =
        render_sql(template, &|name| values.get(name).copied(), &kind, dialect, 1 << 20).expect(template);
    let [statement] = &split_sql(&script, dialect).unwrap()[..] else {
        panic!("not one statement: {script}")
    };
    statement.text.clone()
}

/// Queries, each with the texts of its one row.
fn cases(dialect: SqlDialect, places: &[(&str, &str)], truths: &[&str]) -> Vec<(String, Vec<String>)> {
    let select = |columns: Vec<String>| format!("SELECT {};", columns.join(", "));
    let template = select(places.iter().map(|(place, _)| place.to_string()).collect());
    let expected = |value: &str| places.iter().map(|(_, text)| text.replace('§', value)).collect();
    let mut cases: Vec<_> =
        values().iter().map(|value| (render(dialect, &template, value), expected(value))).collect();
    let tests = truths.iter().map(|truth| format!("CASE WHEN {truth} THEN 'yes' ELSE 'no' END"));
    cases.push((
        render(dialect, &select(tests.collect()), "2024-03-15"),
        vec!["yes".to_owned(); truths.len()],
    ));
    cases
}

const PLACES: [(&str, &str); 4] =
    [("${x}", "§"), ("'${x}'", "§"), ("'it''s ${x}${x}!'", "it's §§!"), ("'${x}'''", "§'")];
const TRUTHS: [&str; 6] = [
    "1-${n} = 6",
    "1!=${n}",
    "NOT (1 IN (${none}))",
    "'a' NOT IN (${none})",
    "'it''s' IN ${list}",
    "CAST('2024-03-15' AS DATE) = ${x}",
];

#[tokio::test]
async fn postgresql_reads_each_value_as_it_was() {
    let Some(url) = service("IRUKA_TEST_POSTGRES") else { return };
    let mut server = PgConnection::connect(&url).await.unwrap();
    let mut run = async |sql: String| {
        sqlx::raw_sql(AssertSqlSafe(sql.clone())).fetch_all(&mut server).await.expect(&sql)
    };
    let escaped = [(r"E'\t${x}\''", "\t§'"), ("E'a'\n'${x}'", "a§")];
    let truths = [&TRUTHS[..], &["${n}::text = '-5'", "cardinality(ARRAY[${none}]::int[]) = 0"]].concat();
    // From version 19 on it cannot be turned off.
    let can_turn_off =
        run("SELECT current_setting('server_version_num')::int < 190000".to_owned()).await[0].get(0);
    for setting in if can_turn_off { &["off", "on"][..] } else { &["on"] } {
        run(format!("SET standard_conforming_strings = {setting}")).await;
        let own_backslash = (*setting == "on").then_some((r"'\d ${x}'", r"\d §"));
        let places = [&PLACES[..], &escaped, own_backslash.as_slice()].concat();
        for (query, expected) in cases(Postgres, &places, &truths) {
            let row = run(query.clone()).await.remove(0);
            assert_eq!(
                Vec::from_iter((0..row.len()).map(|at| row.get::<String, _>(at))),
                expected,
                "{query}"
            );
        }
        let body = "DO $body$ BEGIN PERFORM set_config('my.x', ${x} || '<${x}>', false); END $body$;";
        for value in values() {
            run(render(Postgres, body, &value)).await;
            assert_eq!(run("SHOW my.x".to_owned()).await[0].get::<String, _>(0), format!("{value}<{value}>"));
        }
    }
}

#[tokio::test]
async fn mariadb_reads_each_value_as_it_was_in_every_mode() {
    let Some(url) = service("IRUKA_TEST_MARIADB") else { return };
    let mut server = MySqlConnection::connect(&url).await.unwrap();
    let mut run = async |sql: String| {
        sqlx::raw_sql(AssertSqlSafe(sql.clone())).fetch_all(&mut server).await.expect(&sql)
    };
    let places = [&PLACES[..], &[(r#""${x}""#, "§"), (r#""it's ""${x}""""#, "it's \"§\"")]].concat();
    let truths = [&TRUTHS[..], &["1--${n} = -4"]].concat();
    for mode in ["", "NO_BACKSLASH_ESCAPES", "ANSI_QUOTES", "ANSI,NO_BACKSLASH_ESCAPES"] {
        run(format!("SET sql_mode = '{mode}'")).await;
        for (query, expected) in cases(MySql, &places, &truths) {
            let row = run(query.clone()).await.remove(0);
            assert_eq!(
                Vec::from_iter((0..row.len()).map(|at| row.get::<String, _>(at))),
                expected,
                "{mode}: {query}"
            );
        }
    }
}

#[tokio::test]
async fn clickhouse_reads_each_value_as_it_was() {
    let Some(url) = service("IRUKA_TEST_CLICKHOUSE") else { return };
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let truths = ["1-${n} = 6", "'it''s' IN ${list}", "toDate('2024-03-15') = ${x}", TRUTHS[2], TRUTHS[3]];
    for (query, expected) in cases(ClickHouse, &PLACES, &truths) {
        let call =
            client.post(url.replace("clickhouse:", "http:")).body(format!("{query} FORMAT JSONCompact"));
        let reply = call.send().await.unwrap().text().await.unwrap();
        let result: serde_json::Value = serde_json::from_str(&reply).expect(&reply);
        assert_eq!(result["data"][0], serde_json::json!(expected), "{query}");
    }
}
