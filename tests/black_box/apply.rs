//! Saving workflows, their versions, and getting them back.

use std::fs;

use iruka_tests::{Server, assert_contains, repository};
use serde_json::Value;

use crate::{column, everything, saying};

#[test]
fn only_a_change_makes_a_version() {
    let server = Server::start();
    server.sandbox.write("flows/a.yaml", saying("a", "one"));
    server.sandbox.write("flows/b.yaml", saying("b", "one"));
    let applied = || server.iruka("apply flows").succeeds().rows();
    assert_eq!(applied(), ["created default/a version 1", "created default/b version 1"]);

    server.sandbox.write("flows/a.yaml", "# Only the layout is new.\n{tasks: {say: {echo: one}}, name: a}");
    server.sandbox.write("flows/b.yaml", saying("b", "two"));
    assert_eq!(applied(), ["unchanged default/a version 1", "updated default/b version 2"]);
    assert_contains!(server.iruka("export b").succeeds().stdout, "echo: two");
    assert_contains!(server.iruka("export b --version 1").succeeds().stdout, "echo: one");
}

#[test]
fn a_folder_is_saved_whole_or_not_at_all() {
    let server = Server::start();
    server.api.apply(saying("a", "old"));
    let before = everything(&server.api);
    let files =
        [saying("a", "new"), saying("b", "new") + "workspace: new\n", saying("c", "new") + "    after: c\n"];
    for (number, file) in files.iter().enumerate() {
        server.sandbox.write(&format!("flows/{number}.yaml"), file);
    }
    assert_contains!(server.iruka("apply flows").exits_with(2).stderr, "flows/2.yaml:5:");
    server.api.post("/apply").body(files.join("---\n")).refused(422);
    assert_eq!(everything(&server.api), before);
}

#[test]
fn a_prune_that_the_server_refuses_saves_nothing_either() {
    let server = Server::start();
    server.api.launch("{name: busy, tasks: {a: {worker_group: absent, echo: hello}}}");
    let before = everything(&server.api);
    server.sandbox.write("flows/new.yaml", saying("new", "hello"));
    assert_contains!(server.iruka("apply flows --prune").exits_with(1).stderr, "busy");
    assert_eq!(everything(&server.api), before);
}

#[test]
fn a_dry_run_shows_a_diff_and_changes_nothing() {
    let server = Server::start();
    server.api.apply(saying("edited", "old") + "---\n" + &saying("dropped", "gone"));
    let before = everything(&server.api);
    server.sandbox.write("flows.yaml", saying("edited", "new") + "---\n" + &saying("added", "fresh"));
    let shown = server.iruka("apply flows.yaml --dry-run --prune").succeeds().rows().join("\n");
    assert_contains!(shown, "- echo: old", "+ echo: new", "+ echo: fresh", "- echo: gone");
    assert_contains!(shown, "updated default/edited", "created default/added", "deleted default/dropped");
    assert_eq!(everything(&server.api), before);
}

#[test]
fn prune_keeps_to_one_workspace_and_keeps_past_runs() {
    let server = Server::start();
    let past = server.api.wait(server.api.launch(saying("old", "hello")));
    server.api.apply(saying("old", "hello") + "workspace: sales\n");
    server.sandbox.write("new.yaml", saying("new", "hello"));
    server.iruka("apply new.yaml --prune").succeeds();

    assert_eq!(column(&server.iruka("workflows").json::<Value>()["items"], "name"), ["new"]);
    assert_eq!(column(&server.iruka("workflows -w sales").json::<Value>()["items"], "name"), ["old"]);
    server.api.starting("old").refused(404);
    assert_eq!(server.api.run(past.id), past);
    assert_eq!(server.api.log(past.id, "say"), "hello\n");
}

#[test]
fn a_file_cannot_go_to_another_workspace_than_it_names() {
    let server = Server::start();
    let before = everything(&server.api);
    server.sandbox.write("a.yaml", saying("a", "hello") + "workspace: sales\n");
    assert_contains!(server.iruka("apply a.yaml -w stock").exits_with(2).stderr, "sales", "stock");
    assert_eq!(everything(&server.api), before);
}

#[test]
fn what_export_prints_applies_as_the_same_workflows() {
    let server = Server::start();
    server.api.apply(fs::read_to_string(repository().join("examples/warehouse/warehouse.yaml")).unwrap());
    server.api.apply(
        r#"
        name: awkward
        timezone: Asia/Shanghai
        priority: high
        params: {month: 010, answer: no, empty: "", hash: "a #{b}"}
        tasks:
          "1.10": {shell: "  echo indented  \n\n", retries: 2, retry_delay: 90s, retry_backoff: 1.5}
          "a: b": {after: "1.10", enabled: false, on_failure: ignore, env: {TAB: "\t"}}
        "#,
    );
    let exported = server.iruka("export").succeeds().stdout;
    server.sandbox.write("all.yaml", &exported);

    let again: Value = server.iruka("apply all.yaml").json();
    assert_eq!(column(&again["items"], "change"), ["unchanged", "unchanged"]);
    server.iruka("apply all.yaml -w copy").succeeds();
    assert_eq!(server.iruka("export -w copy").succeeds().stdout, exported);
    let copy: Value = server.iruka("export awkward -w copy").json();
    assert_eq!(copy["tasks"]["1.10"]["shell"], "  echo indented  \n\n");
    assert_eq!(copy["params"]["month"], "010");
}

#[test]
fn a_run_keeps_its_version_through_an_edit_and_a_restart() {
    let mut server = Server::start();
    let mut gate = server.sandbox.gate("gate");
    let old =
        server.api.launch("{name: a, tasks: {hold: {shell: cat ~/gate}, say: {after: hold, echo: old}}}");
    gate.await_task();
    let new = server.api.launch(saying("a", "new"));
    server.restart();
    gate.open();

    for (id, version, tasks, log) in [(old, 1, 2, "old\n"), (new, 2, 1, "new\n")] {
        let run = server.api.wait(id);
        assert_eq!((run.version, run.tasks.len(), &*server.api.log(id, "say")), (version, tasks, log));
    }
}

#[test]
fn if_match_guards_against_a_lost_edit() {
    let Server { api, .. } = &Server::start();
    let path = "/workspaces/default/workflows/shared";
    api.put(path).body(saying("shared", "first")).send().text();
    let read = api.get(path).send();
    let edit =
        |text| api.put(path).header("if-match", read.header("etag").unwrap()).body(saying("shared", text));

    assert_eq!(edit("mine").send().header("etag"), Some("\"2\""));
    edit("theirs").refused(412);
    assert_eq!(api.get(path).ok::<Value>()["tasks"]["say"]["echo"], "mine");
    assert_contains!(api.get(path).header("accept", "application/yaml").send().text(), "echo: mine");
}
