//! The tasks that workers run.

mod jobs;
mod requests;
mod scripts;
mod sql;
mod text;

use iruka_dolphin::{Context, Dag, Directory, Finding, Numbered, Release, Translated, to_dag, to_workflow};
use iruka_model::spec::{Task, TaskKind};
use serde_json::{Value, json};

/// A workflow of one task.
struct Case {
    release: Release,
    globals: Value,
    task_type: &'static str,
    params: Value,
}

struct Outcome {
    task: Task,
    findings: Vec<Finding>,
    workflow_params: Value,
}

fn case(task_type: &'static str, params: Value) -> Case {
    Case { release: Release::default(), globals: json!([]), task_type, params }
}

fn input(name: &str, kind: &str, value: &str) -> Value {
    json!({"prop": name, "direct": "IN", "type": kind, "value": value})
}

fn output(name: &str, kind: &str) -> Value {
    json!({"prop": name, "direct": "OUT", "type": kind, "value": ""})
}

impl Case {
    fn of(self, release: Release) -> Self {
        Self { release, ..self }
    }

    fn with_globals(self, globals: &[(&str, &str)]) -> Self {
        Self { globals: globals.iter().map(|(name, value)| input(name, "VARCHAR", value)).collect(), ..self }
    }

    /// Also checks that the task is the same once it has been written and read again.
    fn read(self) -> Outcome {
        let mut directory = Directory::default();
        directory.insert(Numbered::Datasource, 1, "shop".into());
        directory.insert_datasource_type("shop".into(), "MYSQL".into());
        directory.insert(Numbered::Datasource, 2, "warehouse".into());
        directory.insert_datasource_type("warehouse".into(), "POSTGRESQL".into());
        directory.insert(Numbered::Resource, 5, "jobs/etl.jar".into());
        let context =
            Context { release: self.release, workspace: "etl", directory: &directory, timezone: None };
        let dag: Dag = serde_json::from_value(json!({
            "processDefinition": {"code": 1, "name": "nightly", "globalParams": self.globals},
            "processTaskRelationList": [{"preTaskCode": 0, "postTaskCode": 2}],
            "taskDefinitionList": [{"code": 2, "name": "step", "taskType": self.task_type, "taskParams": self.params}],
        }))
        .unwrap();
        let Translated { workflow, findings } = to_workflow(&dag, context).unwrap();
        let task = workflow.tasks["step"].clone();
        let context = Context { release: Release::default(), ..context };
        let again = to_workflow(&to_dag(&workflow, 1, context), context).unwrap().workflow;
        assert_eq!(again.tasks["step"], task);
        if matches!(task.kind, Some(TaskKind::Shell(_) | TaskKind::Ssh(_))) {
            assert!(!task.policy(&workflow.defaults).fail_fast);
        }
        let findings = findings.into_iter().filter(|finding| finding.task.is_some()).collect();
        Outcome { task, findings, workflow_params: json!(workflow.params) }
    }
}

impl Outcome {
    #[track_caller]
    fn is(self, kind: Value) -> Self {
        assert_eq!(json!(self.task.kind), kind);
        self
    }

    /// One finding for each part, in order, and no others.
    #[track_caller]
    fn reports(self, parts: &[&str]) -> Self {
        let fits =
            |(finding, part): (&Finding, &&str)| finding.message.contains(part) && finding.mend.is_some();
        let all_fit = self.findings.len() == parts.len() && self.findings.iter().zip(parts).all(fits);
        assert!(all_fit, "{:#?}", self.findings);
        self
    }
}

#[test]
fn another_type_is_unsupported_and_says_so() {
    case("ZEPPELIN", json!({"noteId": "a"})).read().reports(&["no task of the type `ZEPPELIN`"]);
}

#[test]
fn an_unknown_field_is_reported_unless_it_is_empty() {
    let params = json!({
        "rawScript": "true", "retries": 3, "note": "", "dependence": {}, "waitStartTimeout": {},
        "conditionResult": {"successNode": [""], "failedNode": []},
    });
    case("SHELL", params).read().reports(&["`retries` has no effect"]);
}
