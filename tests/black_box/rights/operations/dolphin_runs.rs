//! The calls of DolphinScheduler's API that start, steer and show runs, as every role.

use iruka_tests::{Api, Call};
use serde_json::Value;

use super::stage::{FOREIGN, Given, OWN, Stage, Target};

const NOT_PERMITTED: i64 = 30001;
/// Who may, of [`super::stage::CALLERS`].
const VIEWER: &[&str] = &["limited", "viewer", "operator", "developer", "owner", "system"];
const OPERATOR: &[&str] = &["limited", "operator", "developer", "owner", "system"];

/// `P` is the project's path. A call that is permitted is answered with the code.
#[rustfmt::skip]
const ROWS: &[(&str, &[&str], Given, i64)] = &[
    ("POST P/executors/start-process-instance?processDefinitionCode=$workflow", OPERATOR, Given::EndedRun, 0),
    ("POST P/executors/start-workflow-instance?workflowDefinitionCode=$workflow&execType=COMPLEMENT_DATA\
      &scheduleTime=2026-01-15+00:00:00,2026-01-15+00:00:00", OPERATOR, Given::EndedRun, 0),
    ("POST P/executors/batch-start-process-instance?processDefinitionCodes=$workflow", OPERATOR, Given::EndedRun, 0),
    ("POST P/executors/start-check?processDefinitionCode=$workflow", VIEWER, Given::EndedRun, 0),
    ("POST P/executors/execute?processInstanceId=$run&executeType=PAUSE", OPERATOR, Given::WaitingRun, 0),
    ("POST P/executors/execute?processInstanceId=$run&executeType=STOP", OPERATOR, Given::WaitingRun, 0),
    ("POST P/executors/execute?processInstanceId=$run&executeType=RECOVER_SUSPENDED_PROCESS", OPERATOR, Given::PausedRun, 0),
    ("POST P/executors/execute?processInstanceId=$run&executeType=START_FAILURE_TASK_PROCESS", OPERATOR, Given::StoppedRun, 0),
    ("POST P/executors/batch-execute?processInstanceIds=$run&executeType=REPEAT_RUNNING", OPERATOR, Given::StoppedRun, 0),
    ("POST P/executors/execute-task?processInstanceId=$run&startNodeList=$node&taskDependType=TASK_ONLY", OPERATOR, Given::StoppedRun, 0),
    ("POST P/task-instances/$task/force-success", OPERATOR, Given::StoppedRun, 0),
    ("GET P/process-instances?pageNo=1&pageSize=1", VIEWER, Given::EndedRun, 0),
    ("GET P/process-instances/trigger?triggerCode=$run", VIEWER, Given::EndedRun, 0),
    ("GET P/process-instances/$run", VIEWER, Given::EndedRun, 0),
    ("GET P/process-instances/$run/tasks", VIEWER, Given::EndedRun, 0),
    ("GET P/process-instances/$run/view-variables", VIEWER, Given::EndedRun, 0),
    ("GET P/process-instances/query-sub-by-parent?taskId=$task", VIEWER, Given::EndedRun, 10021),
    ("GET P/process-instances/query-parent-by-sub?subId=$run", VIEWER, Given::EndedRun, 50010),
    ("GET P/task-instances?pageNo=1&pageSize=1", VIEWER, Given::EndedRun, 0),
    ("GET /log/detail?taskInstanceId=$task&skipLineNum=0&limit=1", VIEWER, Given::EndedRun, 0),
    ("GET /log/$project/detail?taskInstanceId=$task&skipLineNum=0&limit=1", VIEWER, Given::EndedRun, 0),
    ("GET /log/download-log?taskInstanceId=$task", VIEWER, Given::EndedRun, 0),
    ("GET /log/$project/download-log?taskInstanceId=$task", VIEWER, Given::EndedRun, 0),
];

fn call(api: &Api, request: &str) -> Call {
    let (method, path) = request.split_once(' ').unwrap();
    Call::new(method, &format!("{}/dolphinscheduler{path}", api.url)).header("token", &api.token)
}

/// A download has no envelope.
fn code_of(api: &Api, request: &str) -> i64 {
    let reply = call(api, request).send();
    assert_eq!(reply.status, 200, "{request}");
    serde_json::from_str::<Value>(&reply.body).map_or(0, |answer| answer["code"].as_i64().unwrap())
}

/// The request for `target`, through the project of the workspace `through`.
fn fill(api: &Api, request: &str, target: &Target, through: &str) -> String {
    let project = |name: &str| api.workspace(name).get("").ok::<Value>()["code"].to_string();
    let read = |path: &str| {
        let request = format!("GET /projects/{}/process-instances/{path}", project(&target.workspace));
        call(api, &request).ok::<Value>()["data"].take()
    };
    let (run, task) =
        (read(&format!("trigger?triggerCode={}", target.id)), read(&format!("{}/tasks", target.id)));
    request
        .replace(" P/", " /projects/$project/")
        .replace("$project", &project(through))
        .replace("$workflow", &run[0]["processDefinitionCode"].to_string())
        .replace("$run", &target.id.to_string())
        .replace("$task", &task["taskList"][0]["id"].to_string())
        .replace("$node", &task["taskList"][0]["taskCode"].to_string())
}

#[test]
fn every_call_on_runs_answers_every_role_as_the_table_says() {
    let stage = Stage::new();
    let (api, system) = (&stage.server.api, stage.callers().last().unwrap());
    for &(request, permitted, given, code) in ROWS {
        let prepare = |place| stage.prepare(given, place, system);
        let (own, foreign) = (fill(api, request, &prepare(OWN), OWN), prepare(FOREIGN));
        let is_of_one = request.contains('$');
        let places = [FOREIGN].into_iter().chain(is_of_one.then_some(OWN));
        let abroad: Vec<_> = places.map(|through| fill(api, request, &foreign, through)).collect();
        let audit = || api.get("/audit").query("limit", "1").send().text();
        let before = audit();
        for caller in stage.callers().iter().filter(|caller| caller.user != "system") {
            let refused = |request: &str, codes: &[i64]| {
                let answer = code_of(&caller.api, request);
                assert!(codes.contains(&answer), "{request} as {}: {answer}", caller.user);
            };
            let unseen = [10008, 10018, 50001, 50003];
            let hidden = if caller.user == "hook" { &[NOT_PERMITTED, 10018][..] } else { &unseen };
            abroad.iter().for_each(|request| refused(request, hidden));
            if !permitted.contains(&caller.user) {
                refused(&own, if caller.user == "stranger" { &unseen } else { &[NOT_PERMITTED] });
            }
        }
        assert_eq!(audit(), before, "a refused {request} has changed something");
        for caller in stage.callers().iter().filter(|caller| permitted.contains(&caller.user)) {
            let is_used_up = permitted == OPERATOR && given != Given::EndedRun;
            let request = if is_used_up { fill(api, request, &prepare(OWN), OWN) } else { own.clone() };
            assert_eq!(code_of(&caller.api, &request), code, "{request} as {}", caller.user);
        }
    }
}
