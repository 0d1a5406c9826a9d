//! `iruka import`, with many files and a server. What one workflow becomes is tested in `common/dolphin`.

mod exports;
mod references;
mod workspaces;

use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use self::exports::{FINANCE, SALES, call, dependent, query, scheduled, shell, task, workflow, write};
use crate::{everything, text};

/// Such as `created sales/orders`.
fn changes(report: &Value) -> Vec<String> {
    let line = |saved: &Value| {
        format!("{} {}/{}", text(&saved["change"]), text(&saved["workspace"]), text(&saved["name"]))
    };
    report["workflows"].as_array().unwrap().iter().map(line).collect()
}

/// Such as `connection sales/warehouse`.
fn missing(report: &Value) -> Vec<String> {
    let all = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| &finding["missing"])
        .filter(|missing| !missing.is_null());
    all.map(|missing| {
        format!("{} {}/{}", text(&missing["kind"]), text(&missing["workspace"]), text(&missing["name"]))
    })
    .collect()
}

#[track_caller]
fn import(server: &Server, arguments: &str) -> Value {
    server.iruka(format!("import --json {arguments}")).succeeds().json()
}

#[track_caller]
fn saved(server: &Server, workspace: &str, name: &str) -> Value {
    server.api.workspace(workspace).get(format!("/workflows/{name}")).ok()
}

fn with_map(server: &Server) {
    server.sandbox.write("map.yaml", format!("projects:\n  {SALES}: sales\n  {FINANCE}: finance\n"));
}

#[test]
fn a_dry_run_gives_the_report_and_changes_nothing() {
    let server = Server::start();
    write(&server, "a.json", &[scheduled(workflow(SALES, 1001, "orders", &[query(1, 7)], &[]))]);
    let before = everything(&server.api);
    let mut dry = import(&server, "a.json --dry-run");
    assert_eq!(everything(&server.api), before);
    dry["dry_run"] = false.into();
    assert_eq!(dry, import(&server, "a.json"));
    assert_eq!(missing(&dry), [format!("connection project-{SALES}/datasource-7")]);
}

#[test]
fn the_command_in_the_report_mends_what_is_missing() {
    let server = Server::start();
    write(&server, "a.json", &[workflow(SALES, 1001, "orders", &[query(1, 7)], &[])]);
    let import = || server.iruka("import a.json -w").arg("Ann's $(team)").succeeds().stdout;
    let report = import();
    let mend = report.lines().find(|line| line.contains("iruka connection create")).expect(&report);
    let mend = mend.replace("URL", "mysql://etl@localhost/shop").replacen("iruka", "\"$0\"", 1);
    let shell = server
        .sandbox
        .command("bash")
        .env("IRUKA_URL", &server.api.url)
        .env("IRUKA_TOKEN", &server.api.token);
    shell.arg("-c").arg(mend).arg(iruka_tests::binary("iruka")).succeeds();
    assert!(!import().contains("Missing"));
}

#[test]
fn importing_again_keeps_what_operators_have_done() {
    let server = Server::start();
    let orders = |step| scheduled(workflow(SALES, 1001, "orders", &[shell(1, step)], &[]));
    let is_on =
        || server.api.workspace("sales").list::<Value>("/workflows")[0]["schedule"]["enabled"] == true;
    write(&server, "a.json", &[orders("load")]);
    assert_contains!(
        server.iruka("import a.json -w sales").succeeds().stdout,
        "iruka schedule enable orders -w sales"
    );
    assert!(!is_on());
    server.iruka("schedule enable orders -w sales").succeeds();
    let mut shared = saved(&server, "sales", "orders");
    shared["share"] = json!(["west", "east"]);
    server.api.workspace("sales").apply(shared.to_string());

    assert_eq!(changes(&import(&server, "a.json -w sales")), ["unchanged sales/orders"]);
    write(&server, "a.json", &[orders("reload")]);
    assert_eq!(changes(&import(&server, "a.json -w sales")), ["updated sales/orders"]);
    assert_eq!(saved(&server, "sales", "orders")["share"], json!(["west", "east"]));
    assert!(is_on());
}

