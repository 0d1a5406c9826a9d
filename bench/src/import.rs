//! A large installation of DolphinScheduler: importing it, and reading it afterwards.

use std::time::Instant;

use anyhow::{Result, ensure};
use hyper::Method;
use iruka_tests::Process;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::client::Client;
use crate::deployment::Shape;
use crate::figures::{median, millis, print, seconds};

const WORKFLOWS: i64 = 5000;
const TASKS: i64 = 20;
const PROJECT: i64 = 12_000_000_000_000;
const CALLS: i64 = 200;
const SAVED_AT: &str = "2026-03-15 10:30:00";

pub fn measure(runtime: &Runtime, shape: Shape) -> Result<()> {
    let deployment = shape.start()?;
    let export =
        format!("[{}]", Vec::from_iter((0..WORKFLOWS).map(|number| workflow(number).to_string())).join(","));
    let size = format!("{} MB", export.len() / 1_000_000);
    deployment.sandbox().write("export.json", export);
    for (what, change) in [("5,000 workflows of 20 tasks", "created"), ("the same again", "unchanged")] {
        let started = Instant::now();
        let output = deployment.iruka("import export.json -w warehouse --json".into()).succeeds();
        let (elapsed, report) = (started.elapsed(), output.json::<Value>());
        let whole = |imported: &&Value| imported["change"] == change && imported["tasks"] == TASKS;
        let imported = report["workflows"].as_array().into_iter().flatten().filter(whole).count();
        ensure!(imported == WORKFLOWS as usize, "{imported} workflows are {change}");
        ensure!(report["findings"][0]["gravity"] != "blocking", "{}", report["findings"][0]["message"]);
        let peak = deployment.processes().iter().map(Process::peak_memory).sum::<u64>() >> 20;
        print(
            "import",
            &format!(" {what}"),
            &seconds(elapsed),
            &format!("{size}; the servers peaked at {peak} MiB"),
        );
    }

    let rest = "/api/v1/workspaces/warehouse/workflows";
    let dolphin = format!("/dolphinscheduler/projects/{PROJECT}/process-definition");
    let calls: [(&str, &dyn Fn(i64) -> String); 4] = [
        ("REST: a page of 100", &|number| format!("{rest}?cursor={}", name(number.min(WORKFLOWS - 101)))),
        ("REST: one workflow", &|number| format!("{rest}/{}", name(number))),
        ("DolphinScheduler: a page of 10", &|number| {
            format!("{dolphin}?pageNo={}&pageSize=10", number / 10 + 1)
        }),
        ("DolphinScheduler: one workflow", &|number| format!("{dolphin}/{}", code(number, 0))),
    ];
    runtime.block_on(async {
        let mut client = Client::connect(deployment.api()).await?;
        for (what, path) in calls {
            let mut times = Vec::new();
            for number in (0..CALLS).map(|call| call * WORKFLOWS / CALLS) {
                let (path, started) = (path(number), Instant::now());
                let answer = client.call(Method::GET, &path, "").await?;
                times.push(started.elapsed());
                // DolphinScheduler's API answers an error with 200.
                let answer = String::from_utf8_lossy(&answer);
                ensure!(answer.contains("\"table_"), "{path}: {answer}");
            }
            let slowest = format!(
                "the slowest of {CALLS}: {}",
                millis(times.iter().copied().max().unwrap_or_default())
            );
            print("import", &format!(" {what}"), &millis(median(times)), &slowest);
        }
        Ok(())
    })
}

fn name(number: i64) -> String {
    format!("table_{number:04}")
}

/// Task 0 is the workflow itself.
fn code(number: i64, task: i64) -> i64 {
    PROJECT + (number + 1) * 100 + task
}

/// With the fields that every row has.
fn row(id: i64, mut fields: Value) -> Value {
    let common = json!({"id": id, "projectCode": PROJECT, "createTime": SAVED_AT, "updateTime": SAVED_AT});
    fields
        .as_object_mut()
        .into_iter()
        .zip(common.as_object())
        .for_each(|(fields, common)| fields.extend(common.clone()));
    fields
}

