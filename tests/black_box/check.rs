//! `iruka check` and `iruka schema`.

use iruka_tests::{Sandbox, assert_contains};
use serde_json::Value;

use crate::{assert_references_resolve, column, saying};

const THREE_MISTAKES: &str = "\
name: nightly
tasks:
  extract:
    shell: ./extract.sh
    retires: 2
  load:
    after: [extrct]
    timeout: 30
";

#[test]
fn every_mistake_of_every_file_is_listed_with_its_place_and_likely_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("flows/nightly.yaml", THREE_MISTAKES);
    sandbox.write("flows/sound.yaml", saying("sound", "hello"));
    sandbox.write(
        "flows/zone.json",
        r#"{"name": "zone", "tasks": {"a": {}},
"timezone": "Asia/Shanghi"}"#,
    );

    let stderr = sandbox.iruka("check flows").exits_with(2).stderr;
    let [key, edge, duration, zone, count] = stderr.lines().collect::<Vec<_>>()[..] else {
        panic!("{stderr}")
    };
    assert_contains!(key, "flows/nightly.yaml:5:5: ", "`retires`", "`retries`");
    assert_contains!(edge, "flows/nightly.yaml:7:13: ", "`extrct`", "`extract`");
    assert_contains!(duration, "flows/nightly.yaml:8:14: ", "30s");
    assert_contains!(zone, "flows/zone.json:2:1: ", "Asia/Shanghai");
    assert_contains!(count, "4 mistakes");

    let problem: Value = sandbox.iruka("check flows --json").exits_with(2).json();
    assert_eq!(column(&problem["errors"], "line"), [5, 7, 8, 2]);
}

#[test]
fn a_cycle_is_printed_as_its_path() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "loop.yaml",
        "{name: loop, tasks: {a: {after: c}, b: {after: a}, c: {after: b}, d: {after: c}}}",
    );
    assert_contains!(sandbox.iruka("check loop.yaml").exits_with(2).stderr, "a -> b -> c -> a");
}

#[test]
fn a_file_that_is_no_workflow_is_named_and_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write("flows/both.yaml", saying("one", "hello") + "---\n" + &saying("two", "hello"));
    sandbox.write("flows/settings.json", r#"{"colour": "blue"}"#);
    let checked = sandbox.iruka("check flows").succeeds();
    assert_contains!(checked.stdout, "2 workflows");
    assert_contains!(checked.stderr, "flows/settings.json");
}

#[test]
fn the_schema_describes_the_keys_of_a_file() {
    let schema: Value = Sandbox::new().iruka("schema").succeeds().json();
    assert_contains!(schema["$schema"].to_string(), "json-schema.org");
    assert_references_resolve(&schema);
    assert_eq!(schema["required"].as_array().unwrap(), &["name", "tasks"]);
    assert_eq!(schema["additionalProperties"], false);
    let task = &schema["$defs"]["Task"]["properties"];
    for key in ["shell", "python", "echo", "after", "retries", "timeout", "on_failure", "worker_group"] {
        assert!(task[key]["description"].is_string(), "an editor could not explain `{key}`");
    }
}
