//! Codes become names, whatever comes first.

use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use super::exports::{FINANCE, SALES, call, dependent, shell, task, workflow, write};
use super::{changes, import, missing, saved, with_map};
use crate::everything;

#[test]
fn references_point_at_what_was_imported_and_nothing_is_doubled() {
    let server = Server::start();
    let checked = json!({"relation": "AND", "dependTaskList": [
        {"relation": "AND", "dependItemList": [{"depTaskCode": 2, "status": "SUCCESS"}]},
    ]});
    let branches = json!({"successNode": [4], "failedNode": [5]});
    let cases = json!({"dependTaskList": [{"condition": "1 == 2", "nextNode": 6}], "nextNode": 7});
    let tasks = [
        call(1, 1002),
        dependent(2, "wait", (SALES, 1002, 21)),
        task(3, "check", "CONDITIONS", json!({"dependence": checked, "conditionResult": branches})),
        task(4, "choose", "SWITCH", json!({"switchResult": cases})),
        shell(5, "failed"),
        shell(6, "never"),
        shell(7, "chosen"),
    ];
    let parent = workflow(SALES, 1001, "parent", &tasks, &[(1, 2), (2, 3), (3, 4), (3, 5), (4, 6), (4, 7)]);
    let orphan = workflow(SALES, 1003, "orphan", &[call(1, 4040)], &[]);
    write(&server, "a.json", &[parent, orphan, workflow(SALES, 1002, "child", &[shell(21, "work")], &[])]);

    let report = import(&server, "a.json -w sales");
    assert_eq!(changes(&report), ["created sales/child", "created sales/orphan", "created sales/parent"]);
    assert_eq!(missing(&report), ["workflow sales/workflow-4040"]);
    let before = everything(&server.api);
    let again = import(&server, "a.json -w sales");
    assert_eq!(
        changes(&again),
        ["unchanged sales/child", "unchanged sales/orphan", "unchanged sales/parent"]
    );
    assert_eq!((missing(&again), everything(&server.api)), (missing(&report), before));

    assert_eq!(saved(&server, "sales", "parent")["code"], 1001);
    server.iruka("start parent -w sales --wait").succeeds();
    assert_eq!(server.sandbox.ledger(), ["work", "chosen"]);
}

#[test]
fn any_order_of_imports_gives_the_same_workflows_and_shares() {
    let outcomes = [&["a.json b.json"][..], &["a.json", "b.json"], &["b.json", "a.json"]].map(|order| {
        let server = Server::start();
        with_map(&server);
        let upstreams = [
            workflow(SALES, 1001, "orders", &[shell(11, "load")], &[]),
            workflow(SALES, 1002, "tool", &[shell(21, "help")], &[]),
        ];
        write(&server, "a.json", &upstreams);
        write(
            &server,
            "b.json",
            &[workflow(
                FINANCE,
                1003,
                "books",
                &[dependent(1, "wait", (SALES, 1001, 11)), call(2, 1002)],
                &[(1, 2)],
            )],
        );
        order.iter().for_each(|files| _ = import(&server, &format!("{files} --map map.yaml")));
        let again = changes(&import(&server, "b.json a.json"));
        assert_eq!(
            again,
            ["unchanged finance/books", "unchanged sales/orders", "unchanged sales/tool"],
            "{order:?}"
        );
        server.iruka("start orders -w sales --wait").succeeds();
        server.iruka("start books -w finance --wait").succeeds();
        [("sales", "orders"), ("sales", "tool"), ("finance", "books")]
            .map(|(workspace, name)| saved(&server, workspace, name))
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
    let [orders, tool, _] = &outcomes[0];
    assert_eq!((&orders["share_read_only"], &orders["share"]), (&json!(["finance"]), &Value::Null));
    assert_eq!(tool["share"], json!(["finance"]));
}

#[test]
fn a_code_that_another_workflow_has_is_dropped() {
    let server = Server::start();
    server.api.add_workspace("sales").apply("{name: earlier, code: 1001, tasks: {a: {}}}");
    write(
        &server,
        "a.json",
        &[
            workflow(SALES, 1001, "orders", &[shell(1, "load")], &[]),
            workflow(SALES, 1002, "caller", &[call(1, 1001)], &[]),
        ],
    );
    assert_contains!(
        server.iruka("import a.json -w sales").succeeds().stdout,
        "workflow `earlier` has its code 1001"
    );
    assert_eq!(saved(&server, "sales", "orders")["code"], Value::Null);
    assert_contains!(saved(&server, "sales", "caller")["tasks"].to_string(), "orders");
    assert_eq!(
        changes(&import(&server, "a.json -w sales")),
        ["unchanged sales/caller", "unchanged sales/orders"]
    );
}

#[test]
fn a_code_is_not_taken_for_the_count_of_a_workflow_made_here() {
    let server = Server::start();
    server.api.apply("{name: unrelated, tasks: {a: {}}}");
    write(&server, "a.json", &[workflow(SALES, 1002, "caller", &[call(1, 1)], &[])]);
    assert_eq!(missing(&import(&server, "a.json -w default")), ["workflow default/workflow-1"]);
}

#[test]
fn namesakes_of_two_projects_both_fit_in_one_workspace() {
    let server = Server::start();
    write(&server, "a.json", &[workflow(SALES, 1001, "daily", &[shell(1, "sell")], &[])]);
    write(
        &server,
        "b.json",
        &[
            workflow(FINANCE, 1002, "daily", &[shell(1, "count")], &[]),
            workflow(FINANCE, 1003, "caller", &[call(1, 1002)], &[]),
        ],
    );
    import(&server, "a.json -w all");
    assert_eq!(changes(&import(&server, "b.json -w all")), ["created all/caller", "created all/daily-1002"]);
    assert_eq!(
        changes(&import(&server, "b.json a.json -w all")),
        ["unchanged all/caller", "unchanged all/daily", "unchanged all/daily-1002"]
    );
    server.iruka("start caller -w all --wait").succeeds();
    assert_eq!(server.sandbox.ledger(), ["count"]);
}
