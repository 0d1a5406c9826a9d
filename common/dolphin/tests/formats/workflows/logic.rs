use super::*;

fn dependence(outer: &str, groups: &[(&str, Value)]) -> Value {
    let group = |(relation, items): &(&str, Value)| json!({"relation": relation, "dependItemList": items});
    json!({"relation": outer, "dependTaskList": groups.iter().map(group).collect::<Value>()})
}

fn item(project: i64, workflow: i64, task: i64, period: &str) -> Value {
    json!({"projectCode": project, "definitionCode": workflow, "depTaskCode": task, "dateValue": period})
}

#[test]
fn a_condition_tolerates_the_tasks_before_it_and_runs_only_its_branches() {
    let asked = json!([{"depTaskCode": 1, "status": "SUCCESS"}]);
    let params = json!({
        "dependence": dependence("AND", &[("AND", asked)]),
        "conditionResult": {"successNode": ["4"], "failedNode": []},
    });
    let tasks = [shell(1), shell(2), task(3, "CONDITIONS", params), shell(4), shell(5)];
    let translated = translate(&export(&tasks, &[(1, 3), (2, 3), (3, 4), (3, 5)]));
    let tasks = &spec(&translated.workflow)["tasks"];
    assert_eq!(tasks["t3"]["condition"], json!({"when": {"task": "t1"}, "then": ["t4"]}));
    assert_eq!(tasks["t2"]["on_failure"], "ignore");
    assert_eq!(tasks["t5"]["after"], json!([{"task": "t3", "if": "false"}]));
    assert_reports(&translated, Gravity::Changed, "in no branch");
}

#[test]
fn a_branch_that_is_not_chosen_is_not_reached_by_an_edge_from_outside() {
    let choice = json!({"dependTaskList": [{"condition": "${n} == '1'", "nextNode": 3}], "nextNode": 4});
    let tasks = [shell(1), task(2, "SWITCH", json!({"switchResult": choice})), shell(3), shell(4), shell(5)];
    let with_edge = |edge| translate(&export(&tasks, &[(1, 2), (2, 3), (2, 4), edge]));
    let after = |translated: &Translated| spec(&translated.workflow)["tasks"]["t4"]["after"].take();

    for (other, name) in [(1, "t1"), (5, "t5")] {
        let translated = with_edge((other, 4));
        let no_choice = "#{Job.getNodeStatus('t2') == 'skip'}";
        assert_eq!(
            after(&translated),
            json!([{"task": "t2", "if": "true"}, {"task": name, "if": no_choice}])
        );
        assert_eq!(spec(&translated.workflow)["tasks"]["t4"]["join"], "any");
        assert_reports(&translated, Gravity::Changed, "if `t2` takes another branch");
    }

    let join = with_edge((3, 4));
    assert_eq!(after(&join), json!(["t2", "t3"]));
    assert!(join.findings.iter().all(|finding| finding.task.as_deref() != Some("t4")));
}

#[test]
fn a_branch_that_leads_backwards_blocks_only_its_task() {
    let switch = task(2, "SWITCH", json!({"switchResult": {"dependTaskList": [], "nextNode": 1}}));
    assert_reports(&translate(&export(&[shell(1), switch], &[(1, 2)])), Gravity::Blocking, "cannot be");
}

#[test]
fn deep_checks_are_multiplied_out() {
    let when =
        json!({"all": [{"task": "a"}, {"any": [{"task": "b"}, {"all": [{"task": "c"}, {"task": "d"}]}]}]});
    let tasks = json!({"a": {}, "b": {}, "c": {}, "d": {}, "judge": {"condition": {"when": when}}});
    let back = spec(&round_trip(&native(json!({"name": "flow", "tasks": tasks}))));
    let all =
        |names: &[&str]| json!({"all": names.iter().map(|name| json!({"task": name})).collect::<Value>()});
    assert_eq!(
        back["tasks"]["judge"]["condition"]["when"],
        json!({"any": [all(&["a", "b"]), all(&["a", "c", "d"])]})
    );
}

