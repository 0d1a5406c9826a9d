use iruka_tests::{Server, assert_contains};
use serde_json::json;

use super::{START, data, failure, warehouse};
use crate::saying;

#[test]
fn every_state_of_a_run_has_its_name() {
    let Server { api, sandbox, .. } = &Server::start();
    let (_, project) = warehouse(
        api,
        "{name: serial, overlap: wait, tasks: {hold: {shell: cat ~/gate}, then: {after: hold, echo: x}}}\n---\n\
         {name: dropping, overlap: discard, tasks: {nap: {sleep: 1h}}}",
    );
    let (serial, mut gate) = (project.code_of("serial"), sandbox.gate("gate"));
    let [first, queued] = [(); 2].map(|()| project.start(&serial, &[]));
    gate.await_task();
    assert_eq!([first, queued].map(|id| project.state(id)), ["RUNNING_EXECUTION", "SERIAL_WAIT"]);
    let newest =
        &data(project.instances(&[("pageSize", "1"), ("processDefineCode", &serial)]))["totalList"][0];
    assert!(
        newest["id"] == queued && newest["startTime"].is_string() && newest["endTime"].is_null(),
        "{newest}"
    );

    api.control(first, "pause");
    assert_eq!(project.state(first), "READY_PAUSE");
    gate.open();
    api.watch_until(first, |run| run.state == "paused");
    assert_eq!(project.state(first), "PAUSE");

    let dropping = project.code_of("dropping");
    let [kept, dropped] = [(); 2].map(|()| project.start(&dropping, &[]));
    assert_eq!([kept, dropped].map(|id| project.state(id)), ["RUNNING_EXECUTION", "STOP"]);
}

#[test]
fn parameters_come_from_the_query_or_the_form_and_stay_as_written() {
    let Server { api, .. } = &Server::start();
    let (_, project) = warehouse(api, &saying("w", "hi"));
    let code = project.code_of("w");
    let id = project
        .start(&code, &[("startParams", r#"{"text": "华东 a+b&c=$(d)", "rate": 1.50, "full": true}"#)]);
    assert_eq!(
        json!(api.wait(id).params),
        json!({"text": "华东 a+b&c=$(d)", "rate": "1.50", "full": "true"})
    );

    let dry = data(project.call("POST", START).query("processDefinitionCode", &code).query("dryRun", "1"));
    let dry = api.wait(dry.as_i64().unwrap());
    assert_eq!((&*dry.mode, &data(project.instance(dry.id))["dryRun"]), ("dry", &json!(1)));

    let harmless = [
        ("scheduleTime", "2020-01-01 00:00:00,2020-01-01 00:00:00"),
        ("execType", "START_PROCESS"),
        ("startNodeList", ""),
        ("startParams", ""),
        ("taskDependType", "TASK_POST"),
        ("workerGroup", "default"),
        ("tenantCode", "default"),
        ("environmentCode", "-1"),
        ("testFlag", "0"),
        ("version", "1"),
        ("unheardOf", "1"),
    ];
    let run = api.wait(project.start(&code, &harmless));
    assert_eq!((&*run.state, &*run.mode), ("succeeded", "normal"));
    assert!(run.planned_at >= dry.planned_at);
}

#[test]
fn a_start_that_cannot_be_honoured_is_refused_and_starts_nothing() {
    let Server { api, .. } = &Server::start();
    let (workspace, project) = warehouse(
        api,
        "{name: w, params: {n: {type: integer, default: '1'}}, tasks: {t: {echo: x}}}\n---\n\
         {name: offline, enabled: false, tasks: {t: {echo: x}}}\n---\n{name: gone, tasks: {t: {echo: x}}}",
    );
    let [code, offline, gone] = ["w", "offline", "gone"].map(|name| project.code_of(name));
    workspace.call("DELETE", "/workflows/gone").succeeds();
    for (name, value, number, why) in [
        ("execType", "COMPLEMENT_DATA", 50081, "scheduleTime"),
        ("commandType", "COMPLEMENT_DATA", 50081, "scheduleTime"),
        ("workerGroup", "gpu", 30001, "not granted"),
        ("tenantCode", "etl", 30001, "not granted"),
        ("environmentCode", "7", 50014, "no environment"),
        ("startNodeList", "101", 10207, "101"),
    ] {
        assert_contains!(failure(project.starting(&code, &[(name, value)]), number), why);
    }
    let unheard = project.starting(&code, &[("warningType", "ALL"), ("warningGroupId", "3")]);
    assert_contains!(failure(unheard, 50014), "no alert channel");
    for (name, value) in [
        ("execType", "SCHEDULER"),
        ("failureStrategy", "GO_ON"),
        ("warningType", "ALL"),
        ("processInstancePriority", "URGENT"),
        ("testFlag", "1"),
        ("startNodeList", "first"),
        ("version", "2"),
        ("dryRun", "yes"),
        ("startParams", "{"),
        ("startParams", r#"{"n": null}"#),
        ("startParams", r#"[{"value": "2"}]"#),
    ] {
        assert_contains!(failure(project.starting(&code, &[(name, value)]), 50014), name);
    }
    assert_contains!(failure(project.starting(&code, &[("startParams", r#"{"n": "x"}"#)]), 50014), "`n`");
    assert_contains!(failure(project.starting("", &[]), 50014), "`processDefinitionCode` is missing");
    assert_contains!(failure(project.starting(&offline, &[]), 50004), "disabled");
    failure(project.starting(&gone, &[]), 50003);

    let as_json =
        project.call("POST", START).query("processDefinitionCode", &code).json(&json!({"dryRun": 1}));
    let many: String = (0..300).map(|number| format!("&p{number}=1")).collect();
    for (call, why) in [
        (as_json, "x-www-form-urlencoded"),
        (project.starting(&code, &[("dryRun", "0")]).query("dryRun", "1"), "twice"),
        (project.posting(format!("processDefinitionCode={code}&startParams=%BB%AA")), "UTF-8"),
        (project.posting(format!("processDefinitionCode={code}{many}")), "at most"),
    ] {
        assert_contains!(failure(call, 10001), why);
    }
    assert!(project.ids(&[]).is_empty());
}
