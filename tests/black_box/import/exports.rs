//! Small exports of release 3.2.

use iruka_tests::Server;
use serde_json::{Value, json};

pub const SALES: i64 = 9_100_000_000_001;
pub const FINANCE: i64 = 9_100_000_000_002;

pub fn task(code: i64, name: &str, kind: &str, params: Value) -> Value {
    json!({"code": code, "name": name, "taskType": kind, "taskParams": params, "flag": "YES", "workerGroup": "default"})
}

pub fn shell(code: i64, name: &str) -> Value {
    task(code, name, "SHELL", json!({"rawScript": format!("echo {name} >> ~/ledger")}))
}

pub fn query(code: i64, datasource: i64) -> Value {
    task(
        code,
        "query",
        "SQL",
        json!({"type": "MYSQL", "datasource": datasource, "sql": "SELECT 1", "sqlType": "0"}),
    )
}

pub fn call(code: i64, workflow: i64) -> Value {
    task(code, "call", "SUB_PROCESS", json!({"processDefinitionCode": workflow}))
}

/// A `task` of 0 is the whole workflow.
pub fn dependent(code: i64, name: &str, (project, workflow, upstream_task): (i64, i64, i64)) -> Value {
    let item = json!({
        "projectCode": project, "definitionCode": workflow, "depTaskCode": upstream_task,
        "cycle": "day", "dateValue": "today",
    });
    let groups = json!([{"relation": "AND", "dependItemList": [item]}]);
    task(code, name, "DEPENDENT", json!({"dependence": {"relation": "AND", "dependTaskList": groups}}))
}

pub fn workflow(project: i64, code: i64, name: &str, tasks: &[Value], edges: &[(i64, i64)]) -> Value {
    let codes = tasks.iter().map(|task| task["code"].as_i64().unwrap());
    let roots = codes.filter(|code| edges.iter().all(|(_, to)| to != code)).map(|code| (0, code));
    let relations =
        roots.chain(edges.iter().copied()).map(|(from, to)| json!({"preTaskCode": from, "postTaskCode": to}));
    json!({
        "processDefinition": {"code": code, "name": name, "projectCode": project, "releaseState": "ONLINE", "executionType": "PARALLEL"},
        "processTaskRelationList": Value::from_iter(relations),
        "taskDefinitionList": tasks,
    })
}

pub fn scheduled(mut workflow: Value) -> Value {
    workflow["schedule"] =
        json!({"crontab": "0 0 2 1 1 ? *", "timezoneId": "UTC", "releaseState": "OFFLINE"});
    workflow
}

pub fn write(server: &Server, file: &str, workflows: &[Value]) {
    server.sandbox.write(file, json!(workflows).to_string());
}
