//! The commands that look: `workflows`, `runs`, `show` and `workers`.

use iruka_tests::{Run, Server, assert_contains};
use serde_json::Value;

use crate::{column, saying, text};

const ORDERS: &str = r#"
    name: orders
    description: Loads the orders.
    params: {shop: north}
    tasks:
      extract: {shell: 'echo rows=42 >> "$IRUKA_OUTPUT"'}
      load: {after: extract, shell: exit 3}
"#;

#[test]
fn tables_show_workflows_and_runs_in_plain_text() {
    let server = Server::start();
    let failed = server.api.wait(server.api.launch(ORDERS)).id;
    let passed = server.api.wait(server.api.launch(saying("hello", "there"))).id;
    let shown = |arguments: &str| {
        let output = server.iruka(arguments).succeeds();
        assert!(!output.stdout.contains('\x1b'), "{output:?}");
        output.rows().join("\n")
    };

    assert_contains!(
        shown("workflows"),
        "NAME VERSION TASKS",
        "\nhello 1 1 ",
        "\norders 1 2 ",
        "Loads the orders."
    );
    assert_contains!(
        shown("runs"),
        format!("REASON\n{passed} hello succeeded "),
        format!("\n{failed} orders failed ")
    );
    for filter in ["runs orders", "runs --state failed"] {
        assert!(shown(filter).contains("orders") && !shown(filter).contains("hello"), "{filter}");
    }
    let run = shown(&format!("show {failed}"));
    assert_contains!(
        run,
        "default/orders, version 1",
        "shop=north",
        "load failed 1 ",
        "exit code 3",
        "extract rows 42"
    );
    assert_eq!(shown("runs --state paused"), "", "an empty list leaves a pipe empty");
}

#[test]
fn json_is_what_the_api_answers() {
    let server = Server::start();
    let id = server.api.wait(server.api.launch(ORDERS)).id;
    for (arguments, path) in [
        ("workflows", "/workspaces/default/workflows"),
        ("export orders", "/workspaces/default/workflows/orders"),
        ("runs", "/workspaces/default/runs"),
        (&format!("show {id}"), &format!("/runs/{id}")),
        ("workers", "/cluster"),
        ("workspace list", "/workspaces"),
    ] {
        assert_eq!(
            server.iruka(arguments).json::<Value>(),
            server.api.get(path).ok::<Value>(),
            "{arguments}"
        );
    }
    let problem: Value = server.iruka("show 999 --json").exits_with(1).json();
    assert_eq!(problem, server.api.get("/runs/999").send().problem(404));
}

#[test]
fn runs_goes_on_from_a_cursor() {
    let server = Server::start();
    server.api.apply(saying("a", "hello"));
    let [oldest, middle, newest] = [(); 3].map(|()| server.iruka("start a").json::<Run>().id);
    let first: Value = server.iruka("runs --limit 2").json();
    assert_eq!(column(&first["items"], "id"), [newest, middle]);
    let second: Value = server.iruka("runs --limit 2 --cursor").arg(text(&first["next"])).json();
    assert_eq!((column(&second["items"], "id"), &second["next"]), (vec![&oldest.into()], &Value::Null));
}

#[test]
fn workers_shows_groups_and_busy_slots() {
    let server = Server::start_with("--name kitchen --slots 3 --groups default,etl");
    let mut gate = server.sandbox.gate("gate");
    let id = server.api.launch("{name: a, tasks: {hold: {worker_group: etl, shell: cat ~/gate}}}");
    gate.await_task();
    assert_contains!(server.iruka("workers").succeeds().rows()[1], "kitchen ready 1 3 default,etl");
    gate.open();
    assert_eq!(server.api.wait(id).task("hold").attempts[0].worker, "kitchen");
    assert_contains!(server.iruka("workers").succeeds().rows()[1], "kitchen ready 0 3");
}

#[test]
fn asking_for_what_does_not_exist_exits_with_1() {
    let server = Server::start();
    let id = server.api.wait(server.api.launch(ORDERS)).id;
    for (arguments, explanation) in [
        ("start ordrs", "did you mean `orders`"),
        ("export ordrs", "did you mean `orders`"),
        ("runs -w absent", "absent"),
        ("wait 999", "999"),
        ("stop 999", "999"),
        ("logs 999", "999"),
        (&format!("logs {id} extrct"), "did you mean `extract`"),
        (&format!("logs {id} load --attempt 2"), "no attempt 2"),
    ] {
        assert_contains!(server.iruka(arguments).exits_with(1).stderr, explanation);
    }
}
