//! What the stand-in holds: project `sales`, in the shapes of each release.

use serde_json::{Value, json};

use super::stand_in::{Route, StandIn};

pub const HOOK_SECRET: &str = "hook-secret-1234";
/// The zone of its schedules, and as many set it, of its answers.
const ZONE: &str = "Asia/Shanghai";

pub fn day(days_ago: i64) -> String {
    let today = jiff::Timestamp::now().in_tz(ZONE).unwrap().date();
    (today - jiff::Span::new().days(days_ago)).to_string()
}

pub fn instance(id: i64, days_ago: i64, state: &str) -> Value {
    json!({"id": id, "state": state, "commandType": "SCHEDULER", "scheduleTime": format!("{} 20:00:00", day(days_ago))})
}

fn schedule() -> Value {
    json!({
        "id": 1, "crontab": "0 0 20 * * ? *", "timezoneId": ZONE, "releaseState": "ONLINE", "warningType": "FAILURE",
        "warningGroupId": 4, "startTime": "2020-01-01 00:00:00", "endTime": "2120-01-01 00:00:00",
    })
}

fn common(data_sources: &str, alert_groups: &str, tenants: &str) -> StandIn {
    let source = StandIn::start();
    source.data("users/get-user-info", json!({"userName": "admin", "userType": "ADMIN_USER"}));
    source.paged(
        "users/list-paging",
        json!([{"id": 2, "userName": "ann", "state": 1}, {"id": 3, "userName": "bo", "state": 0}]),
    );
    let data_source = |id: i64, name: &str| {
        let settings = json!({"jdbcUrl": "jdbc:mysql://db:3306/shop", "user": "etl", "password": "******"});
        json!({"id": id, "name": name, "type": "MYSQL", "connectionParams": settings.to_string()})
    };
    source
        .paged(data_sources, json!([data_source(5, "old"), data_source(6, "older"), data_source(7, "shop")]));
    source.data(alert_groups, json!([{"id": 4, "groupName": "oncall", "alertInstanceIds": "1,2"}]));
    source.data(tenants, json!([{"id": 1, "tenantCode": "etl_user"}]));
    source
}

