//! Files, graphs, settings and the tasks that the engine runs.

mod conditions;
mod files;
mod logic;
mod settings;

use iruka_dolphin::{Context, Dag, Directory, Gravity, Release, Translated, to_dag, to_workflow};
use iruka_model::ValidWorkflow;
use iruka_model::spec::Workflow;
use serde_json::{Value, json};

fn context(release: Release, directory: &Directory) -> Context<'_> {
    Context { release, workspace: "home", directory, timezone: None }
}

/// `value` with the keys of `more`.
fn with(mut value: Value, more: Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

fn task(code: i64, kind: &str, params: Value) -> Value {
    json!({"code": code, "name": format!("t{code}"), "taskType": kind, "taskParams": params})
}

fn shell(code: i64) -> Value {
    task(code, "SHELL", json!({"rawScript": "true"}))
}

/// A workflow with the code 100, in the project 9.
fn export(tasks: &[Value], edges: &[(i64, i64)]) -> Value {
    let codes = tasks.iter().map(|task| task["code"].as_i64().unwrap());
    let roots = codes.filter(|code| edges.iter().all(|edge| edge.1 != *code)).map(|code| (0, code));
    let relation = |(pre, post)| json!({"preTaskCode": pre, "postTaskCode": post});
    json!({
        "processDefinition": {"code": 100, "name": "flow", "projectCode": 9},
        "processTaskRelationList": roots.chain(edges.iter().copied()).map(relation).collect::<Value>(),
        "taskDefinitionList": tasks,
    })
}

fn attempt(export: &Value, release: Release) -> Result<Translated, String> {
    let dag: Dag = serde_json::from_value(export.clone()).unwrap();
    to_workflow(&dag, context(release, &Directory::default()))
}

/// Also checks that the result is valid, and that the way back loses nothing of it.
#[track_caller]
fn translate(export: &Value) -> Translated {
    let translated = attempt(export, Release::V3_2_1).unwrap();
    ValidWorkflow::new(translated.workflow.clone()).unwrap();
    assert_eq!(spec(&round_trip(&translated.workflow)), spec(&translated.workflow));
    translated
}

fn shown(workflow: &Workflow) -> Dag {
    to_dag(workflow, 100, context(Release::V3_2_1, &Directory::default()))
}

fn round_trip(workflow: &Workflow) -> Workflow {
    attempt(&serde_json::to_value(shown(workflow)).unwrap(), Release::V3_2_1).unwrap().workflow
}

fn spec(workflow: &Workflow) -> Value {
    serde_json::to_value(workflow).unwrap()
}

fn native(spec: Value) -> Workflow {
    ValidWorkflow::new(serde_json::from_value(spec).unwrap()).unwrap().into_spec()
}

#[track_caller]
fn assert_reports(translated: &Translated, gravity: Gravity, text: &str) {
    let findings = &translated.findings;
    assert!(
        findings.iter().any(|found| found.gravity == gravity && found.message.contains(text)),
        "{findings:#?}"
    );
}