#[test]
fn a_map_is_started_by_the_report_and_remembered() {
    let server = Server::start();
    write(&server, "a.json", &[workflow(SALES, 1001, "orders", &[query(1, 7)], &[])]);
    server.api.add_workspace("sales");
    let starter = server.iruka("import a.json --print-map").succeeds().stdout;
    server.sandbox.write("map.yaml", &starter);
    assert_eq!(import(&server, "a.json --map map.yaml --dry-run"), import(&server, "a.json --dry-run"));

    let named = starter.replace("datasource-7", "shop").replace(&format!("project-{SALES}"), "sales");
    server.sandbox.write("map.yaml", format!("\u{feff}{}", named.replace('\n', "\r\n")));
    assert_eq!(missing(&import(&server, "a.json --map map.yaml")), ["connection sales/shop"]);
    assert_eq!(changes(&import(&server, "a.json")), ["unchanged sales/orders"]);

    server.sandbox.write("map.yaml", "datasource:\n  7: shop\nprojects:\n  1: a/b\n");
    let mistakes = server.iruka("import a.json --map map.yaml").exits_with(2).stderr;
    assert_contains!(mistakes, "map.yaml:1:1: there is no section `datasource`; did you mean `datasources`?");
    assert_contains!(mistakes, "map.yaml:4:6: ");
}

#[test]
fn what_is_refused_is_named_and_the_rest_is_imported() {
    let server = Server::start();
    let waiting =
        |code, name, other| workflow(SALES, code, name, &[dependent(1, "wait", (SALES, other, 0))], &[]);
    write(&server, "all/circle.json", &[waiting(1001, "egg", 1002), waiting(1002, "hen", 1001)]);
    write(&server, "all/good.json", &[workflow(SALES, 1003, "good", &[shell(1, "a")], &[])]);
    write(&server, "all/twin.json", &[workflow(SALES, 1003, "good", &[shell(1, "b")], &[])]);
    server.sandbox.write("all/cut.json", r#"[{"processDefinition": "#);
    let output = server.iruka("import all -w sales --json").exits_with(2);
    for named in [
        "all/cut.json: ",
        "all/twin.json: workflow `good`",
        "sales/egg -> sales/hen",
        "refused 1 file and 2 workflows",
    ] {
        assert_contains!(output.stderr, named);
    }
    assert_eq!(changes(&output.json()), ["created sales/egg", "created sales/good"]);
}

#[test]
fn too_large_a_file_is_refused_unread() {
    let server = Server::start();
    std::fs::File::create(server.sandbox.path("huge.json")).unwrap().set_len(600 << 20).unwrap();
    assert_contains!(server.iruka("import huge.json").exits_with(2).stderr, "above the limit of 512 MiB");
}

#[test]
fn an_unsupported_task_keeps_only_its_workflow_from_starting() {
    let server = Server::start();
    write(
        &server,
        "a.json",
        &[workflow(SALES, 1001, "notes", &[task(1, "book", "JUPYTER", json!({}))], &[])],
    );
    assert_eq!(import(&server, "a.json -w sales")["findings"][0]["gravity"], "blocking");
    assert_contains!(server.iruka("start notes -w sales").exits_with(2).stderr, "JUPYTER");
}

#[test]
fn files_for_git_need_no_server_and_say_all_that_an_import_does() {
    let server = Server::start();
    with_map(&server);
    let mut orders = scheduled(workflow(SALES, 1001, "orders", &[shell(1, "load"), query(2, 7)], &[(1, 2)]));
    orders["schedule"]["tenantCode"] = "etl".into();
    write(&server, "a.json", &[orders, workflow(FINANCE, 1002, "books", &[call(1, 1001)], &[])]);
    let report = server.sandbox.iruka("import a.json --map map.yaml --to-yaml flows").succeeds().stdout;
    assert_contains!(report, &format!("iruka workspace create sales --code {SALES}"));
    assert_contains!(server.sandbox.read("flows/finance/books.yaml"), "sales/orders");
    server.iruka("apply flows").succeeds();
    assert_eq!(
        changes(&import(&server, "a.json --map map.yaml")),
        ["unchanged finance/books", "unchanged sales/orders"]
    );
}
