use iruka_tests::{Server, Workspace, assert_contains};
use serde_json::{Value, json};

use super::forms::{NEWER, OLDER, assert_has, made, shell, task};
use super::{CODE, Project, data, failure, warehouse};
use crate::{column, saying};

const NIGHTLY: &str = r#"{"crontab": "0 0 2 * * ? *", "timezoneId": "Asia/Shanghai",
                          "startTime": "2098-01-01 00:00:00", "endTime": "2098-01-04 00:00:00"}"#;

fn written(workspace: &Workspace, name: &str) -> String {
    workspace.get(format!("/workflows/{name}")).send().text()
}

#[test]
fn a_definition_reads_back_as_it_was_saved_under_both_names() {
    let Server { api, .. } = &Server::start();
    let (_, project) = warehouse(api, &saying("child", "hi"));
    let codes = project.read("/task-definition/gen-task-codes?genNum=2");
    let [first, second] = [0, 1].map(|index| codes[index].as_i64().unwrap());
    let child: i64 = project.code_of("child").parse().unwrap();
    let globals = r#"[{"prop":"processId","direct":"IN","type":"INTEGER","value":"7"}]"#;
    for (path, name, kind, key) in [
        (OLDER, "process", "SUB_PROCESS", "processDefinitionCode"),
        (NEWER, "workflow", "SUB_WORKFLOW", "workflowDefinitionCode"),
    ] {
        let mut own = shell(first, "甲", "test ${processId} = 7\r\n");
        own["taskParams"]["processNote"] = "kept".into();
        let tasks = json!([own, task(second, "b", kind, json!({key: child, "localParams": [], "mine": 1}))]);
        let more = [("globalParams", globals), ("timeout", "5"), ("executionType", "SERIAL_WAIT")];
        let code = made(project.saving("POST", path, name, &tasks, &more))["code"].to_string();

        let dag = project.read(&format!("{path}/{code}"));
        let expected = json!({"name": name, "version": 1, "releaseState": "OFFLINE", "globalParams": globals, "timeout": 5,
                              "executionType": "SERIAL_WAIT", "globalParamMap": {"processId": "7"}});
        assert_has(&dag[format!("{name}Definition")], &expected);
        assert_has(&data(project.listing(path, &[("searchVal", name)]))["totalList"][0], &expected);
        (0..2).for_each(|index| assert_has(&dag["taskDefinitionList"][index], &tasks[index]));
        assert_eq!(column(&dag[format!("{name}TaskRelationList")], "preTaskCode"), [0, first]);
        assert_eq!(project.read(&format!("{path}/query-by-name?name={name}")), dag);

        failure(project.starting(&code, &[]), 50004);
        project.release(&code, "ONLINE");
        assert_eq!(project.state(api.wait(project.start(&code, &[])).id), "SUCCESS");
        failure(project.saving("PUT", &format!("{path}/{code}"), name, &tasks, &[]), 50008);
        failure(project.call("DELETE", &format!("{path}/{code}")), 50021);
    }
    assert_eq!(
        column(&project.read(&format!("{NEWER}/simple-list")), "name"),
        ["workflow", "process", "child"]
    );
    assert_eq!(project.read(&format!("{OLDER}/list")).as_array().unwrap().len(), 3);
}

