//! Named variables and set-up text, and the files and clean-up of the processes that use them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use iruka_tests::{Sandbox, Server, assert_contains, eventually};
use serde_json::{Value, json};

use crate::run_as;

fn program(sandbox: &Sandbox, path: &str, script: &str) {
    sandbox.write(path, format!("#!/usr/bin/env bash\n{script}\n"));
    fs::set_permissions(sandbox.path(path), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn an_environment_is_made_changed_and_deleted_only_when_nothing_uses_it() {
    let mut server = Server::start();
    server.api.workspace("default").put("/secrets/key", json!({"value": "hunter2"}));
    server.sandbox.write("w.yaml", "{name: w, tasks: {it: {environment: etl, shell: 'echo $A $B $KEY'}}}");
    assert_contains!(server.iruka("apply w.yaml").succeeds().stderr, "has no environment `etl`");
    assert_contains!(server.api.wait(server.api.start("w")).task("it").reason(), "iruka environment create");

    let create = "environment create etl --set A=${B}1 --set B=b --set C=c --set KEY=${secret.key}";
    server.iruka(create).succeeds();
    server.iruka(create).succeeds();
    assert_contains!(server.iruka("environment create etl").exits_with(1).stderr, "exists, and differs");
    server.iruka("environment update etl --unset C --description loads").succeeds();
    for (mistake, message) in [("B=${A}", "uses itself"), ("1=x", "cannot name"), ("A=#{1+", "not closed")] {
        let refused = server.iruka(format!("environment update etl --set {mistake}")).exits_with(2);
        assert_contains!(refused.stderr, message);
    }
    let large = json!({"setup": "x".repeat(70_000)});
    assert_contains!(
        server.api.put("/workspaces/default/environments/x").json(&large).refused(400),
        "64 KiB"
    );

    server.restart();
    assert_eq!(server.iruka("environment list").succeeds().rows()[1], "etl 3 0 lines loads");
    assert_contains!(server.iruka("environment show etl").succeeds().stdout, "KEY=${secret.key}");
    assert_eq!(server.api.log(server.api.wait(server.api.start("w")).id, "it"), "b1 b ***\n");
    assert_contains!(server.iruka("secret delete key").exits_with(1).stderr, "environment `etl` uses it");
    assert_contains!(server.iruka("environment delete etl").exits_with(1).stderr, "workflow `w` uses it");
    server.api.delete("/workspaces/default/workflows/w").ok::<Value>();
    server.iruka("environment delete etl").succeeds();
    server.iruka("secret delete key").succeeds();
}

#[test]
fn a_sql_task_that_starts_no_process_is_warned_of() {
    let server = Server::start();
    for (name, url) in [("shop", "postgres://u:p@127.0.0.1:1/d"), ("lake", "hive2://u:p@127.0.0.1:1/d")] {
        server.api.workspace("default").put(format!("/connections/{name}"), json!({"url": url}));
    }
    let task = |name| format!("{name}: {{cpu: 1, sql: {{connection: {name}, query: SELECT 1}}}}");
    server.sandbox.write("w.yaml", format!("{{name: w, tasks: {{{}, {}}}}}", task("shop"), task("lake")));
    let warnings = server.iruka("apply w.yaml").succeeds().stderr;
    assert!(
        warnings.contains("`cpu` does nothing, since `shop`") && !warnings.contains("lake"),
        "{warnings}"
    );
}

#[test]
fn the_set_up_comes_between_the_variables_and_the_tasks_own() {
    let server = Server::start();
    program(&server.sandbox, "tools/python3", r#"echo "own python $TIER"; cat "${@: -1}""#);
    server.sandbox.write("profile", "false\necho $unset_one >/dev/null\ngreet() { echo hello; }\n");
    let setup = "source ~/profile\r\nexport PATH=${TOOLS}:$PATH TIER=set-up\r\nset -u; cd /\r\n[ -d /absent ] && exit\r\n";
    let variables = json!({"TOOLS": "${HOME}/tools", "TIER": "variable", "DAY": "${day}"});
    server.api.workspace("default").put("/environments/etl", json!({"variables": variables, "setup": setup}));
    let run = server.api.wait(server.api.launch(
        r#"
        name: w
        params: {day: "it's $(today)"}
        defaults: {environment: etl}
        tasks:
          shell:
            env: {TIER: own, PATH: "/first:${PATH}", ODD: "${day} ${absent} '", IRUKA_TASK: other}
            shell: |
              greet; echo "$TIER $DAY $ODD $IRUKA_TASK $unset_one"
              [[ $PATH == /first:$HOME/tools:* && $PWD != / ]]
              absent_command
              echo unreached
          lenient: {fail_fast: false, shell: "false | true; false; echo reached"}
          python: {python: print(1)}
        "#,
    ));
    assert_eq!(run.outline(), "failed: shell failed, lenient succeeded, python succeeded");
    assert_eq!(run.task("shell").reason(), "exit code 127");
    assert_contains!(
        server.api.log(run.id, "shell"),
        "hello\nown it's $(today) it's $(today) ${absent} ' shell \n",
        "script: line 3: absent_command"
    );
    assert_eq!(server.api.log(run.id, "python"), "own python set-up\nprint(1)");
}

#[test]
fn a_set_up_that_fails_or_exits_fails_the_task_and_says_so() {
    let server = Server::start();
    for (setup, reason) in [
        ("true\nsource /absent\ntrue", "failed with exit code 1 at its line 2"),
        ("if true; then", "failed with exit code 2"),
        ("return 4", "failed with exit code 4"),
        ("exit 0", "ended the shell before the task could start"),
    ] {
        server.api.workspace("default").put("/environments/etl", json!({"setup": setup}));
        let run = server
            .api
            .launch("{name: w, tasks: {it: {environment: etl, fail_fast: false, shell: echo ran}}}");
        let run = server.api.wait(run);
        assert_eq!(
            (&*run.state, run.task("it").reason()),
            ("failed", &*format!("the set-up of environment `etl` {reason}"))
        );
        assert!(!server.api.log(run.id, "it").contains("ran\n"));
    }
}

#[test]
fn a_local_run_takes_an_environment_as_a_file() {
    let sandbox = Sandbox::new();
    let program = "import os, helper; print(os.environ['WHO'], helper.word)";
    sandbox
        .write("w.yaml", format!(r#"{{name: w, tasks: {{it: {{environment: etl, python: "{program}"}}}}}}"#));
    sandbox.write("helper.py", "word = 'beside'");
    sandbox.write("etl.sh", "export WHO=local PYTHONPATH=/elsewhere");
    assert_contains!(sandbox.iruka("run w.yaml").exits_with(2).stderr, "--environment etl=FILE");
    assert_contains!(sandbox.iruka("run w.yaml --environment etl=etl.sh").succeeds().stdout, "local beside");
}

/// `hive` has a file, and a script that cancels its jobs. Stand-ins play both programs.
fn a_job_is_stopped(server: &Server, user: &str) {
    let sandbox = &server.sandbox;
    program(
        sandbox,
        "hadoop/bin/hive",
        r#"pwd; stat -c '%a %U' "${@: -1}"; echo $$ > pid; echo ready; exec sleep 600"#,
    );
    program(
        sandbox,
        "hadoop/bin/yarn",
        r#"[[ -d /proc/$(<pid) ]] || echo "cancel by $(id -un) with $KEY" >&2; exit 1"#,
    );
    let setup = format!("export HADOOP_HOME={0} HIVE_HOME={0}", sandbox.path("hadoop").display());
    let workspace = server.api.workspace("default");
    workspace.put("/secrets/key", json!({"value": "hunter2"}));
    workspace.put("/environments/etl", json!({"setup": setup, "variables": {"KEY": "${secret.key}"}}));
    let run = server.api.launch("{name: w, tasks: {it: {environment: etl, hive: {sql: SELECT 1}}}}");
    server.api.watch_until(run, |run| !run.task("it").attempts.is_empty());
    eventually("it has started", || server.api.log(run, "it").contains("ready\n"));
    server.api.control(run, "stop");
    assert_eq!(server.api.wait(run).state, "stopped");

    let log = server.api.log(run, "it");
    assert_contains!(log, &format!("600 {user}\nready\n"));
    let attempt = &server.api.get(format!("/runs/{run}")).ok::<Value>()["tasks"][0]["attempts"][0];
    assert!(attempt["reason"].as_str().unwrap().starts_with("could not list the YARN"), "{attempt}");
    assert_contains!(log, &format!("cancel by {user} with ***\n"));
    let folder = log.lines().find(|line| line.ends_with("/work")).expect("a folder of its own");
    eventually("its folder is gone", || !fs::exists(folder).unwrap());
}

#[test]
fn a_job_has_a_folder_of_its_own_and_is_cancelled_there_with_its_set_up() {
    let server = Server::start_with("--work-dir .");
    a_job_is_stopped(&server, server.sandbox.command("id").args("-un").succeeds().stdout.trim());
}

#[test]
fn a_job_is_cancelled_as_its_own_os_user() {
    run_as::server("").iter().for_each(|server| a_job_is_stopped(server, "nobody"));
}