#[test]
fn a_dependency_keeps_its_groups_periods_and_failure_policy() {
    let groups = [
        ("AND", json!([item(9, 7, 0, "today"), item(8, 6, 5, "last1Days")])),
        ("AND", json!([item(9, 4, 0, "lastWeek")])),
    ];
    let mut file = export(&[task(1, "DEPENDENT", json!({"dependence": dependence("OR", &groups)}))], &[]);
    let depends = |file: &Value| spec(&translate(file).workflow)["tasks"]["t1"]["depends"].take();
    let expected = json!({"on_upstream_failure": "fail", "any": [
        {"all": [
            {"workflow": "workflow-7", "period": "today", "runs": "any"},
            {"workflow": "project-8/workflow-6", "task": "task-5", "period": "yesterday", "runs": "last"},
        ]},
        {"workflow": "workflow-4", "period": "last_week", "runs": "last"},
    ]});
    assert_eq!(depends(&file), expected);
    file["taskDefinitionList"][0]["taskParams"]["dependence"]["failurePolicy"] =
        "DEPENDENT_FAILURE_WAITING".into();
    assert_eq!(depends(&file)["on_upstream_failure"], Value::Null);
}

#[test]
fn a_dependency_on_a_task_of_the_same_run_becomes_an_edge() {
    let waiting = |period| {
        task(
            2,
            "DEPENDENT",
            json!({"dependence": dependence("AND", &[("AND", json!([item(9, 100, 1, period)]))])}),
        )
    };
    let second = |period| {
        spec(&attempt(&export(&[shell(1), waiting(period)], &[]), Release::V3_2_1).unwrap().workflow)["tasks"]
            ["t2"]
            .take()
    };
    assert_eq!(second("today"), json!({"after": ["t1"], "code": 2}));
    assert_eq!(second("thisMonth")["depends"]["period"], "previous");
    assert_eq!(second("last1Days")["after"], Value::Null);
}

#[test]
fn a_sub_workflow_is_given_the_outputs_before_it_and_never_retried() {
    let count =
        task(1, "SHELL", json!({"rawScript": "true", "localParams": [{"prop": "rows", "direct": "OUT"}]}));
    let call =
        with(task(2, "SUB_WORKFLOW", json!({"workflowDefinitionCode": 7})), json!({"failRetryTimes": 3}));
    let translated = translate(&export(&[count, call], &[(1, 2)]));
    let expected = json!({"after": ["t1"], "workflow": {"name": "workflow-7", "params": {"rows": "${rows}"}}, "code": 2});
    assert_eq!(spec(&translated.workflow)["tasks"]["t2"], expected);
    assert_reports(&translated, Gravity::Unsupported, "never retries");
}

#[test]
fn a_dynamic_task_runs_the_product_of_its_lists() {
    let foreach = |lists: Value, filter: &str| {
        let params = json!({
            "processDefinitionCode": 7, "maxNumOfSubWorkflowInstances": 3, "degreeOfParallelism": 2,
            "filterCondition": filter, "listParameters": lists,
        });
        spec(&translate(&export(&[task(1, "DYNAMIC", params)], &[])).workflow)["tasks"]["t1"]["foreach"]
            .take()
    };
    let lists = json!([{"name": "a", "value": "x, y", "separator": ","}, {"name": "b", "value": "1;9;2", "separator": ";"}]);
    let expected = json!({
        "items": [{"a": "x", "b": "1"}, {"a": "x", "b": "2"}, {"a": "y", "b": "1"}],
        "workflow": "workflow-7", "params": {"a": "${item.a}", "b": "${item.b}"}, "parallel": 2,
    });
    assert_eq!(foreach(lists, "9"), expected);
    assert_eq!(foreach(json!([{"name": "a", "value": "${shops}"}]), "")["items"], "${shops}");
}

#[test]
fn an_upstream_that_is_not_there_yet_keeps_its_name() {
    let depends = json!({"workflow": "ods/orders", "task": "load", "period": "today", "runs": "any"});
    let workflow = native(json!({"name": "flow", "tasks": {"wait": {"depends": depends}}}));
    assert_eq!(round_trip(&workflow).tasks[0].kind, workflow.tasks[0].kind);
}
