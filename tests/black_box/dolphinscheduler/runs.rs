//! Runs that are started with settings of their own, backfilled and steered, with their tasks and logs.

use iruka_tests::{Call, Server, assert_contains};
use serde_json::{Value, json};

use super::{Pairs, Project, data, failure, warehouse};
use crate::{column, text};

const CHAIN: &str = "{name: w, code: 70, tasks: {
    a: {code: 1, shell: 'echo a >> ~/ledger'},
    b: {code: 2, after: a, shell: 'echo b >> ~/ledger; test -e ~/mended'},
    c: {code: 3, after: b, shell: 'echo c >> ~/ledger'}}}";

impl Project {
    fn asking(&self, method: &str, path: &str, query: Pairs) -> Call {
        query.iter().fold(self.call(method, path), |call, (name, value)| call.query(name, value))
    }

    fn executing(&self, id: i64, action: &str) -> Call {
        self.asking(
            "POST",
            "/executors/execute",
            &[("processInstanceId", &id.to_string()), ("executeType", action)],
        )
    }

    fn executing_task(&self, id: i64, task: &str, scope: &str) -> Call {
        let query =
            [("workflowInstanceId", &*id.to_string()), ("startNodeList", task), ("taskDependType", scope)];
        self.asking("POST", "/executors/execute-task", &query)
    }

    #[track_caller]
    fn task_instances(&self, query: Pairs) -> Value {
        data(self.listing("/task-instances", query))["totalList"].take()
    }

    fn reading(&self, path: &str, task: &Value) -> Call {
        let root = self.url.split_once("/projects").unwrap().0;
        let call = Call::new("GET", &format!("{root}/log/{path}")).header("token", &self.token);
        call.query("taskInstanceId", &task.to_string())
    }
}

