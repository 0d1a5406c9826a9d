use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use crate::column;

const LISTENER: &str = r##"
name: listener
on_event: {topic: jobs, if: "#{StringUtil.split(Job.eventData,',')[0] == 'go'}"}
tasks:
  it: {}
"##;

#[test]
fn topics_are_made_shared_and_published_to() {
    let server = Server::start();
    server.iruka("workspace create B").succeeds();
    server.iruka("topic update jobs --share B").exits_with(1);
    server.iruka("topic create jobs --retention 1d").succeeds();
    let topic: Value = server.iruka("topic create jobs --share-read-only B").json();
    assert_eq!((&topic["retention"], &topic["share_read_only"]), (&json!("1d"), &json!(["B"])));

    for _ in 0..2 {
        assert_contains!(server.iruka("publish jobs first --key once").succeeds().stdout, "event 1 ");
    }
    server.iruka("publish default/jobs - -w B").stdin("two\nlines\n").succeeds();
    server.iruka("publish jobs -").stdin(&"x".repeat((1 << 20) + 1)).exits_with(2);
    server.iruka("publish jobs -").stdin("a\0b").exits_with(2);
    server.iruka("publish jobs x --key ключ").exits_with(2);
    server.iruka("publish job x").exits_with(1);
    assert_eq!(
        column(&server.iruka("topic events jobs").json::<Value>()["items"], "data"),
        ["two\nlines\n", "first"]
    );

    assert_eq!(server.iruka("topic list -w B").succeeds().rows()[1], "default/jobs 2 1d B (read only)");
    server.iruka("topic update jobs --unshare B").succeeds();
    assert_eq!(server.iruka("topic list -w B").succeeds().stdout, "");
    assert_contains!(server.iruka("topic delete jobs").succeeds().stdout, "2 events");
    server.iruka("topic show jobs").exits_with(1);
}

#[test]
fn a_trigger_shows_its_lag_and_what_it_passed_over_and_a_run_its_event() {
    let server = Server::start();
    let workspace = server.api.workspace("default");
    workspace.apply(format!(
        "{LISTENER}---\nname: sender\ntasks:\n  it:\n    publish: {{topic: jobs, data: 'go,1'}}\n"
    ));
    assert_contains!(server.iruka("workflows").succeeds().rows()[1], "listener", "topic jobs");
    server.iruka("trigger disable listener").succeeds();
    server.iruka("publish jobs stay,1").succeeds();
    let sender = workspace.run("sender", json!({})).id;
    assert_contains!(
        server.iruka("trigger list").succeeds().rows()[1],
        "listener topic default/jobs off 2 0 0"
    );

    assert_contains!(server.iruka("trigger enable --all").succeeds().stdout, "listening");
    let run = workspace.await_runs("listener", 1)[0].id;
    let shown = server.iruka("trigger show listener").succeeds().rows().join("\n");
    assert_contains!(
        shown,
        "Lag 0 events",
        "Runs 1 started, 0 active",
        "Filtered 1 event",
        "was false stay,1"
    );
    assert_eq!(
        column(&server.iruka("trigger show listener").json::<Value>()["passed"], "preview"),
        ["stay,1"]
    );
    server.iruka("trigger show sender").exits_with(1);

    let shown = server.iruka(format!("show {run}")).succeeds().rows().join("\n");
    assert_contains!(shown, "Event go,1", "sequence 2", format!("Sent by run {sender}"));
    assert_contains!(server.iruka("runs listener").succeeds().stdout, "event of topic default/jobs");
    assert_eq!(server.iruka("start listener --test --event go,2").json::<Value>()["event"]["data"], "go,2");
    assert_contains!(server.iruka("start listener --event stay,2").exits_with(2).stderr, "`if`");
}

#[test]
fn an_event_cannot_steer_the_terminal() {
    let server = Server::start();
    let workspace = server.api.workspace("default");
    workspace.apply(LISTENER);
    for verb in ["stay", "go"] {
        workspace.publish("jobs", &format!("{verb},\u{1b}]0;title\u{7}\u{9b}2J\u{202e}"));
    }
    let run = workspace.await_runs("listener", 1)[0].id;
    for command in ["topic events jobs", "trigger show listener", &format!("show {run}")] {
        for format in ["", "--json"] {
            let shown =
                server.iruka(command).args(format).env("NO_COLOR", "1").on_terminal().succeeds().stdout;
            assert_contains!(shown, "]0;title");
            assert!(!shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{shown:?}");
        }
    }
}

#[test]
fn an_export_can_be_applied_again_or_under_other_names() {
    let server = Server::start();
    server.sandbox.write(
        "relay.yaml",
        r##"
name: relay
on_event: {topic: A_test/jobs, if: "#{Job.eventData == 'a: b'}", concurrency: 4, from: earliest}
share: [A_test]
share_read_only: [C]
run_as: etl
tasks:
  send:
    publish: {kafka: bus_test, topic: out_test, data: {day: "$[yyyyMMdd]"}, key: "${connection.bus_test.user}"}
"##,
    );
    server.iruka("workspace grant default --run-as etl").succeeds();
    server.iruka("apply relay.yaml").succeeds();
    let exported = server.iruka("export relay").succeeds().stdout;
    assert_contains!(exported, "on_event:", "share: [A_test]", "run_as: etl");
    server.sandbox.write("exported.yaml", &exported);
    assert_contains!(server.iruka("apply exported.yaml").succeeds().stdout, "unchanged");

    server.iruka("apply exported.yaml --map A_test=A --map bus_test=bus --map out_test=out").succeeds();
    assert_eq!(server.iruka("export relay").succeeds().stdout, exported.replace("_test", ""));
}

#[test]
fn a_run_that_calls_into_another_workspace_is_followed_as_far_as_it_may_be_seen() {
    let server = Server::start();
    let caller = server.api.add_user("dev", &[("B", "developer")]);
    let shared =
        "{name: lib, share: [B], params: {code: 0}, tasks: {t: {shell: 'echo classified; exit ${code}'}}}";
    server.api.add_workspace("A").apply(shared);
    caller
        .workspace("B")
        .apply("{name: call, tasks: {c: {workflow: {name: A/lib, params: {code: '${code}'}}}}}");
    for (arguments, status) in [
        ("start call -p code=0 --wait", 0),
        ("logs 1", 0),
        ("logs 1 -f", 0),
        ("start call -p code=3 --wait", 1),
        ("wait 3", 1),
    ] {
        let output =
            server.iruka(format!("{arguments} -w B")).env("IRUKA_TOKEN", &caller.token).exits_with(status);
        ["classified", "there is no run"].iter().for_each(|hidden| super::assert_hides(&output, hidden));
    }
}
