//! `iruka import --from`, against a stand-in, and DataArts' exports.

mod installations;
mod stand_in;

use iruka_tests::{Command, Server, assert_contains};
use serde_json::{Value, json};

use installations::{HOOK_SECRET, day, instance, of_1_3, since_2_0};
use stand_in::{StandIn, TOKEN};

fn pull(server: &Server, source: &StandIn, options: &str) -> Command {
    server.iruka(format!("import --from {} {options}", source.url)).env("DS_API_TOKEN", TOKEN)
}

fn get(server: &Server, path: &str) -> Value {
    server.api.get(format!("/workspaces/sales{path}")).ok()
}

/// The day, in UTC, and the state of each, oldest first.
fn runs(server: &Server, workflow: &str) -> Vec<String> {
    let runs = server.api.list::<Value>(&format!("/workspaces/sales/runs?workflow={workflow}"));
    let line =
        |run: &Value| format!("{:.16} {}", crate::text(&run["planned_at"]), crate::text(&run["state"]));
    runs.iter().rev().map(line).collect()
}

#[test]
fn each_release_brings_what_its_workflows_use() {
    for (release, word) in [("2.0", "process"), ("3.1", "process"), ("3.2", "process"), ("3.4", "workflow")] {
        let (server, source) = (Server::start(), since_2_0(release, word));
        let output = pull(&server, &source, "").succeeds();
        assert_contains!(
            output.stdout,
            "iruka connection update shop --url 'jdbc:mysql://db:3306/shop?user=etl' --password-stdin",
            "iruka schedule enable orders -w sales",
            "AliyunVoice",
            "the workflows of project `locked`",
            "`old`, `older`"
        );
        assert!(![HOOK_SECRET, TOKEN].iter().any(|secret| format!("{output:?}").contains(secret)));
        assert_eq!(get(&server, "")["code"], 9001);
        assert_eq!(get(&server, "/workflows")["items"][1]["schedule"]["enabled"], false);
        let orders = get(&server, "/workflows/orders");
        assert_eq!(orders["tasks"]["count"]["sql"]["connection"], "shop");
        assert_eq!(get(&server, "/connections/shop")["password"], Value::Null);
        assert_eq!(get(&server, "/environments/spark")["setup"], "export A=1");
        assert_eq!(get(&server, "/alert-channels/oncall")["channel"]["kind"], "slack");
        assert_eq!(get(&server, "/resources/lib%2Fload.sh")["executable"], true);
        assert_eq!(get(&server, "/pools")["items"][0]["slots"], json!((release >= "3.0").then_some(3)));
        let role = if release >= "3.2" { "viewer" } else { "developer" };
        assert_eq!(
            get(&server, "/members")["items"],
            json!([{"user": "ann", "role": "admin"}, {"user": "bo", "role": role}])
        );
        assert_eq!(server.api.get("/users/bo").ok::<Value>()["disabled"], true);
        if release >= "3.2" {
            assert_eq!(get(&server, "")["variables"], json!({"region": "north"}));
            assert_eq!(orders["params"]["dt"], "$[yyyyMMdd-1]");
        }
    }
}

#[test]
fn release_1_3_is_pulled_by_its_own_routes() {
    let (server, source) = (Server::start(), of_1_3());
    assert_contains!(
        pull(&server, &source, "--history 3d --timezone Asia/Shanghai").succeeds().stdout,
        "etl_user"
    );
    assert_eq!(get(&server, "/workflows/orders")["tasks"]["count"]["sql"]["connection"], "shop");
    assert_eq!(get(&server, "/connections/shop")["kind"], "mysql");
    assert_eq!(runs(&server, "orders"), [format!("{}T12:00 succeeded", day(1))]);
}

#[test]
fn a_rehearsal_changes_nothing_and_a_second_pull_keeps_what_an_operator_did() {
    let (server, source) = (Server::start(), since_2_0("3.2", "process"));
    assert_contains!(
        pull(&server, &source, "--dry-run --history 1d").succeeds().stderr,
        "would bring connection sales/shop"
    );
    pull(&server, &source, "--to-yaml out --project sales").succeeds();
    assert_contains!(server.sandbox.read("out/sales/orders.yaml"), "connection: shop");
    assert_eq!(server.sandbox.read("out/sales/lib/load.sh"), "echo loaded");
    assert_eq!(
        (server.api.list::<Value>("/workspaces").len(), server.api.list::<Value>("/users").len()),
        (1, 0)
    );

    server
        .iruka(format!("import --from {} --token-stdin --project 9001", source.url))
        .stdin(TOKEN)
        .succeeds();
    server
        .iruka("connection update shop --url mysql://etl@new/shop --password-stdin -w sales")
        .stdin("pass")
        .succeeds();
    server.iruka("workspace update sales --set region=south").succeeds();
    server.iruka("member remove bo -w sales").succeeds();
    server.iruka("pool update heavy --slots 9 -w sales").succeeds();
    let entries = || server.api.list::<Value>("/audit?workspace=sales").len();
    let before = entries();
    assert_contains!(pull(&server, &source, "--project sales").succeeds().stdout, "`region` keeps its value");
    assert_eq!((entries(), &get(&server, "/connections/shop")["password"]), (before, &json!("stored")));
}

