//! Where workflows go, and what their workspaces are given.

use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use super::exports::{FINANCE, SALES, dependent, scheduled, shell, workflow, write};
use super::{changes, import, missing, saved, with_map};

#[test]
fn a_project_becomes_a_workspace_with_its_code_groups_and_pools() {
    let server = Server::start();
    let mut load = shell(1, "load");
    (load["workerGroup"], load["taskGroupId"]) = ("big".into(), 3.into());
    let mut orders = workflow(SALES, 1001, "orders", &[load], &[]);
    orders["processDefinition"]["projectName"] = "sales".into();
    write(&server, "a.json", &[workflow(SALES, 1002, "other", &[shell(1, "a")], &[]), orders]);
    assert_contains!(
        server.iruka("import a.json").succeeds().stdout,
        "iruka pool update task-group-3 --slots N -w sales"
    );
    let sales = server.api.workspace("sales");
    let made: Value = sales.get("").ok();
    assert_eq!((&made["code"], &made["worker_groups"]), (&json!(SALES), &json!(["default", "big"])));
    assert_eq!(sales.list::<Value>("/workflows").len(), 2);

    server.iruka("pool update task-group-3 --slots 4 -w sales").succeeds();
    import(&server, "a.json");
    assert_eq!(sales.list::<Value>("/pools")[0]["slots"], 4);
}

#[test]
fn a_tenant_is_never_swapped_without_a_word() {
    let server = Server::start();
    let mut orders = scheduled(workflow(SALES, 1001, "orders", &[shell(1, "load")], &[]));
    orders["schedule"]["tenantCode"] = "etl".into();
    write(&server, "a.json", &[orders]);
    let report = || server.iruka("import a.json -w sales").succeeds().stdout;
    assert_contains!(
        report(),
        "the tenant `etl` is no OS user of workspace `sales`, so its tasks run as the worker's own user"
    );

    server.iruka("workspace grant sales --run-as other").succeeds();
    assert_contains!(report(), "iruka workspace grant sales --run-as etl");
    assert_contains!(server.iruka("start orders -w sales").exits_with(1).stderr, "disabled");

    server.iruka("workspace grant sales --run-as etl").succeeds();
    assert!(!report().contains("tenant"));
    let orders = saved(&server, "sales", "orders");
    assert!(orders["run_as"] == "etl" && orders["enabled"] != false, "{orders}");
}

#[test]
fn an_import_gives_a_developer_no_more_than_they_have() {
    let server = Server::start();
    with_map(&server);
    write(&server, "a.json", &[workflow(SALES, 1001, "orders", &[shell(11, "load")], &[])]);
    import(&server, "a.json --map map.yaml");
    let mut big = shell(1, "crunch");
    big["workerGroup"] = "big".into();
    write(
        &server,
        "b.json",
        &[workflow(FINANCE, 1002, "books", &[dependent(1, "wait", (SALES, 1001, 11))], &[])],
    );
    write(&server, "c.json", &[workflow(FINANCE, 1003, "heavy", &[big], &[])]);
    let ann = server.api.add_user("ann", &[("finance", "developer")]);
    let as_ann = |arguments: &str| server.iruka(format!("import {arguments}")).env("IRUKA_TOKEN", &ann.token);

    assert_contains!(as_ann("b.json").exits_with(2).stderr, "where you are no developer");
    assert_contains!(as_ann("a.json --map map.yaml").exits_with(2).stderr, "where you are no developer");
    assert_contains!(
        as_ann("c.json -w finance").exits_with(2).stderr,
        "iruka workspace grant finance --group big"
    );
    let blind: Value = as_ann("b.json -w finance --json").succeeds().json();
    assert_eq!(missing(&blind), [format!("workflow project-{SALES}/workflow-1001")]);

    server.api.workspace("sales").set_role("ann", "viewer");
    assert_contains!(
        as_ann("b.json -w finance").succeeds().stdout,
        "`sales/orders` is not shared with workspace `finance`"
    );
    assert_eq!(saved(&server, "sales", "orders")["share_read_only"], Value::Null);
    assert_eq!(
        changes(&import(&server, "b.json -w finance")),
        ["unchanged finance/books", "updated sales/orders"]
    );
}
