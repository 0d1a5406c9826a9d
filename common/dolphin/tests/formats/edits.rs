//! Saving through DolphinScheduler's API.

use iruka_dolphin::{Context, Dag, Directory, Release, edit};
use iruka_model::file::{self, Source};
use iruka_model::spec::Workflow;
use serde_json::{Value, json};

const CODE: i64 = 77;

fn context(directory: &Directory) -> Context<'_> {
    Context { release: Release::V3_2_1, workspace: "default", directory, timezone: Some("UTC") }
}

fn workflow(text: &str) -> Workflow {
    let mut documents = file::read(&[Source { path: "test", bytes: text.as_bytes() }], None).unwrap();
    documents.remove(0).workflow.into_spec()
}

fn show(workflow: &Workflow) -> Dag {
    edit::show(workflow, CODE, context(&Directory::default()))
}

fn save(current: Option<&Workflow>, dag: &Dag) -> Workflow {
    edit::save(current.map(|current| (current, CODE)), dag, context(&Directory::default())).unwrap().workflow
}

fn edited(text: &str, change: impl FnOnce(&mut Dag)) -> Workflow {
    let current = workflow(text);
    let mut dag = show(&current);
    change(&mut dag);
    let mut saved = save(Some(&current), &dag);
    saved.dolphinscheduler = None;
    saved.tasks.values_mut().for_each(|task| task.dolphinscheduler = None);
    saved
}

fn task<'a>(dag: &'a mut Dag, name: &str) -> &'a mut iruka_dolphin::dag::TaskDefinition {
    dag.tasks.iter_mut().find(|task| task.name == name).unwrap()
}

const RICH: &str = r##"
name: rich
deadline: "08:00"
share: [sales]
timezone: Asia/Shanghai
schedule: {cron: "0 2 * * *", missed: latest, missed_window: 6h}
params:
  region: {default: north, choices: [north, south]}
defaults: {retries: 2, retry_delay: 90s, retry_backoff: 2, pool: small}
tasks:
  extract:
    shell: echo ${region}
    env: {MODE: full}
    timeout: 45s
  sign:
    after: extract
    approval: Go on?
  load:
    after: [{task: extract, if: "#{rows > 0}"}, {task: sign, on: done}]
    sql: {connection: warehouse, query: SELECT 1, transaction: true}
"##;

#[test]
fn saving_what_was_shown_changes_nothing() {
    assert_eq!(save(Some(&workflow(RICH)), &show(&workflow(RICH))), workflow(RICH));
}

#[test]
fn an_edit_changes_only_what_it_touches() {
    let saved = edited(RICH, |dag| {
        task(dag, "extract").task_params["rawScript"] = json!("echo changed");
        task(dag, "load").task_params["sql"] = json!("SELECT 2");
        task(dag, "load").fail_retry_times = 5;
        task(dag, "sign").description = Some("ask".into());
        dag.definition.global_params[0].value = "south".into();
        dag.schedule.as_mut().unwrap().crontab = "0 0 3 * * ? *".into();
    });
    let expected = RICH
        .replace("echo ${region}", "echo changed")
        .replace("SELECT 1, transaction: true}", "SELECT 2, transaction: true}\n    retries: 5")
        .replace("Go on?", "Go on?\n    description: ask")
        .replace("default: north", "default: south")
        .replace("0 2 * * *", "0 0 3 * * ? *");
    let expected = workflow(&expected);
    assert_eq!(saved, expected);
}

#[test]
fn a_renamed_task_keeps_its_code_its_settings_and_the_conditions_on_its_edges() {
    let code = task(&mut show(&workflow(RICH)), "extract").code;
    let saved = edited(RICH, |dag| task(dag, "extract").name = "pull".into());
    let expected = RICH.replace("extract", "pull").replace("45s", &format!("45s\n    code: {code}"));
    assert_eq!(saved, workflow(&expected));
}