#[test]
fn a_wrong_token_or_project_is_named_and_a_limited_token_reported() {
    let (server, source) = (Server::start(), since_2_0("3.2", "process"));
    assert_contains!(
        pull(&server, &source, "").env("DS_API_TOKEN", "old").exits_with(1).stderr,
        "not accept the token"
    );
    assert_contains!(
        pull(&server, &source, "").env("DS_API_TOKEN", "").exits_with(2).stderr,
        "--token-stdin"
    );
    assert_contains!(pull(&server, &source, "--project sale").exits_with(2).stderr, "did you mean `sales`");
    source.data("users/get-user-info", json!({"userName": "ann", "userType": "GENERAL_USER"}));
    assert_contains!(pull(&server, &source, "").succeeds().stdout, "`ann` is no administrator");
}

#[test]
fn history_meets_dependencies_only_where_it_succeeded_and_comes_once() {
    let (server, source) = (Server::start(), since_2_0("3.2", "process"));
    let list = |code: i64, rows| {
        source.paged(&format!("projects/9001/process-instances?processDefineCode={code}"), rows)
    };
    let attempt = |code: i64, name: &str, state: &str| json!({"id": code, "taskCode": code, "name": name, "state": state});
    list(
        101,
        json!([instance(1, 3, "SUCCESS"), instance(2, 2, "FAILURE"), instance(3, 1, "RUNNING_EXECUTION")]),
    );
    source.data(
        "projects/9001/process-instances/2/tasks",
        json!({"taskList": [attempt(1, "load", "SUCCESS")]}),
    );
    list(102, json!([instance(4, 1, "SUCCESS")]));
    source.data(
        "projects/9001/process-instances/4/tasks",
        json!({"taskList": [attempt(3, "call", "SUCCESS")]}),
    );
    for _ in 0..2 {
        assert_contains!(pull(&server, &source, "--history 62d").succeeds().stdout, "1 run still under way");
    }
    assert_eq!(
        runs(&server, "orders"),
        [format!("{}T12:00 succeeded", day(3)), format!("{}T12:00 failed", day(2))]
    );
    assert_eq!(runs(&server, "child"), [format!("{}T12:00 succeeded", day(1))]);

    let sales = server.api.workspace("sales");
    sales.apply(
        "{name: report, timezone: Asia/Shanghai, tasks: {
            whole: {depends: {workflow: orders, period: yesterday}},
            load: {depends: {workflow: orders, task: load, period: yesterday}},
            count: {depends: {workflow: orders, task: count, period: yesterday}}}}",
    );
    assert_eq!(sales.run("report", json!({"at": day(2)})).state, "succeeded");
    let waiting = sales.start("report", json!({"at": day(1)}));
    server.api.watch_until(waiting, |run| {
        let has_looked =
            |task| run.task(task).reason.as_ref().is_some_and(|reason| reason.contains("orders"));
        run.task("load").state == "succeeded" && has_looked("whole") && has_looked("count")
    });

    list(101, json!([instance(2, 2, "SUCCESS")]));
    pull(&server, &source, "--history 62d").succeeds();
    assert_eq!(server.api.wait(waiting).state, "succeeded");
}

#[test]
fn a_dataarts_export_is_read_zipped_or_unpacked() {
    let server = Server::start();
    let properties =
        json!([{"name": "scriptName", "value": "count"}, {"name": "connectionName", "value": "dws"}]);
    let nodes = json!([{"name": "count", "type": "DWSSQL", "properties": properties}]);
    let event = json!({"type": "EVENT", "event": {"eventType": "DIS", "channel": "orders"}});
    let job = json!({"name": "orders", "processType": "BATCH", "nodes": nodes, "schedule": event});
    server.sandbox.write("export/jobs/orders.job", job.to_string());
    server.sandbox.write("export/scripts/count.script", r#"{"name": "count", "content": "select 1"}"#);
    let mut zip = std::process::Command::new("python3");
    zip.args(["-m", "zipfile", "-c"]).args(["export.zip", "export"].map(|name| server.sandbox.path(name)));
    assert!(zip.status().unwrap().success());
    assert_contains!(server.iruka("import export.zip -w sales").succeeds().stdout, "dws");
    server.iruka("import export -w sales").succeeds();
    assert_eq!(get(&server, "/workflows/orders")["tasks"]["count"]["sql"]["query"], "select 1");
    assert_eq!(get(&server, "/workflows")["items"][0]["version"], 1);
}