fn outline(tasks: &Value) -> Vec<String> {
    let line = |task: &Value| ["name", "state", "flag"].map(|field| text(&task[field])).join(" ");
    tasks.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_start_selects_tasks_by_code_and_answers_as_its_release_does() {
    let Server { api, sandbox, .. } = &Server::start();
    let (_, project) = warehouse(api, CHAIN);
    sandbox.write("mended", "");
    for scope in ["TASK_ONLY", "TASK_PRE", "TASK_POST"] {
        api.wait(project.start("70", &[("startNodeList", "2"), ("taskDependType", scope)]));
    }
    assert_eq!(sandbox.ledger().concat(), "babbc");

    let typed = r#"[{"prop": "n", "direct": "IN", "type": "INTEGER", "value": "07"}]"#;
    let query = [("workflowDefinitionCode", "70"), ("startParams", typed)];
    let ids = data(project.asking("POST", "/executors/start-workflow-instance", &query));
    assert_eq!(ids, json!([4]));
    assert_eq!(json!(api.wait(4).params), json!({"n": "07"}));
    let found = data(project.asking("GET", "/workflow-instances/trigger", &[("triggerCode", "4")]));
    assert_eq!(column(&found, "workflowDefinitionCode"), [70]);
    let variables = data(project.call("GET", "/process-instances/4/view-variables"));
    assert_eq!(column(&variables["globalParams"], "value"), ["07"]);
    assert_eq!(column(&data(project.instance(4))["dagData"]["taskDefinitionList"], "code"), [1, 2, 3]);

    let batch = project.asking(
        "POST",
        "/executors/batch-start-process-instance",
        &[("processDefinitionCodes", "9,70")],
    );
    assert_contains!(failure(batch, 50014), "only for [70]; 9: ");
    assert_eq!(project.ids(&[]).len(), 5);
}

#[test]
fn the_settings_of_one_start_reach_its_sub_workflow_and_outlast_a_retry() {
    let Server { api, .. } = &Server::start();
    let (workspace, project) = warehouse(
        api,
        "{name: child, tasks: {nap: {sleep: 1h}, bad: {shell: 'echo $STAGE; exit 1'}}}\n---\n\
         {name: parent, code: 70, tasks: {call: {workflow: child}}}\n---\n{name: told, tasks: {t: {echo: x}}}",
    );
    workspace.put("/environments/environment-5", json!({"variables": {"STAGE": "canary"}}));
    workspace.put("/alert-channels/alert-group-6", json!({"workflow": "told"}));
    let settings = [
        ("failureStrategy", "END"),
        ("processInstancePriority", "HIGH"),
        ("environmentCode", "5"),
        ("warningType", "FAILURE"),
        ("warningGroupId", "6"),
    ];
    let id = project.start("70", &settings);
    let child = api.wait(id).task("call").runs[0];
    assert_eq!(workspace.await_runs("told", 1)[0].params["alert_workflow"], "parent");
    data(project.executing(id, "START_FAILURE_TASK_PROCESS"));
    assert_eq!(api.wait(id).state, "failed");
    assert_eq!(api.run(child).task("bad").attempt_states(), ["failed"; 2]);
    assert_eq!(api.log(child, "bad"), "canary\n");

    let shown = data(project.instance(id));
    for (field, value) in settings {
        assert_eq!(shown[field].to_string().trim_matches('"'), value);
    }
    let call = project.task_instances(&[("taskName", "call")])[0]["id"].to_string();
    let sub = project.asking("GET", "/process-instances/query-sub-by-parent", &[("taskId", &call)]);
    assert_eq!(data(sub), json!({"subProcessInstanceId": child}));
    let parent = |id: i64| {
        project.asking("GET", "/process-instances/query-parent-by-sub", &[("subId", &id.to_string())])
    };
    assert_eq!(data(parent(child)), json!({"parentWorkflowInstance": id}));
    failure(parent(id), 50010);

    let check = || project.asking("POST", "/executors/start-check", &[("processDefinitionCode", "70")]);
    data(check());
    workspace.apply("{name: child, enabled: false, tasks: {t: {echo: x}}}");
    assert_contains!(failure(check(), 50004), "`child`");
}

#[test]
fn a_backfill_shows_its_dates_as_instances_and_a_failure_ends_its_chain() {
    let Server { api, sandbox, .. } = &Server::start();
    let (_, project) = warehouse(
        api,
        "{name: w, code: 70, tasks: {t: {shell: 'echo $[dd] >> ~/ledger; test $[dd] != 02'}}}\n---\n\
         {name: next, tasks: {t: {depends: {workflow: w, period: today}}}}\n---\n\
         {name: last, tasks: {t: {depends: {workflow: next, period: today}}}}",
    );
    let fill = |dates: &str, more: Pairs| {
        let id = project
            .start("70", &[&[("execType", "COMPLEMENT_DATA"), ("scheduleTime", dates)], more].concat());
        api.wait(id);
        data(project.asking("GET", "/process-instances/trigger", &[("triggerCode", &id.to_string())]))
    };
    let range =
        r#"{"complementStartDate": "2026-03-01 00:00:00", "complementEndDate": "2026-03-04 00:00:00"}"#;
    let serial = fill(range, &[]);
    assert_eq!(sandbox.ledger(), ["04", "03", "02"]);
    assert_eq!(column(&serial, "commandType"), ["COMPLEMENT_DATA"; 3]);
    assert_eq!(
        (&serial[2]["scheduleTime"], &serial[2]["state"]),
        (&json!("2026-03-02 00:00:00"), &json!("FAILURE"))
    );
    assert_eq!(column(&data(project.instances(&[]))["totalList"], "isSubProcess"), ["NO"; 3]);

    let parallel = [
        ("runMode", "RUN_MODE_PARALLEL"),
        ("expectedParallelismNumber", "2"),
        ("executionOrder", "ASC_ORDER"),
    ];
    fill(range, &parallel);
    let mut filled = sandbox.ledger().split_off(3);
    filled.sort();
    assert_eq!(filled, ["01", "02", "03"]);

    let list = r#"{"complementScheduleDateList": "2026-03-09 00:00:00"}"#;
    for (all_levels, runs) in [("false", 2), ("true", 3)] {
        let dependents = [("complementDependentMode", "ALL_DEPENDENT"), ("allLevelDependent", all_levels)];
        assert_eq!(column(&fill(list, &dependents), "state"), vec!["SUCCESS"; runs]);
    }
    let before = sandbox.ledger();
    assert_eq!(column(&fill(range, &[("dryRun", "1")]), "dryRun"), [1; 4]);
    assert_eq!(sandbox.ledger(), before);
}

#[test]
fn a_backfill_takes_the_ticks_of_an_online_schedule_even_before_its_start() {
    let Server { api, sandbox, .. } = &Server::start();
    let (_, project) = warehouse(
        api,
        "{name: w, code: 70, schedule: {cron: '0 2 * * *', start: '2026-03-03 00:00:00', end: '2026-03-09 00:00:00'}, \
          tasks: {t: {shell: 'echo $[ddHH] >> ~/ledger'}}}",
    );
    let range = "2026-03-01 03:00:00,2026-03-04 02:00:00";
    api.wait(project.start("70", &[("execType", "COMPLEMENT_DATA"), ("scheduleTime", range)]));
    assert_eq!(sandbox.ledger(), ["0402", "0302", "0202"]);
}

#[test]
fn a_run_is_redone_in_part_or_whole_and_every_attempt_keeps_its_id() {
    let Server { api, sandbox, .. } = &Server::start();
    let (_, project) = warehouse(api, CHAIN);
    let id = api.wait(project.start("70", &[])).id;
    let outcome = |call: Call| {
        data(call);
        api.wait(id);
        let shown = data(project.instance(id));
        format!("{} {} {}", sandbox.ledger().concat(), text(&shown["state"]), shown["runTimes"])
    };
    let failed = project.task_instances(&[("stateType", "FAILURE")])[0]["id"].take();
    assert_contains!(failure(project.executing_task(id, "3", "TASK_ONLY"), 50015), "after `b`");
    failure(project.executing_task(id, "9", "TASK_ONLY"), 10207);
    failure(project.executing(id, "RECOVER_SUSPENDED_PROCESS"), 50015);
    assert_eq!(outcome(project.executing_task(id, "1", "TASK_ONLY")), "aba FAILURE 2");
    assert_eq!(outcome(project.executing(id, "START_FAILURE_TASK_PROCESS")), "abab FAILURE 3");

    let attempts = project.task_instances(&[("taskCode", "2")]);
    assert_eq!(
        (outline(&attempts), &attempts[1]["id"]),
        (vec!["b FAILURE YES".into(), "b FAILURE NO".into()], &failed)
    );
    let force = |task: &Value| project.call("POST", &format!("/task-instances/{task}/force-success"));
    failure(force(&failed), 10166);
    assert_eq!(outcome(force(&attempts[0]["id"])), "ababc SUCCESS 4");
    assert_eq!(outcome(project.executing(id, "START_FAILURE_TASK_PROCESS")), "ababc SUCCESS 4");
    let current = data(project.call("GET", &format!("/process-instances/{id}/tasks")));
    assert_eq!(outline(&current["taskList"]), ["c SUCCESS YES", "b FORCED_SUCCESS YES", "a SUCCESS YES"]);

    assert_eq!(outcome(project.executing(id, "REPEAT_RUNNING")), "ababcab FAILURE 5");
    sandbox.write("mended", "");
    assert_eq!(outcome(project.executing_task(id, "2", "TASK_PRE")), "ababcabab STOP 6");
    assert_eq!(outcome(project.executing(id, "RECOVER_SUSPENDED_PROCESS")), "ababcababc SUCCESS 7");

    let count = |query: Pairs| project.task_instances(query).as_array().unwrap().len();
    let worker = text(&attempts[0]["host"]);
    for (name, matching, other) in [
        ("workflowInstanceId", "1", "2"),
        ("processInstanceName", "w-1", "w-2"),
        ("processDefinitionName", "w", "x"),
        ("executorName", "admin", "ann"),
        ("host", worker, "elsewhere"),
        ("startDate", "2001-01-01 00:00:00", "2999-01-01 00:00:00"),
        ("endDate", "2999-01-01 00:00:00", "2001-01-01 00:00:00"),
        ("taskExecuteType", "BATCH", "STREAM"),
    ] {
        assert_eq!([matching, other].map(|value| count(&[(name, value)])), [10, 0], "{name}");
    }
    assert_eq!([count(&[("searchVal", "c")]), count(&[("taskCode", "9")])], [2, 0]);
}

#[test]
fn runs_are_paused_and_stopped_and_a_task_with_no_attempt_is_shown() {
    let Server { api, .. } = &Server::start();
    let (_, project) =
        warehouse(api, "{name: w, code: 70, tasks: {nap: {sleep: 1h}, then: {after: nap, echo: x}}}");
    let [first, second] = [(); 2].map(|()| project.start("70", &[]));
    let sleeping = project.task_instances(&[("processInstanceId", &first.to_string())]);
    assert_eq!(outline(&sleeping), ["nap RUNNING_EXECUTION YES"]);
    let log =
        data(project.reading("detail", &sleeping[0]["id"]).query("skipLineNum", "0").query("limit", "9"));
    assert_contains!(text(&log["message"]), "until");

    for (action, state) in [("PAUSE", "PAUSE"), ("RECOVER_SUSPENDED_PROCESS", "RUNNING_EXECUTION")] {
        data(project.executing(first, action));
        assert_eq!(project.state(first), state);
    }
    let both = [("processInstanceIds", &*format!("{first},{second}")), ("executeType", "STOP")];
    data(project.asking("POST", "/executors/batch-execute", &both));
    failure(project.asking("POST", "/executors/batch-execute", &both), 50058);
    let stopped = project.task_instances(&[]);
    assert_eq!(outline(&stopped), ["nap KILL YES"; 2]);
    assert!(stopped[1]["id"] == sleeping[0]["id"] && stopped[1]["endTime"].is_string(), "{stopped}");
    failure(project.call("DELETE", &format!("/process-instances/{first}")), 1_400_002);
}

#[test]
fn a_log_is_read_by_the_page_or_whole() {
    let Server { api, .. } = &Server::start();
    let (_, project) = warehouse(api, "{name: w, code: 70, tasks: {t: {shell: 'seq 200000; printf end'}}}");
    let id = api.wait(project.start("70", &[])).id;
    let task = project.task_instances(&[])[0]["id"].take();
    let page = |skip: &str| {
        let page = data(project.reading("detail", &task).query("skipLineNum", skip).query("limit", "2"));
        text(&page["message"]).to_owned()
    };
    let first = page("0");
    assert!(first.starts_with("[LOG-PATH]: ") && first.ends_with("\n1\r\n2\r\n"), "{first}");
    assert_eq!(
        ["199997", "199999", "2", "200001"].map(page),
        ["199998\r\n199999\r\n", "200000\r\nend\r\n", "3\r\n4\r\n", ""]
    );
    assert_eq!(project.reading("download-log", &task).send().body, api.log(id, "t"));
    failure(project.reading("download-log", &json!(999)), 10008);
}
