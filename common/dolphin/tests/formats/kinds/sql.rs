use iruka_dolphin::Release;
use serde_json::{Value, json};

use super::{Case, case, input, output};

fn sql(text: &str, sql_type: &str, more: Value) -> Case {
    let mut params =
        json!({"datasource": 1, "sql": text, "sqlType": sql_type, "displayRows": 10, "limit": 10000});
    params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    case("SQL", params)
}

#[test]
fn values_are_bound_as_they_were() {
    let locals = [input("s", "VARCHAR", "orders"), input("n", "INTEGER", "5"), input("ids", "LIST", "[1,2]")];
    for (text, expected, reported) in [
        (
            "SELECT '${s}', \"${s}\" FROM t WHERE a = ${n}",
            "SELECT '${s}', ${s} FROM t WHERE a = ${n}",
            &[][..],
        ),
        ("SELECT 1 FROM '!{s}' WHERE id IN ('${ids}')", "SELECT 1 FROM !{s} WHERE id IN (${ids})", &[]),
        ("SELECT 1 FROM ${s} LIMIT ${n}", "SELECT 1 FROM !{s} LIMIT !{n}", &["!{s}", "!{n}"]),
        ("SELECT '#{a}' FROM t_$[yyyyMM]", "SELECT '##{a}' FROM t_$[yyyyMM]", &[]),
    ] {
        let outcome = sql(text, "0", json!({"localParams": locals})).read();
        let outcome = outcome.is(json!({"sql": {"connection": "shop", "query": expected}})).reports(reported);
        assert_eq!(outcome.workflow_params["ids"]["type"] == "list", text.contains("ids"));
    }
}

#[test]
fn a_bare_macro_is_reported_where_quotes_may_change_its_meaning() {
    let text =
        "SELECT $[yyyy] + 1, '$[MM]', '${s}' FROM t_$[yyyyMM] WHERE day = $[yyyyMMdd] LIMIT 1 -- $[dd]";
    let outcome = sql(text, "0", json!({})).read().reports(&["`$[yyyy]` was pasted in bare"]);
    outcome.is(json!({"sql": {"connection": "shop", "query": text}}));
}

#[test]
fn a_query_runs_only_its_first_statement() {
    let script = "SELECT ';';\r\nDROP\r\nTABLE t";
    let outcome = sql(script, "0", json!({})).read().reports(&["only the first"]);
    outcome.is(json!({"sql": {"connection": "shop", "query": "SELECT ';';\n-- DROP\n-- TABLE t;\n"}}));
    let outcome = sql("DELETE FROM a @@\nDELETE FROM b", "1", json!({"segmentSeparator": "@@"}))
        .of(Release::V3_0)
        .read();
    outcome
        .is(json!({"sql": {"connection": "shop", "query": "DELETE FROM a ;\nDELETE FROM b"}}))
        .reports(&[]);
}

#[test]
fn out_parameters_take_columns_or_the_count() {
    let more = json!({"localParams": [output("a", "VARCHAR"), output("b", "LIST")], "limit": 7});
    let expected = json!({"connection": "shop", "query": "SELECT a, b", "outputs": {"a": "first", "b": "list"}, "limit": 7});
    assert_eq!(
        sql("SELECT a, b", "0", more.clone()).read().is(json!({"sql": expected})).task.passes_on,
        None
    );
    let expected = json!({"connection": "shop", "query": "DELETE FROM t", "outputs": {"a": "count"}});
    let task = sql("DELETE FROM t", "1", more).read().is(json!({"sql": expected})).task;
    assert_eq!(json!(task.passes_on), json!({"a": "", "b": ""}));
}

#[test]
fn mail_udfs_and_connection_parameters_are_reported() {
    let more = json!({"receivers": "ops@example.com", "udfs": "1", "connParams": "a=1", "datasource": 2, "datasourceName": "shop"});
    let outcome = sql("SELECT 1", "0", more).of(Release::V1_3).read();
    let expected = json!({"connection": "shop", "query": "SELECT 1", "outputs": {"mailed_rows": "table"}});
    outcome.is(json!({"sql": expected})).reports(&["ops@example.com", "UDFs", "connParams"]);
}

#[test]
fn a_procedure_is_read_in_each_spelling() {
    let locals = [input("day", "VARCHAR", "1"), output("closed", "INTEGER")];
    for (release, method) in [
        (Release::V3_2_1, "call etl.close(${day}, ${closed});"),
        (Release::V2_0, "{call etl.close(?,?)}"),
        (Release::V1_3, "etl.close"),
    ] {
        let outcome = case("PROCEDURE", json!({"datasource": 2, "method": method, "localParams": locals}))
            .of(release)
            .read();
        let expected =
            json!({"connection": "warehouse", "name": "etl.close", "args": ["${day}", {"out": "closed"}]});
        outcome.is(json!({"procedure": expected})).reports(&[]);
    }
}

#[test]
fn a_block_of_an_unknown_database_stays_whole() {
    let block = "DO $$ BEGIN PERFORM 1; PERFORM 2; END $$;";
    let outcome = sql(block, "0", json!({"datasource": 7})).read();
    outcome.is(json!({"sql": {"connection": "datasource-7", "query": block}})).reports(&[]);
}