#[test]
fn a_definition_that_cannot_be_saved_is_refused_with_its_code() {
    let Server { api, .. } = &Server::start();
    let (_, project) = warehouse(api, &saying("taken", "hi"));
    let tasks = json!([shell(1, "a", "true"), shell(2, "b", "true")]);
    failure(project.saving("POST", OLDER, "taken", &tasks, &[]), 10168);
    failure(project.call("GET", &format!("{OLDER}/verify-name?name=taken")), 10168);
    failure(project.saving("POST", OLDER, "a/b", &tasks, &[]), 10105);
    failure(project.saving("POST", OLDER, "w", &json!([]), &[]), 50018);
    for (relations, code) in [
        (r#"[{"preTaskCode": 1, "postTaskCode": 2}, {"preTaskCode": 2, "postTaskCode": 1}]"#, 50019),
        (r#"[{"preTaskCode": 9, "postTaskCode": 2}]"#, 50030),
        ("[{", 10105),
    ] {
        let form =
            [("name", "w"), ("taskDefinitionJson", &tasks.to_string()), ("taskRelationJson", relations)];
        failure(project.sending("POST", OLDER, &form), code);
    }
    assert_eq!(data(project.definitions(&[]))["total"], 1);
    for (method, path) in [("GET", "/nothing"), ("DELETE", "/process-definition/1/versions/1")] {
        let reply = project.call(method, path).send();
        assert_eq!(reply.status, 404);
        assert_has(
            &serde_json::from_str(&reply.body).unwrap(),
            &json!({"code": 1_400_002, "success": false}),
        );
    }
}

#[test]
fn no_edit_drops_what_only_iruka_has() {
    let Server { api, .. } = &Server::start();
    let own = "{name: w, deadline: '08:00', share: [ads], schedule: {cron: '0 3 1 1 *', missed: latest},
                tasks: {a: {shell: 'true', retries: 2, retry_backoff: 3}, b: {after: [a], approval: Go on}}}";
    let (workspace, project) = warehouse(api, own);
    let (code, before) = (project.code_of("w"), written(&workspace, "w"));
    let path = format!("{OLDER}/{code}");
    project.release(&code, "OFFLINE");

    let mut tasks = project.read(&format!("{path}/tasks"));
    tasks[0]["taskParams"]["rawScript"] = "echo whole".into();
    data(project.saving("PUT", &path, "w", &tasks, &[]));
    let one = format!("/task-definition/{}", tasks[0]["code"]);
    let mut first = project.read(&one);
    first["taskParams"]["rawScript"] = "echo alone".into();
    data(project.sending(
        "PUT",
        &format!("{one}/with-upstream"),
        &[("taskDefinitionJsonObj", &first.to_string())],
    ));
    assert_contains!(written(&workspace, "w"), "echo alone");
    data(project.sending("PUT", &format!("/schedules/update/{code}"), &[("schedule", NIGHTLY)]));
    project.release(&code, "ONLINE");

    let versions = data(project.listing(&format!("{path}/versions"), &[("pageSize", "2"), ("pageNo", "2")]));
    assert_eq!(column(&versions["totalList"], "version"), [4, 3]);
    project.read(&format!("{path}/versions/3"));
    failure(project.call("GET", &format!("{path}/versions/99")), 10153);
    let after = written(&workspace, "w");
    for kept in ["08:00", "ads", "latest", "retry_backoff", "Go on"] {
        assert!(before.contains(kept) && after.contains(kept), "{kept} in {after}");
    }
    assert!(after.contains("echo whole") && after.contains("0 0 2 * * ? *"), "{after}");
    assert_eq!(project.read(&path)["processDefinition"]["releaseState"], "ONLINE");
}

#[test]
fn a_renamed_workflow_keeps_its_runs_and_those_that_refer_to_it() {
    let Server { api, .. } = &Server::start();
    let others = "{name: caller, tasks: {t: {workflow: old}}}\n---\n{name: waiter, tasks: {t: {depends: {workflow: old}}}}";
    let (workspace, project) =
        warehouse(api, &format!("{{name: old, tasks: {{t: {{shell: 'true'}}}}}}\n---\n{others}"));
    workspace.apply(saying("new", "deleted"));
    workspace.call("DELETE", "/workflows/new").succeeds();
    let [code, caller, waiter] = ["old", "caller", "waiter"].map(|name| project.code_of(name));
    let (path, run) = (format!("{OLDER}/{code}"), api.wait(project.start(&code, &[])).id);
    project.release(&code, "OFFLINE");
    failure(project.call("DELETE", &path), 10193);

    let tasks = project.read(&format!("{path}/tasks"));
    failure(project.saving("PUT", &path, "caller", &tasks, &[]), 10168);
    data(project.saving("PUT", &path, "new", &tasks, &[("releaseState", "ONLINE")]));
    assert_eq!((project.code_of("new"), workspace.runs("new")[0].id), (code.clone(), run));
    assert_eq!(project.state(api.wait(project.start(&caller, &[])).id), "SUCCESS");

    let edge: Value =
        format!(r#"[{{"sourceWorkFlowCode": {code}, "targetWorkFlowCode": {waiter}}}]"#).parse().unwrap();
    for around in ["list", &code, &waiter] {
        let graph = project.read(&format!("/lineages/{around}"));
        assert_eq!([&graph["workFlowRelationList"], &graph["data"]["workFlowRelationList"]], [&edge; 2]);
    }
    let waiting = project.read(&format!("/lineages/query-dependent-tasks?workFlowCode={code}"));
    assert_eq!(column(&waiting, "workflowDefinitionName"), ["waiter"]);
}

#[test]
fn a_workflow_is_copied_moved_exported_and_imported() {
    let Server { api, .. } = &Server::start();
    let (_, project) = warehouse(api, &saying("other", "hi"));
    api.workspace("ads").put("", json!({"code": 77}));
    let (target, tasks) = (Project::of(api, 77), json!([shell(5, "a", "echo 你好")]));
    let code = project.create("w", &tasks);
    let batch = |project: &Project, call: &str, to: i64| {
        project.sending(
            "POST",
            &format!("{NEWER}/batch-{call}"),
            &[("codes", &code), ("targetProjectCode", &to.to_string())],
        )
    };
    let file = batch(&project, "export", 0).send().text();
    assert_eq!(file.parse::<Value>().unwrap()[0]["workflowDefinition"]["name"], "w");

    data(batch(&project, "copy", CODE));
    let copy = &data(project.definitions(&[("searchVal", "w_copy_")]))["totalList"][0];
    assert_ne!(project.read(&format!("{OLDER}/{}/tasks", copy["code"]))[0]["code"], 5);
    data(batch(&project, "move", 77));
    failure(project.call("GET", &format!("{OLDER}/{code}")), 50003);
    assert_has(&target.read(&format!("{OLDER}/{code}/tasks"))[0], &tasks[0]);
    data(batch(&target, "delete", 0));
    assert_eq!(data(target.definitions(&[]))["total"], 0);

    let importing = |file: &str| {
        let body = format!(
            "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"w.json\"\r\n\r\n{file}\r\n--b--\r\n"
        );
        project
            .call("POST", &format!("{OLDER}/import"))
            .header("content-type", "multipart/form-data; boundary=b")
            .body(body)
    };
    assert_eq!(data(importing(&file))["code"].to_string(), code);
    failure(importing("[{"), 50029);
}

#[test]
fn a_schedule_is_made_offline_and_changes_only_while_it_is() {
    let Server { api, .. } = &Server::start();
    let (workspace, project) =
        warehouse(api, "{name: odd, schedule: {every: 7h, start: '2098-01-01'}, tasks: {t: {}}}");
    let code = project.create("w", &json!([shell(1, "a", "true")]));
    let form =
        [("workflowDefinitionCode", &*code), ("schedule", NIGHTLY), ("workflowInstancePriority", "HIGH")];
    failure(project.sending("POST", "/schedules", &form), 50004);
    project.release(&code, "ONLINE");
    let schedule = made(project.sending("POST", "/schedules", &form));
    assert_has(&schedule, &NIGHTLY.parse().unwrap());
    let settings = json!({"releaseState": "OFFLINE", "warningGroupId": 1, "processInstancePriority": "HIGH",
                          "workflowInstancePriority": "HIGH", "failureStrategy": "CONTINUE"});
    assert_has(&schedule, &settings);
    failure(project.sending("POST", "/schedules", &form), 10204);

    let path = format!("/schedules/{}", schedule["id"]);
    let listed =
        || data(project.listing("/schedules", &[("processDefinitionCode", &code)]))["totalList"].take();
    assert_eq!(listed(), json!([schedule]));
    data(project.call("POST", &format!("{path}/online")));
    assert_eq!(listed()[0]["releaseState"], "ONLINE");
    failure(project.sending("PUT", &path, &form), 10023);
    failure(project.call("DELETE", &path), 50023);
    project.release(&code, "OFFLINE");
    failure(project.call("POST", &format!("{path}/online")), 50004);
    failure(project.sending("PUT", &path, &[("schedule", &NIGHTLY.replace("0 0 2", "0 0 25"))]), 10024);
    assert_eq!(data(project.sending("PUT", &path, &form))["failureStrategy"], "END");
    data(project.call("DELETE", &path));
    assert_eq!(listed(), json!([]));

    let ticks = made(project.sending("POST", "/schedules/preview", &form));
    assert_eq!(ticks, json!(["2098-01-01 02:00:00", "2098-01-02 02:00:00", "2098-01-03 02:00:00"]));

    // No crontab says this one.
    let odd = data(project.call("POST", "/schedules/list"))[0].take();
    assert_eq!(odd["crontab"], "every 7h");
    data(project.call("POST", &format!("/schedules/{}/offline", odd["id"])));
    data(project.call("DELETE", &format!("/schedules/{}", odd["id"])));
    assert!(!written(&workspace, "odd").contains("7h"));
}
