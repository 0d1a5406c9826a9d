//! Checking a workflow, and trying a template, a schedule or a plan file.

use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use crate::{column, everything, text};

#[test]
fn a_check_places_each_remark_and_saves_nothing() {
    let Server { api, .. } = &Server::start();
    let before = everything(api);
    let check = |text: &str| api.post("/workspaces/default/check").body(text.to_owned()).ok::<Value>();

    let cycle = check("name: w\ntasks:\n  b: {after: a}\n  a: {after: b}\n");
    assert_contains!(text(&cycle["errors"][0]["message"]), "cycle");
    assert_eq!(cycle["workflow"]["name"], "w");

    let unknown = check("\u{feff}name: w\r\ntasks:\r\n  a: {}\r\n  b: {after: [a, c]}\r\n");
    let error = &unknown["errors"][0];
    assert_eq!(
        json!([error["line"], error["column"], error["path"]]),
        json!([4, 18, ["tasks", "b", "after", 1]])
    );

    let misfit = check("name: w\ntasks:\n  a:\n    echo: hi\n    retries: many\n");
    assert_eq!(
        (&misfit["workflow"], &misfit["errors"][0]["path"]),
        (&Value::Null, &json!(["tasks", "a", "retries"]))
    );

    let no_pool = check(r#"{"name": "w", "tasks": {"a": {"echo": "hi", "pool": "db"}}}"#);
    assert_contains!(text(&no_pool["errors"][0]["message"]), "the pool `db`");
    assert_eq!(no_pool["errors"][0]["path"], json!(["tasks", "a", "pool"]));

    let no_callee = check("name: w\ntasks:\n  a: {workflow: absent}\n");
    assert_eq!((&no_callee["errors"], column(&no_callee["warnings"], "line")), (&json!([]), vec![&json!(3)]));

    for unreadable in ["", "name: [", "- {name: a, tasks: {t: {}}}\n- {name: b, tasks: {t: {}}}"] {
        let answer = check(unreadable);
        assert!(answer["workflow"].is_null() && answer["errors"][0].is_object(), "{answer}");
    }
    assert_eq!(everything(api), before);
}

#[test]
fn templates_and_schedules_are_tried_with_what_the_workspace_has() {
    let Server { api, .. } = &Server::start();
    let home = api.workspace("default");
    home.patch("", json!({"timezone": "Asia/Shanghai", "variables": {"db": "dw"}}));
    home.put("/calendars/cn", json!({"holidays": ["2026-10-01..2026-10-07"]}));

    let evaluate = |request| home.call("POST", "/evaluate").json(&request).ok::<Value>();
    let request = json!({
        "template": "${db}.${table} $[yyyyMMdd-1] #{Job.eventData}",
        "params": {"table": "orders"}, "event": "go", "at": "2026-02-28T20:00:00Z",
    });
    assert_eq!(evaluate(request), json!({"result": "dw.orders 20260228 go", "error": null}));
    assert_eq!(evaluate(json!({"template": "#{2 > 1}", "condition": true}))["result"], "true");
    for faulty in [json!({"template": "#{1 +}"}), json!({"template": "maybe", "condition": true})] {
        let answer = evaluate(faulty);
        assert!(answer["result"].is_null() && answer["error"].is_string(), "{answer}");
    }

    let ticks = |schedule| {
        home.call("POST", "/ticks").json(&json!({"schedule": schedule, "count": 2, "after": "2026-09-30"}))
    };
    assert_eq!(
        ticks(json!({"cron": "0 9 * * *", "calendar": "cn"})).ok::<Value>(),
        json!({"timezone": "Asia/Shanghai", "times": ["2026-09-30T01:00:00Z", "2026-10-08T01:00:00Z"]})
    );
    assert_contains!(&ticks(json!({"cron": "0 9 * * *", "calendar": "us"})).refused(400), "`us`");
    for faulty in [json!({}), json!({"cron": "61 * * * *"}), json!({"every": "0s"})] {
        ticks(faulty).refused(400);
    }
}

#[test]
fn a_plan_file_gives_its_domains_and_the_layers_of_a_choice() {
    let Server { api, .. } = &Server::start();
    let plan = "domains:\n  a: {ADS: [report], ODS: [orders]}\n  b: {ODS: [visits, report]}\n";
    let read = |query: &str| api.post(format!("/workspaces/default/plan-files{query}"));
    let whole: Value = read("").body(plan).ok();
    assert_eq!(json!([column(&whole["domains"], "name"), whole["layers"]]), json!([["a", "b"], []]));
    let chosen: Value = read("?domain=a&domain=b").body(plan).ok();
    assert_eq!(chosen["layers"], json!([{"name": "ODS", "workflows": ["orders", "visits", "report"]}]));
    assert_contains!(text(&chosen["warnings"][0]), "`report`");
    assert_contains!(&read("?domain=c").body(plan).refused(400), "no domain `c`");
    read("").body("layers: []").refused(422);
}