#[test]
fn a_default_that_one_task_gives_up_stays_with_the_others() {
    let saved = edited(RICH, |dag| task(dag, "load").task_group_id = 0);
    let pools =
        ["extract", "load"].map(|name| saved.tasks[name].policy(&saved.defaults).pool.map(|pool| &**pool));
    assert_eq!(pools, [Some("small"), None]);
}

#[test]
fn a_new_task_means_what_was_sent_and_takes_the_defaults_that_could_not_be() {
    let saved = edited(RICH, |dag| {
        let sent =
            json!({"code": 5, "name": "new", "taskType": "SHELL", "taskParams": {"rawScript": "true"}});
        dag.tasks.push(serde_json::from_value(sent).unwrap());
        dag.relations.push(serde_json::from_value(json!({"preTaskCode": 0, "postTaskCode": 5})).unwrap());
    });
    let policy = |name: &str| saved.tasks[name].policy(&saved.defaults);
    assert_eq!(
        (policy("new").retries, policy("new").retry_backoff, policy("new").fail_fast),
        (0, 2.0, false)
    );
    assert_eq!((policy("extract").retries, policy("extract").fail_fast), (2, true));
}

#[test]
fn a_deleted_task_takes_its_edges_along() {
    let saved = edited(RICH, |dag| {
        let code = task(dag, "sign").code;
        dag.tasks.retain(|task| task.code != code);
        dag.relations.retain(|relation| ![relation.pre_task_code, relation.post_task_code].contains(&code));
    });
    assert_eq!(saved.tasks["load"].after, workflow(RICH).tasks["load"].after[..1]);
    assert_eq!(saved.tasks.len(), 2);
}

fn sent() -> Dag {
    let task = |code: i64, kind: &str, params: Value| {
        json!({"code": code, "name": kind.to_lowercase(), "description": "", "taskType": kind, "taskParams": params,
            "flag": "YES", "taskPriority": "MEDIUM", "workerGroup": "default", "environmentCode": -1,
            "failRetryTimes": "0", "failRetryInterval": "1", "timeoutFlag": "CLOSE", "timeoutNotifyStrategy": "WARN",
            "timeout": 30, "cpuQuota": -1, "memoryMax": -1, "taskExecuteType": "BATCH", "isCache": "YES"})
    };
    let words = json!([{"prop": "files", "direct": "IN", "type": "VARCHAR", "value": "a b"}]);
    serde_json::from_value(json!({
        "processDefinition": {"code": CODE, "name": "sent", "description": "", "executionType": "PARALLEL",
            "globalParams": r#"[{"prop":"n","direct":"IN","type":"LONG","value":"3"}]"#,
            "locations": r#"[{"taskCode":1,"x":10.5,"y":20}]"#},
        "processTaskRelationList": [{"preTaskCode": 0, "postTaskCode": 1}, {"preTaskCode": 1, "postTaskCode": 2}],
        "taskDefinitionList": [
            task(1, "SHELL", json!({"rawScript": "ls ${files}\r\necho '#{x}'\r\n", "localParams": words, "note": null})),
            task(2, "JUPYTER", json!({"inputNotePath": "a.ipynb"})),
        ],
    }))
    .unwrap()
}

#[test]
fn a_definition_reads_back_the_same_also_through_yaml() {
    let saved = workflow(&file::to_yaml(&save(None, &sent())));
    let (shown, sent) = (show(&saved), sent());
    for (mut shown, sent) in shown.tasks.iter().cloned().zip(&sent.tasks) {
        shown.rest.clear();
        assert_eq!(&shown, sent);
    }
    assert_eq!(shown.definition.global_params, sent.definition.global_params);
    assert_eq!(shown.definition.locations, sent.definition.locations);
    assert_eq!(save(Some(&saved), &shown), saved);
}

#[test]
fn a_task_that_was_changed_in_another_way_is_shown_as_it_now_is() {
    let mut saved = save(None, &sent());
    saved.tasks["shell"].kind = Some(iruka_model::spec::TaskKind::Shell("true".into()));
    assert_eq!(task(&mut show(&saved), "shell").task_params["rawScript"], "true");
}
