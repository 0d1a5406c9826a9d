use iruka_dolphin::formats::read;
use iruka_dolphin::{Numbered, outline};

use super::*;

fn node(name: &str, kind: &str, more: Value) -> Value {
    let params = json!({"rawScript": "true"});
    with(json!({"id": format!("tasks-{name}"), "name": name, "type": kind, "params": params}), more)
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    read(text.as_ref(), "file").unwrap_err()
}

#[test]
fn a_file_reads_the_same_however_it_is_wrapped_or_saved() {
    let one = export(&[shell(1), shell(2)], &[(1, 2)]);
    let text = format!("{one:#}");
    let utf16 = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let files = [
        format!("[{one}]").into_bytes(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        text.replace(": 2", ": \"2\"").replace(": 100", ": 100.0").into_bytes(),
        json!({"code": 0, "msg": "success", "data": one}).to_string().into_bytes(),
        json!({"code": 0, "data": {"totalList": [one]}}).to_string().into_bytes(),
        utf16,
    ];
    let clean = read(text.as_bytes(), "file").unwrap().remove(0).dag;
    for file in files {
        assert_eq!(read(&file, "file").unwrap()[0].dag, clean);
    }
}

#[test]
fn a_refusal_names_the_place() {
    let bad = export(&[with(shell(1), json!({"timeout": "soon"}))], &[]);
    let text = format!("[\n\n{bad:#}]");
    let line = text.lines().position(|line| line.contains("soon")).unwrap() + 1;
    let why = refusal(&text);
    assert!(why.contains("not a whole number"), "{why}");
    assert!([line, line + 1].iter().any(|line| why.starts_with(&format!("line {line},"))), "{why}");
    assert!(refusal("[\n {\"名\": oops}]").starts_with("line 2, column 8: this is not JSON"));
    assert!(refusal(b"[\n\"\xc4\xe3\"]").starts_with("line 2: the file is not UTF-8"));
    assert!(refusal(r#"{"code": 30001, "msg": "no right", "data": null}"#).contains("no right"));
    assert_eq!(refusal(" "), "the file holds no workflow");
    assert!(refusal("[".repeat(50) + &"]".repeat(50)).contains("a workflow is expected"));
    let orphan = json!({"tasks": [node("a", "SHELL", json!({"preTasks": ["gone"]}))]});
    assert!(refusal(orphan.to_string()).contains("task `a` is after `gone`"));
    let twins = json!({"tasks": [node("a", "SHELL", json!({})), node("a", "SHELL", json!({}))]});
    assert!(refusal(twins.to_string()).contains("two tasks are named `a`"));
}

#[test]
fn the_release_is_told_by_the_fields() {
    let release = |file: String| read(file.as_bytes(), "file").unwrap()[0].release;
    let defined = |more| {
        let mut file = export(&[shell(1)], &[]);
        file["processDefinition"] = with(file["processDefinition"].take(), more);
        file.to_string()
    };
    assert_eq!(release(defined(json!({"tenantId": 1}))), Release::V2_0);
    assert_eq!(release(defined(json!({"tenantId": 1, "executionType": "PARALLEL"}))), Release::V3_0);
    assert_eq!(release(defined(json!({"scheduleReleaseState": null}))), Release::V3_2_0);
    assert_eq!(release(defined(json!({"scheduleReleaseState": null, "schedule": null}))), Release::V3_2_1);
    assert_eq!(release(defined(json!({}))), Release::V3_2_1);
    assert_eq!(release(defined(json!({})).replace("process", "workflow")), Release::V3_3);
    let bare = |more| json!({"tasks": [node("a", "SHELL", more)]}).to_string();
    assert_eq!(release(bare(json!({"workerGroupId": -1}))), Release::V1_2);
    assert_eq!(release(bare(json!({"workerGroup": "default"}))), Release::V1_3);
}

#[test]
fn a_row_of_1_3_keeps_every_column() {
    let load = json!({
        "desc": "loads", "maxRetryTimes": "2", "retryInterval": 3, "taskInstancePriority": "HIGH",
        "timeout": {"enable": true, "strategy": "WARN,FAILED", "interval": 30}, "workerGroup": "etl",
    });
    let judge = json!({
        "preTasks": "[\"load\"]",
        "dependence": {"dependTaskList": [{"dependItemList": [{"depTasks": "load", "status": "FAILURE"}]}]},
        "conditionResult": {"successNode": ["tell"], "failedNode": [""]},
    });
    let tell = json!({"preTasks": ["judge"], "runFlag": "FORBIDDEN"});
    let tasks =
        [node("tell", "SHELL", tell), node("load", "SHELL", load), node("judge", "CONDITIONS", judge)];
    let globals = json!([{"prop": "shop", "value": "north"}]);
    let row = json!({
        "id": 7, "name": "nightly", "release_state": 0, "user_id": 4, "description": "each night",
        "process_definition_json":
            json!({"tasks": tasks, "globalParams": globals, "timeout": 90, "tenantId": 6}).to_string(),
        "locations": json!({"tasks-load": {"name": "load", "x": 10.4, "y": "20"}}).to_string(),
        "receivers": "a@example.com,b@example.com", "receivers_cc": "c@example.com", "resource_ids": "5",
    });
    let export = read(row.to_string().as_bytes(), "file").unwrap().remove(0);
    assert!(export.findings[0].message.contains("resource 5"));
    let translated = to_workflow(&export.dag, context(export.release, &Directory::default())).unwrap();
    let expected = json!({
        "name": "nightly", "description": "each night", "owner": "user-4", "enabled": false,
        "run_as": "tenant-6", "warn_after": "1h30m", "params": {"shop": "north"}, "code": 13_000_000_007_i64,
        "alerts": [{
            "channel": "mail", "on": ["failure", "slow"],
            "to": ["a@example.com", "b@example.com"], "cc": ["c@example.com"],
        }],
        "defaults": {"fail_fast": false},
        "tasks": {
            "load": {
                "description": "loads", "retries": 2, "retry_delay": "3m", "timeout": "30m", "warn_after": "30m",
                "priority": "high", "worker_group": "etl", "shell": "true", "position": {"x": 10, "y": 20},
            },
            "judge": {"after": ["load"], "condition": {"when": {"task": "load", "is": "failed"}, "then": ["tell"]}},
            "tell": {"after": ["judge"], "enabled": false, "shell": "true"},
        },
    });
    assert_eq!(spec(&translated.workflow), expected);
    assert!(translated.workflow.tasks.keys().map(|name| &**name).eq(["load", "judge", "tell"]));
}

#[test]
fn references_of_1_3_resolve_by_name_or_by_id() {
    let wait = |item| json!({"dependence": {"dependTaskList": [{"dependItemList": [with(json!({"dateValue": "today"}), item)]}]}});
    let by_name =
        json!({"projectName": "ods", "definitionName": "orders", "definitionId": 99, "depTasks": "a"});
    let tasks = [
        node("named", "DEPENDENT", wait(by_name)),
        node("numbered", "DEPENDENT", wait(json!({"projectId": 2, "definitionId": 5, "depTasks": "ALL"}))),
        node("call", "SUB_PROCESS", json!({"params": {"processDefinitionId": "5"}})),
    ];
    let entry = |project: &str, name: &str, tasks: &[Value]| {
        let content = json!({"tasks": tasks}).to_string();
        json!({"projectName": project, "processDefinitionName": name, "processDefinitionJson": content})
    };
    let schedule = json!({
        "scheduleCrontab": "0 0 2 * * ? *", "scheduleWarningType": "FAILURE", "scheduleWarningGroupId": 2,
        "scheduleWarningGroupName": "oncall", "scheduleWorkerGroupName": "night",
    });
    let file = json!([
        with(entry("home", "report", &tasks), schedule),
        with(entry("ods", "orders", &[node("a", "SHELL", json!({}))]), json!({"processDefinitionId": 5})),
    ]);
    let exports = read(file.to_string().as_bytes(), "file").unwrap();
    let mut directory = Directory::default();
    for export in &exports {
        export.names.iter().for_each(|(kind, number, name)| directory.insert(*kind, *number, name.clone()));
        let workspace = directory.name(Numbered::Project, export.dag.definition.project_code);
        directory.insert_workflow(outline(&export.dag, &workspace));
    }
    let report = spec(&to_workflow(&exports[0].dag, context(Release::V1_3, &directory)).unwrap().workflow);
    assert_eq!(report["tasks"]["named"]["depends"]["workflow"], "ods/orders");
    assert_eq!(report["tasks"]["named"]["depends"]["task"], "a");
    assert_eq!(report["tasks"]["numbered"]["depends"]["workflow"], "ods/orders");
    assert_eq!(report["tasks"]["call"]["workflow"], "ods/orders");
    assert_eq!(
        report["schedule"],
        json!({"cron": "0 0 2 * * ? *", "missed": "skip", "enabled_at_first": false})
    );
    assert_eq!(report["alerts"], json!([{"channel": "oncall", "on": ["failure"]}]));
    assert_eq!(report["defaults"], json!({"worker_group": "night"}));
}
