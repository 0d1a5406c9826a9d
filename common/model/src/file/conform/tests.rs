//! The forms that keys and task kinds may take, tried on types that the reader has never seen.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::*;
use crate::file::parse::{Parsed, parse};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Step {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    after: Vec<Edge>,
    #[serde(flatten)]
    kind: Option<Kind>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Edge {
    Name(String),
    Full { task: String, on: Option<On> },
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum On {
    Success,
    Done,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Sql { connection: String, rows: Option<u32> },
    Approval { note: Option<String> },
    Publish(Target),
    Each(Box<Step>),
    Body(Value),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Target {
    Topic { topic: String },
    Kafka { kafka: String, topic: String },
}

#[track_caller]
fn check(yaml: &str, expected: Value, mistakes: &[&str]) {
    let Parsed { tree, mut findings, .. } = parse(yaml.as_bytes());
    let conformed = conform(tree.documents().next().unwrap(), &Shapes::of::<Step>(), &mut findings);
    let found: Vec<_> = findings.finish("").0.into_iter().map(|found| found.message).collect();
    assert_eq!(found, mistakes);
    assert_eq!(serde_json::from_slice::<Value>(&conformed.json).unwrap(), expected);
    serde_json::from_slice::<Step>(&conformed.json).unwrap();
}

#[test]
fn a_value_may_be_a_string_or_a_map() {
    check(
        "after: [1.10, {task: 010, on: Done}]",
        json!({"after": ["1.10", {"task": "010", "on": "done"}]}),
        &[],
    );
    check("after: {task: a}", json!({"after": [{"task": "a"}]}), &[]);
    check(
        "after: [{tsak: a}, [b]]",
        json!({"after": [{"task": ""}]}),
        &["unknown key `tsak`; did you mean `task`?", "`after` must be text or a map, not a list"],
    );
}

#[test]
fn of_several_maps_the_closest_is_taken() {
    check("publish: {topic: t}", json!({"publish": {"topic": "t"}}), &[]);
    check(
        "publish: {kafak: k, topic: t}",
        json!({"publish": {"topic": "t", "kafka": ""}}),
        &["unknown key `kafak`; did you mean `kafka`?"],
    );
}

#[test]
fn a_kind_may_have_settings_of_its_own() {
    check("sql: {connection: 1, rows: '5'}", json!({"sql": {"connection": "1", "rows": 5}}), &[]);
    check("approval:", json!({"approval": {}}), &[]);
    check("sql:", json!({"sql": {"connection": ""}}), &["`sql` needs `connection`"]);
}

#[test]
fn a_kind_may_hold_a_task_or_free_data() {
    check(
        "each: {each: {body: {a: [1, '1', true, null, 010]}}}",
        json!({"each": {"each": {"body": {"a": [1, "1", true, null, "010"]}}}}),
        &[],
    );
}
