use std::collections::BTreeMap;

use iruka_dolphin::{Gravity, Translated, dataarts};
use serde_json::{Value, json};

fn node(name: &str, kind: &str, properties: &[(&str, &str)], more: Value) -> Value {
    let properties =
        Vec::from_iter(properties.iter().map(|(name, value)| json!({"name": name, "value": value})));
    let mut node =
        json!({"name": name, "type": kind, "location": {"x": "-45.5", "y": 9}, "properties": properties});
    node.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    node
}

fn job(nodes: &[Value], schedule: Value) -> Value {
    json!({"name": "日报", "processType": "BATCH", "nodes": nodes, "schedule": schedule})
}

fn read(bytes: &[u8]) -> (Value, Vec<(Gravity, String)>) {
    assert!(dataarts::recognizes(bytes));
    let Translated { workflow, findings } = dataarts::read(bytes, "file", None).unwrap().remove(0);
    (json!(workflow), findings.into_iter().map(|finding| (finding.gravity, finding.message)).collect())
}

fn said(findings: &[(Gravity, String)], gravity: Gravity, part: &str) -> bool {
    findings.iter().any(|finding| finding.0 == gravity && finding.1.contains(part))
}

#[test]
fn an_export_brings_its_scripts_with_the_units_and_defaults_of_dataarts() {
    let sql = [
        ("scriptName", "load"),
        ("connectionName", "hive"),
        ("database", "dw"),
        ("scriptArgs", "day=#{Job.getYesterday('yyyyMMdd')}\r\ntable=beaten"),
    ];
    let shell = [("scriptName", "pack"), ("connectionName", "edge"), ("arguments", "a ${table}")];
    let condition = json!({"preNodeName": "load", "expression": "#{Job.getNodeStatus('load') == 'fail'}"});
    let nodes = [
        node(
            "load",
            "Hive SQL",
            &sql,
            json!({"failPolicy": "IGNORE", "retryTimes": "2", "execTimeOutRetry": "true"}),
        ),
        node(
            "pack",
            "Shell",
            &shell,
            json!({"preNodeName": ["load"], "conditions": [condition], "maxExecutionTime": 5}),
        ),
    ];
    let mut job = job(&nodes, json!({"type": "EXECUTE_ONCE"}));
    job["params"] = json!([{"name": "table", "value": "orders", "type": "variable"}]);
    let script = json!({"name": "load", "content": "select * from ${table}\r\nwhere dt = '${day}'"});
    let files = BTreeMap::from([
        ("jobs/日报.job".to_owned(), format!("\u{feff}{job}").into_bytes()),
        ("scripts/load.script".to_owned(), script.to_string().into_bytes()),
        ("scripts/pack.script".to_owned(), b"echo $1".to_vec()),
    ]);
    let (workflow, findings) = read(&dataarts::bundle(&files).unwrap().unwrap());
    let position = json!({"x": -46, "y": 9});
    assert_eq!(
        workflow["tasks"],
        json!({
            "load": {
                "params": {"day": "#{Job.getYesterday('yyyyMMdd')}"},
                "retries": 2, "retry_delay": "2m", "timeout": "1h", "on_failure": "ignore", "position": position,
                "sql": {"connection": "hive", "pre": ["USE `dw`"], "query": "select * from !{table}\nwhere dt = '${day}'"},
            },
            "pack": {
                "after": [{"task": "load", "if": "#{Job.getNodeStatus('load') == 'fail'}"}],
                "timeout": "5m", "on_failure": "stop_run", "fail_fast": false, "position": position,
                "ssh": {"connection": "edge", "script": "set -- a ${table}\necho $1"},
            },
        })
    );
    assert!(said(&findings, Gravity::Changed, "!{table}") && findings.len() == 2, "{findings:?}");
}

#[test]
fn a_periodic_job_keeps_its_zone_and_waits_for_its_upstreams() {
    let upstreams = json!({
        "jobs": ["ods"], "dependPeriod": "PRE_PERIOD", "dependFailPolicy": "SUSPEND",
        "otherWorkSpaceJobs": [{"jobName": "rates", "workSpace": "finance", "dependOnLastPeriod": true}],
    });
    let cron = json!({
        "expression": "0 0 2 * * ?", "startTime": "2024-01-01T00:00:00+08", "expressionTimeZone": "GMT+8",
        "dependPrePeriod": true, "dependJobs": upstreams,
    });
    let job = job(&[node("upstream", "Dummy", &[], json!({}))], json!({"type": "CRON", "cron": cron}));
    let (workflow, findings) = read(json!([job]).to_string().as_bytes());
    assert_eq!(
        (&workflow["timezone"], &workflow["schedule"]["enabled_at_first"]),
        (&json!("Etc/GMT-8"), &json!(false))
    );
    assert_eq!(workflow["tasks"]["upstream"]["after"], json!(["upstream_"]));
    assert_eq!(
        workflow["tasks"]["upstream_"]["depends"]["all"],
        json!([
            {"workflow": "ods", "period": "previous_cycle", "on_upstream_failure": "wait"},
            {"workflow": "finance/rates", "period": "previous_cycle", "on_upstream_failure": "wait"},
            {"workflow": "日报", "period": "previous"},
        ])
    );
    assert!(said(&findings, Gravity::Unsupported, "otherWorkSpaceJobs.dependOnLastPeriod"), "{findings:?}");
}

#[test]
fn what_is_not_understood_is_reported_and_what_cannot_run_blocks() {
    let nodes = [
        node(
            "call",
            "RESTAPI",
            &[("url", "http://shop/x"), ("method", "post"), ("agentName", "cdm")],
            json!({}),
        ),
        node("each", "ForEachJob", &[("jobName", "child")], json!({"failPolicy": "RETRY_LATER"})),
        node("odd", "RESTAPI", &[("url", "http://shop/#{Nothing.known()}")], json!({})),
    ];
    let event = json!({"eventType": "DIS", "channel": "orders", "readPolicy": "NEW", "interval": 5});
    let (workflow, findings) =
        read(job(&nodes, json!({"type": "EVENT", "event": event})).to_string().as_bytes());
    assert_eq!(workflow["tasks"]["call"]["http"], json!({"url": "http://shop/x", "method": "POST"}));
    assert_eq!(workflow["tasks"]["each"]["unsupported"]["settings"], r#"{"jobName":"child"}"#);
    assert_eq!(
        workflow["on_event"],
        json!({"dis": "dis", "stream": "orders", "from": "latest", "on_failure": "suspend"})
    );
    assert_eq!(workflow["enabled"], false);
    for (gravity, part) in [
        (Gravity::Unsupported, "properties.agentName"),
        (Gravity::Unsupported, "`failPolicy` (RETRY_LATER)"),
        (Gravity::Unsupported, "schedule.event.interval"),
        (Gravity::Blocking, "ForEachJob"),
        (Gravity::Blocking, "no method `known`"),
    ] {
        assert!(said(&findings, gravity, part), "{part}: {findings:?}");
    }
}

#[test]
fn a_job_whose_graph_cannot_be_known_is_refused() {
    let after = |name, before| node(name, "Dummy", &[], json!({"preNodeName": [before]}));
    for (nodes, part) in [
        (vec![], "no nodes"),
        (vec![after("a", "gone")], "gone"),
        (vec![after("a", "b"), after("b", "a")], "cycle"),
        (vec![after("a", "b"), after("a", "b")], "two nodes"),
    ] {
        let why =
            dataarts::read(job(&nodes, json!(null)).to_string().as_bytes(), "file", None).err().unwrap();
        assert!(why.contains(part), "{why}");
    }
}
