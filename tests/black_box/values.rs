//! Parameters and outputs. A value stays a value, wherever it came from.

use iruka_tests::{Run, Server, assert_contains};
use serde_json::{Map, json};

/// Each would make the file `~/escaped`, or lose some of itself, if it were ever read as code or as a template.
pub const HOSTILE: [&str; 6] = [
    "$(touch ~/escaped) `touch ~/escaped`; touch ~/escaped",
    r#"'; touch ~/escaped; ' "; touch ~/escaped; ""#,
    r#"" + str(open(__import__("os").path.expanduser("~/escaped"), "w")) + " {1 / 0} ''' """"#,
    "${other} !{other} $HOME #{1 + 1} $[yyyy] * ~ -n",
    "  订单\t= a\\n %s \\",
    "",
];

/// Each task writes the value to a file of its own name, once for each way of quoting it.
const WRITERS: &str = r#"
          bash:
            after: source
            env: {VALUE: "${value}"}
            shell: |
              printf '%s\n' ${value} "${value}" '${value}' "$VALUE" > ~/bash
              cat >> ~/bash <<EOF
              ${value}
              EOF
          python:
            after: source
            python: |
              import os
              with open(os.path.expanduser("~/python"), "w") as file:
                  print(${value}, "${value}", r'${value}', f"${value}", """${value}""", sep="\n", file=file)
"#;

fn assert_arrives_whole(server: &Server, run: Run, value: &str) {
    assert_eq!(run.state, "succeeded", "{run:?}");
    for language in ["bash", "python"] {
        assert_eq!(server.sandbox.read(language), format!("{value}\n").repeat(5), "in {language}");
    }
    assert!(!server.sandbox.path("escaped").exists(), "{value}");
}

#[test]
fn a_hostile_parameter_reaches_bash_and_python_as_it_is() {
    let server = Server::start();
    server.api.apply(format!("name: a\nparams: {{other: wrong}}\ntasks:\n          source: {{}}{WRITERS}"));
    for value in HOSTILE.into_iter().chain(["one\nEOF\ntouch ~/escaped\r\n"]) {
        let run = server.iruka("start a --wait -p").arg(format!("value={value}")).json();
        assert_arrives_whole(&server, run, value);
    }
}

#[test]
fn a_hostile_output_reaches_bash_and_python_as_it_is() {
    let server = Server::start();
    let source = r#"{shell: 'cat ~/outputs >> "$IRUKA_OUTPUT"'}"#;
    server
        .api
        .apply(format!("name: a\nparams: {{other: wrong}}\ntasks:\n          source: {source}{WRITERS}"));
    for value in HOSTILE {
        server.sandbox.write("outputs", format!("value={value}\n"));
        assert_arrives_whole(&server, server.api.wait(server.api.start("a")), value);
    }
}

#[test]
fn a_value_with_no_safe_form_fails_its_task_and_is_named() {
    let Server { api, sandbox, .. } = &Server::start();
    api.apply("{name: a, tasks: {sum: {shell: 'echo $((${count} + 1))'}}}");
    let start = |count| api.wait(api.starting("a").json(&json!({"params": {"count": count}})).ok::<Run>().id);
    assert_eq!(api.log(start("41").id, "sum"), "42\n");
    let run = start("a[$(touch ~/escaped)]");
    assert_eq!(run.state, "failed");
    assert_contains!(run.task("sum").reason(), "count");
    assert!(!sandbox.path("escaped").exists());
}

#[test]
fn start_beats_task_beats_upstream_beats_workflow() {
    let server = Server::start();
    server.api.apply(
        r#"
        name: a
        params: {a: workflow, b: workflow, c: workflow, d: workflow}
        tasks:
          up: {shell: 'printf "%s=upstream\n" a b >> "$IRUKA_OUTPUT"; echo ''${setValue(c=upstream)}'''}
          down: {after: up, params: {a: task, b: task}, echo: "${a} ${b} ${c} ${d}"}
        "#,
    );
    let run: Run = server.iruka("start a -p a=start --wait").json();
    assert_eq!(server.api.log(run.id, "down"), "start task upstream workflow\n");
}

#[test]
fn a_join_sees_the_outputs_of_a_hundred_tasks_and_a_clash_does_not_go_by_timing() {
    let Server { api, sandbox, .. } = &Server::start_with("--slots 100");
    let gate = sandbox.gate("gate");
    let mut tasks = Map::new();
    for n in 0..100 {
        // The first in the file ends last. The markers are its last bytes, with no line break after them.
        let hold = if n == 0 { "cat ~/gate; " } else { "" };
        let script = format!("{hold}printf %s '${{setValue(clash={n})}}${{setValue(v{n}={n})}}'");
        tasks.insert(format!("t{n}"), json!({"shell": script}));
    }
    let every_value: String = (0..100).map(|n| format!("${{v{n}}} ")).collect();
    let join =
        json!({"after": tasks.keys().collect::<Vec<_>>(), "echo": every_value + "${clash} ${t7.clash}"});
    tasks.insert("join".into(), join);

    let id = api.launch(json!({"name": "a", "tasks": tasks}).to_string());
    api.watch_until(id, |run| run.tasks.iter().filter(|task| task.state == "succeeded").count() == 99);
    gate.open();
    assert_eq!(api.wait(id).state, "succeeded");
    assert_eq!(api.log(id, "join"), (0..100).map(|n| format!("{n} ")).collect::<String>() + "99 7\n");
}