/// `word` is `process` or `workflow`.
pub fn since_2_0(release: &str, word: &str) -> StandIn {
    let source = common("datasources", "alert-groups/list", "tenants/list");
    let project = |code: i64, name: &str| json!({"id": code, "code": code, "name": name, "userName": "ann"});
    source.paged("projects", json!([project(9001, "sales"), project(9002, "locked")]));
    source.data("projects/authed-user", json!([{"id": 3, "userName": "bo"}]));
    source.serve(&format!("projects/0/{word}-definition/simple-list"), Route::Error(10018));
    source.serve(&format!("projects/9002/{word}-definition"), Route::Error(30002));
    source.paged(
        "environment/list-paging",
        json!([{"id": 1, "code": 31, "name": "spark", "config": "export A=1"}]),
    );
    let hook =
        json!([{"field": "webHook", "value": format!("https://chat.example/{HOOK_SECRET}")}]).to_string();
    source.paged(
        "alert-plugin-instances",
        json!([
            {"id": 1, "instanceName": "chat", "alertPluginName": "Slack", "pluginInstanceParams": hook},
            {"id": 2, "instanceName": "phone", "alertPluginName": "AliyunVoice", "pluginInstanceParams": "[]"},
        ]),
    );
    if release >= "3.0" {
        source.paged("task-group/list-paging", json!([{"id": 8, "name": "heavy", "groupSize": 3}]));
    }
    let (stored, resource) = if release >= "3.2" {
        source.data("alert-groups/normal-list", json!([]));
        source.serve("projects/9002/project-parameter", Route::Error(30002));
        let parameter =
            |id: i64, name: &str, value: &str| json!({"id": id, "paramName": name, "paramValue": value});
        let parameters = json!([parameter(1, "region", "north"), parameter(2, "dt", "$[yyyyMMdd-1]")]);
        source.paged("projects/9001/project-parameter", parameters);
        let stored = "/ds/default/resources/lib/load.sh";
        source.serve(&format!("resources/download?fullName={stored}"), Route::File("echo loaded"));
        (stored, json!({"resourceName": stored}))
    } else {
        source.serve("resources/12/download", Route::File("echo loaded"));
        ("lib/load.sh", json!({"id": 12}))
    };
    let file = json!({"id": 12, "fullName": stored, "dirctory": false, "children": []});
    source
        .data("resources/list", json!([{"id": 11, "fullName": "lib", "dirctory": true, "children": [file]}]));

    let task = |code: i64, name: &str, kind: &str, params: Value| json!({"code": code, "name": name, "taskType": kind, "taskParams": params, "flag": "YES"});
    let mut load =
        task(1, "load", "SHELL", json!({"rawScript": "sh lib/load.sh ${dt}", "resourceList": [resource]}));
    (load["environmentCode"], load["taskGroupId"]) = (json!(31), json!(if release >= "3.0" { 8 } else { 0 }));
    let count =
        task(2, "count", "SQL", json!({"type": "MYSQL", "datasource": 7, "sql": "select 1", "sqlType": "0"}));
    let (kind, key) = (format!("SUB_{}", word.to_uppercase()), format!("{word}DefinitionCode"));
    let call = task(3, "call", &kind, json!({key.clone(): 103}));
    let step = task(4, "step", "SHELL", json!({"rawScript": "true"}));
    let workflows =
        [(101, "orders", vec![load, count]), (102, "parent", vec![call]), (103, "child", vec![step])];
    let rows = workflows.iter().map(|(code, name, _)| json!({"id": code, "code": code, "name": name}));
    source.paged(&format!("projects/9001/{word}-definition"), rows.collect());
    for (code, name, tasks) in workflows {
        let edges = Value::from_iter(
            tasks.iter().map(|task| json!({"preTaskCode": 0, "postTaskCode": task["code"]})),
        );
        let dag = json!({
            format!("{word}Definition"): {"code": code, "name": name, "projectCode": 9001, "releaseState": "ONLINE"},
            format!("{word}TaskRelationList"): edges,
            "taskDefinitionList": tasks,
        });
        source.data(&format!("projects/9001/{word}-definition/{code}"), dag);
    }
    source.paged("projects/9001/schedules", json!([]));
    source.paged(&format!("projects/9001/schedules?{key}=101"), json!([schedule()]));
    source.paged(&format!("projects/9001/{word}-instances"), json!([]));
    source
}

pub fn of_1_3() -> StandIn {
    let source = common("datasources/list-paging", "alert-group/list", "tenant/list");
    source.paged("projects/list-paging", json!([{"id": 1, "name": "sales", "userName": "ann"}]));
    source.data("projects/authed-project", json!([{"id": 1, "name": "sales"}]));
    source.data("resources/list", json!([]));
    let params = json!({"type": "MYSQL", "datasource": 7, "sql": "select 1", "sqlType": "0"});
    let tasks = json!([{"id": "tasks-1", "name": "count", "type": "SQL", "params": params, "preTasks": []}]);
    let definition = json!({"tasks": tasks, "globalParams": [], "timeout": 0, "tenantId": 1}).to_string();
    let row = json!({"id": 5, "name": "orders", "projectId": 1, "tenantId": 1, "releaseState": "ONLINE", "processDefinitionJson": definition});
    source.paged("projects/sales/process/list-paging", json!([row]));
    source.data("projects/sales/process/select-by-id?processId=5", row);
    let mut schedule = schedule();
    schedule.as_object_mut().unwrap().retain(|key, _| key != "timezoneId");
    source.paged("projects/sales/schedule/list-paging?processDefinitionId=5", json!([schedule]));
    source.paged(
        "projects/sales/instance/list-paging?processDefinitionId=5",
        json!([instance(1, 1, "SUCCESS")]),
    );
    source
}
