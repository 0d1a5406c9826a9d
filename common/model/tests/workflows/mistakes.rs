//! What the reader says of a faulty file.

use crate::{check, check_all};

#[test]
fn every_stage_reports_at_once_in_file_order() {
    check(
        "name: w
timezone: Asia/Shangai
retries: 2
tasks:
  extract:
    depends_on: [load]
    script: ./extract
    timeout: 30
  load:
    after: [[a, b], extrct]
    retires: 3
    retries: -1
    on_failure: stop-run
    enabled: maybe
    shell: a
    python: b
  report: echo hi
  load:
    after: report
  last: {after: report}
",
        "f:2:1: no time zone is named `Asia/Shangai`; did you mean `Asia/Shanghai`?
         f:3:1: unknown key `retries`; it belongs under `defaults`
         f:6:5: unknown key `depends_on`; did you mean `after`?
         f:7:5: unknown key `script`; did you mean `shell`?
         f:8:14: `30` needs a unit, such as `30s` or `30m`
         f:10:13: `after` must be text or a map, not a list
         f:10:21: task `load` is after `extrct`, which does not exist; did you mean `extract`?
         f:11:5: unknown key `retires`; did you mean `retries`?
         f:12:14: `retries` must be a whole number from 0 to 10000, not `-1`
         f:13:17: `on_failure` must be one of `block`, `stop_run`, `ignore`, `pause`, not `stop-run`; \
           did you mean `stop_run`?
         f:14:14: `enabled` must be `true` or `false`, not `maybe`
         f:16:5: `load` has both `shell` and `python`; keep one
         f:17:11: `report` must be a map, not `echo hi`; put it under a key such as `shell`
         f:18:3: `load` appears twice; the first is on line 9",
    );
}

#[test]
fn one_cause_is_one_mistake() {
    check(
        "nmae: w\ntask: {a}",
        "f:1:1: unknown key `nmae`; did you mean `name`?\nf:2:1: unknown key `task`; did you mean `tasks`?",
    );
    check("name: w", "f:1:1: a workflow needs `tasks`");
    check("name:\ntasks: {a}", "f:1:5: `name` has no value; it must be text");
    check("name: w\ntasks:", "f:2:1: a workflow needs at least one task");
    check(
        "name: w\ntasks:\n  - name: a",
        "f:3:3: `tasks` must be a map, not a list; write each entry as `NAME: ...`, with no `-` before it",
    );
    check("name: w\ntasks: {a: &a {shel: x}, b: *a}", "f:2:16: unknown key `shel`; did you mean `shell`?");
    check("name: w\ntasks: {a: {echo: x, Echo: y}}", "f:2:22: `echo` appears twice; the first is on line 2");
    check("hello", "f:1:1: a workflow must be a map, not `hello`");
    for nothing in ["", "# soon\n", "---\n---\n", "[]"] {
        check(nothing, "f:1:1: there is no workflow here; one needs `name` and `tasks`");
    }
}

#[test]
fn a_kind_with_nothing_is_never_a_dummy() {
    check("name: w\ntasks:\n  a:\n    shell:\n", "f:4:10: `shell` has no value; it must be text");
    check(r#"{"name":"w","tasks":{"a":{"shell":null}}}"#, "f:1:35: `shell` has no value; it must be text");
    check("name: w\ntasks:\n  a:\n    shell: |\n", "f:4:12: `shell` has no value; it must be text");
}

#[test]
fn what_yaml_would_drop_is_refused() {
    let expression = "YAML reads an unquoted `#{...}` as a comment and drops it; put the whole value in quotes, \
                      or a space after the `#` of a real comment";
    for (task, place) in [
        ("\n    echo: day #{Job.name}", "4:15"),
        ("\n    echo: #{Job.name}\n  b:", "4:11"),
        ("\n    echo: 'day' #{Job.name}\n  b:", "4:17"),
        ("\n    echo: | #{Job.name}\n      text", "4:13"),
        ("\n    echo: day\n      #{Job.name}\n", "5:7"),
        (" {echo: day #{Job.name}}\n", "3:17"),
        ("\n    after:\n      - task: b\n        if: #{rows > 0}\n  b:", "6:13"),
        ("\n    after:\n      - {task: b, if: #{rows > 0}}\n    echo: hi\n  b:", "5:23"),
        ("\n    after: [{task: b, if: #{rows > 0}}]\n  b:\n", "4:27"),
        ("\n    switch:\n      cases:\n        - if: #{rows > 0}\n          then: b\n  b:", "6:15"),
        ("\n    foreach:\n      items: #{days}\n      workflow: x", "5:14"),
    ] {
        check(&format!("name: w\ntasks:\n  a:{task}"), &format!("f:{place}: {expression}"));
    }
    check(
        "name: w\nparams: {columns: a,b}\ntasks:\n  a:\n    shell: ! grep x",
        "f:2:22: `b` has no `: ` after it; inside `{...}`, quote a value that has a comma
         f:5:12: YAML reads `!` as a tag and drops it; put the whole value in quotes",
    );
}

#[test]
fn broken_syntax_names_its_cause() {
    check("params:\n  a: 1\n\n\tb: 2\n", "f:4:1: YAML cannot be indented with a tab; use spaces");
    check("name: w\ntasks:\n\ta:\n", "f:3:1: YAML cannot be indented with a tab; use spaces");
    check("name: w\ntasks:\n  a:\n  \techo: x\n", "f:4:3: YAML cannot be indented with a tab; use spaces");
    check(
        "name: w\ntasks:\n  a:\n    shell: echo rows: 3\n",
        "f:4:21: not valid YAML: mapping values are not allowed in this context; check the indentation, \
         and quote a value that contains `: `",
    );
    check("name: w\ntasks: &all {a: *all}", "f:2:17: an alias cannot stand inside its own anchor");
    check("name: w\ntasks: {a: {<<: 1}}", "f:2:13: `<<` takes a map, such as `*anchor`, or a list of maps");
    check("{\"name\": \"名\",\n \"tasks\": {\"名\": {},}}", "f:2:20: not valid JSON: trailing comma");
    check_all(
        &[("f", b"name: w\nowner: \xd5\xc5")],
        None,
        "f:2:8: this is not UTF-8; save the file as UTF-8",
    );
    check("n\0a\0", "f:1:2: this has a NUL character; save the file as UTF-8 text");
}

#[test]
fn a_broken_document_hides_no_mistake_before_it_or_in_other_files() {
    check_all(
        &[
            ("b", b"name: w\n---\nname: 'x"),
            ("a", r#"{"name": "名", "tasks": {"t": {"after": "t"}}}"#.as_bytes()),
        ],
        None,
        "b:1:1: a workflow needs `tasks`
         b:3:7: not valid YAML: unclosed quote
         a:1:40: tasks wait for each other in a cycle: t -> t",
    );
}
