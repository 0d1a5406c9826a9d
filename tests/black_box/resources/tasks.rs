//! What a task finds.

use iruka_tests::{Sandbox, Server, assert_contains, repository};

use super::{put, url};

#[test]
fn a_task_gets_the_current_versions_says_so_and_cannot_change_them() {
    let Server { api, .. } = &Server::start();
    api.put(url("bin/greet")).query("executable", "true").body("#!/bin/sh\ncat 数据/*/a.txt").succeeds();
    put(api, "数据/深/a.txt", "first\n");
    put(api, "数据.txt", "not in the folder");
    let script = "bin/greet; find . -type f | sort; chmod u+w 数据/深/a.txt; echo spoilt > 数据/深/a.txt";
    api.apply(format!(
        "{{name: a, defaults: {{resources: [bin/greet, 数据]}}, tasks: {{a: {{shell: '{script}'}}}}}}"
    ));
    let log = || api.log(api.wait(api.start("a")).id, "a");
    let expected = |version, text| {
        format!(
            "[iruka: resource bin/greet, version 1]\n[iruka: resource 数据/深/a.txt, version {version}]\n\
             {text}\n./bin/greet\n./数据/深/a.txt\n"
        )
    };
    assert_eq!([log(), log()], [expected(1, "first"), expected(1, "first")]);
    put(api, "数据/深/a.txt", "second\n");
    assert_eq!(log(), expected(2, "second"));
}

#[test]
fn a_missing_resource_is_a_warning_on_save_and_fails_the_task() {
    let server = Server::start();
    server.sandbox.write("a.yaml", "{name: a, tasks: {a: {resources: [jars/etl.jar], shell: ls}}}");
    assert_contains!(server.iruka("apply a.yaml").succeeds().stderr, "warning", "no resource `jars/etl.jar`");
    assert_contains!(server.api.wait(server.api.start("a")).task("a").reason(), "no resource `jars/etl.jar`");
}

#[test]
fn a_file_that_is_a_template_gets_its_parameters_macros_expressions_and_secrets() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.yaml",
        "{name: a, params: {who: \"o'hara\"}, tasks: {a: {sql: {connection: db, file: q.sql}}}}",
    );
    let run = |query: &[u8]| {
        sandbox.write("q.sql", query);
        sandbox.iruka("run a.yaml --at 2026-01-15 --connection db=sqlite::memory: --secret key=abcdefgh")
    };
    let query =
        "\u{feff}-- a query\nSELECT ${who} || '/$[yyyyMMdd-1]/' || #{1 + 2} || '/' || length(${secret.key})";
    assert_contains!(
        run(query.as_bytes()).succeeds().stdout,
        "resource q.sql, version 1",
        "o'hara/20260114/3/8"
    );
    let faults: [(&[u8], _); 2] = [
        (b"SELECT\n\n#{1 +}", "resource `q.sql` has a mistake on line 3"),
        (b"\xff", "is not text in UTF-8"),
    ];
    for (query, why) in faults {
        let output = run(query).exits_with(1);
        assert_contains!(output.stdout + &output.stderr, why);
    }
}

#[test]
fn the_example_runs() {
    let run = Sandbox::new().iruka("run -p language=zh").arg(repository().join("examples/resources"));
    assert_contains!(run.succeeds().stdout, "数据组，你好！", "lib/phrases.py has 5 lines");
}
