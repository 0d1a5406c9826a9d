//! However a task is ended, its whole process tree ends with it.

use iruka_tests::{Gate, Sandbox, Server, assert_contains, eventually};

/// Starts every kind of child that is hard to find or to end, and comes to the gate once they are all there.
fn unruly(settings: &str) -> String {
    format!(
        r#"
        name: unruly
        defaults: {{{settings}}}
        tasks:
          tree:
            shell: |
              sleep 1000 &
              (env -i setsid sleep 1000 &> /dev/null &)
              read -r < <(trap '' TERM INT HUP; echo; exec sleep 1000)
              trap 'echo told politely >> ~/ledger; exit' TERM
              cat ~/gate &
              wait
        "#
    )
}

fn await_tree(sandbox: &Sandbox, gate: &mut Gate) {
    gate.await_task();
    // The gate may be reached just before a child has become `sleep`.
    eventually("all children are there", || {
        names(sandbox).iter().filter(|name| *name == "sleep").count() == 3
    });
}

fn names(sandbox: &Sandbox) -> Vec<String> {
    let mut names: Vec<_> = sandbox.processes().into_iter().map(|process| process.name).collect();
    names.sort();
    names
}

#[test]
fn a_stopped_task_shows_as_ended_only_once_its_whole_tree_is_gone() {
    let Server { api, sandbox, .. } = &Server::start();
    let mut gate = sandbox.gate("gate");
    let id = api.launch(unruly(""));
    await_tree(sandbox, &mut gate);
    assert_eq!(api.control(id, "stop").state, "stopping");
    assert_eq!(api.wait(id).task("tree").attempt_states(), ["stopped"]);
    assert_eq!(names(sandbox), ["iruka", "iruka-keeper"]);
    assert_eq!(sandbox.ledger(), ["told politely"]);
}

#[test]
fn a_timeout_ends_the_whole_tree_just_as_a_stop_does() {
    let Server { api, sandbox, .. } = &Server::start();
    let mut gate = sandbox.gate("gate");
    let id = api.launch(unruly("timeout: 5s"));
    await_tree(sandbox, &mut gate);
    assert_eq!(api.wait(id).task("tree").attempt_states(), ["timed_out"]);
    assert_eq!(names(sandbox), ["iruka", "iruka-keeper"]);
    assert_eq!(sandbox.ledger(), ["told politely"]);
}

#[test]
fn a_child_left_in_the_background_ends_with_its_task() {
    let Server { api, sandbox, .. } = &Server::start();
    let run = api.wait(api.launch("{name: a, tasks: {careless: {shell: 'sleep 1000 &'}}}"));
    assert_eq!(run.state, "succeeded");
    assert_eq!(names(sandbox), ["iruka", "iruka-keeper"]);
}

#[test]
fn ctrl_c_of_run_leaves_no_process_behind() {
    let sandbox = Sandbox::new();
    let mut gate = sandbox.gate("gate");
    sandbox.write("unruly.yaml", unruly(""));
    let mut run = sandbox.iruka("run unruly.yaml").spawn();
    await_tree(&sandbox, &mut gate);
    run.await_output("unruly: ");
    run.ctrl_c();
    assert_contains!(run.exits_with(1).stdout, "unruly stopped");
    assert_eq!(names(&sandbox), [""; 0]);
    assert_eq!(sandbox.ledger(), ["told politely"]);
}

#[test]
fn kill_9_of_run_leaves_no_process_behind_either() {
    let sandbox = Sandbox::new();
    let mut gate = sandbox.gate("gate");
    sandbox.write("unruly.yaml", unruly(""));
    let mut run = sandbox.iruka("run unruly.yaml").spawn();
    await_tree(&sandbox, &mut gate);
    run.kill();
    eventually("the keeper has ended its tasks and itself", || sandbox.processes().is_empty());
}

#[test]
fn ctrl_c_of_serve_stops_its_runs_and_leaves_no_process_behind() {
    let mut server = Server::start();
    let mut gate = server.sandbox.gate("gate");
    let id = server.api.launch(unruly(""));
    await_tree(&server.sandbox, &mut gate);
    server.process.ctrl_c();
    server.process.exits_with(0);
    assert_eq!(names(&server.sandbox), [""; 0]);

    server.restart();
    assert_eq!(server.api.run(id).outline(), "stopped: tree stopped");
}