/// As release 3.2 writes it: a root, three chains below it, and a schedule.
fn workflow(number: i64) -> Value {
    let globals = json!([{"prop": "day", "direct": "IN", "type": "VARCHAR", "value": "$[yyyy-MM-dd-1]"}]);
    let place = |task| json!({"taskCode": code(number, task), "x": task / 3 * 280, "y": task % 3 * 120});
    let relation = |task: i64| {
        let earlier = if task == 1 { 0 } else { code(number, (task - 3).max(1)) };
        let fields = json!({
            "name": "", "processDefinitionVersion": 3, "processDefinitionCode": code(number, 0),
            "preTaskCode": earlier, "preTaskVersion": 1, "postTaskCode": code(number, task), "postTaskVersion": 1,
            "conditionType": "NONE", "conditionParams": {},
        });
        row(number * TASKS + task, fields)
    };
    json!({
        "processDefinition": row(number + 1, json!({
            "code": code(number, 0), "name": name(number), "version": 3, "releaseState": "ONLINE",
            "description": "Loads one table of the warehouse for the day before", "globalParams": globals.to_string(),
            "globalParamList": globals, "globalParamMap": {"day": "$[yyyy-MM-dd-1]"}, "flag": "YES", "userId": 1,
            "userName": null, "projectName": null, "locations": Value::from_iter((1..=TASKS).map(place)).to_string(),
            "scheduleReleaseState": null, "schedule": null, "timeout": 0, "modifyBy": null, "warningGroupId": null,
            "executionType": "SERIAL_WAIT",
        })),
        "processTaskRelationList": Value::from_iter((1..=TASKS).map(relation)),
        "taskDefinitionList": Value::from_iter((1..=TASKS).map(|step| task(number, step))),
        "schedule": row(number + 1, json!({
            "processDefinitionCode": code(number, 0), "startTime": SAVED_AT, "endTime": "2126-03-15 10:30:00",
            "timezoneId": "Asia/Shanghai", "crontab": format!("0 {} 2 * * ? *", number % 60),
            "failureStrategy": "CONTINUE", "warningType": "FAILURE", "userId": 1, "releaseState": "OFFLINE",
            "warningGroupId": 2, "processInstancePriority": "MEDIUM", "workerGroup": "default",
            "tenantCode": "default", "environmentCode": -1,
        })),
    })
}

fn task(number: i64, step: i64) -> Value {
    let table = format!("{}_{step}", name(number));
    let (kind, mut params) = match step {
        1 if number > 0 => (
            "DEPENDENT",
            json!({"dependence": {"relation": "AND", "dependTaskList": [{"relation": "AND", "dependItemList": [{
                "projectCode": PROJECT, "definitionCode": code(number / 2, 0), "depTaskCode": code(number / 2, TASKS),
                "cycle": "day", "dateValue": "today",
            }]}]}}),
        ),
        _ if step % 2 == 0 => (
            "SQL",
            json!({
                "type": "MYSQL", "datasource": step % 8 + 1, "sqlType": "1", "displayRows": 10,
                "preStatements": [format!("DELETE FROM dw.{table} WHERE dt = ${{day}}")], "postStatements": [],
                "sql": format!(
                    "INSERT INTO dw.{table} (dt, region, orders, amount)\nSELECT o.dt, s.region, count(*), sum(o.amount)\n\
                     FROM ods.orders o\nJOIN ods.shops s ON s.id = o.shop_id\n\
                     WHERE o.dt = ${{day}} AND o.state <> 'cancelled'\nGROUP BY o.dt, s.region"
                ),
            }),
        ),
        _ => (
            "SHELL",
            json!({"rawScript": format!(
                "#!/bin/bash\nset -e\nFOLDER=/data/export/{table}/${{system.biz.date}}\nmkdir -p \"$FOLDER\"\n\
                 /opt/etl/bin/dump --table {table} --day ${{day}} --out \"$FOLDER\"\necho \"dumped $(ls \"$FOLDER\" | wc -l) files\"\n"
            )}),
        ),
    };
    (params["localParams"], params["resourceList"]) = (json!([]), json!([]));
    let fields = json!({
        "code": code(number, step), "name": format!("step_{step}"), "version": 1, "description": "", "userId": 1,
        "taskType": kind, "taskParams": params, "taskParamList": [], "taskParamMap": null, "flag": "YES",
        "isCache": "NO", "taskPriority": "MEDIUM", "userName": null, "projectName": null, "workerGroup": "default",
        "environmentCode": -1, "failRetryTimes": 2, "failRetryInterval": 1, "timeoutFlag": "CLOSE",
        "timeoutNotifyStrategy": null, "timeout": 0, "delayTime": 0, "resourceIds": null, "modifyBy": null,
        "taskGroupId": 0, "taskGroupPriority": 0, "cpuQuota": -1, "memoryMax": -1, "taskExecuteType": "BATCH",
        "operator": 1, "operateTime": SAVED_AT,
    });
    row(number * TASKS + step, fields)
}
