use iruka_tests::{Server, assert_contains};
use jiff::tz::TimeZone;
use serde_json::json;

use super::{CODE, data, failure, warehouse};
use crate::{column, saying};

#[test]
fn a_workflow_is_found_first_among_more_than_a_page_of_longer_names() {
    let Server { api, .. } = &Server::start();
    let (workspace, project) = warehouse(api, &saying("WF_A", "hi"));
    let longer: Vec<_> = (0..120).map(|number| saying(&format!("WF_A_{number}"), "hi")).collect();
    workspace.apply(longer.join("---\n"));
    workspace.apply("{name: WFxA, description: 订单 100%, enabled: false, tasks: {t: {echo: x}}}");

    let first = data(project.definitions(&[("searchVal", "WF_A")]));
    assert_eq!((&first["totalList"][0]["name"], &first["total"]), (&json!("WF_A"), &json!(121)));
    let mut last = data(project.definitions(&[("pageNo", "3"), ("pageSize", "50")]));
    assert_eq!(column(&last["totalList"].take(), "name").len(), 22);
    let counts = json!({"totalList": null, "total": 122, "totalPage": 3, "pageSize": 50, "currentPage": 3, "pageNo": 100});
    assert_eq!(last, counts);
    for part in ["订单", "%"] {
        let found = data(project.definitions(&[("searchVal", part)]));
        assert_eq!(column(&found["totalList"], "releaseState"), ["OFFLINE"]);
    }
    let none = data(project.definitions(&[("searchVal", "' OR 1=1 --")]));
    assert_eq!((&none["totalList"], &none["totalPage"]), (&json!([]), &json!(1)));

    for wrong in [("pageNo", "0"), ("pageSize", "-1"), ("pageSize", "1001")] {
        failure(project.definitions(&[wrong]), 10001);
    }
    for wrong in [("pageNo", ""), ("pageSize", "many"), ("userId", "7")] {
        assert_contains!(failure(project.definitions(&[wrong]), 10122), wrong.0);
    }
}

#[test]
fn runs_are_listed_newest_first_and_every_filter_is_honoured_or_refused() {
    let Server { api, .. } = &Server::start();
    let (workspace, project) = warehouse(
        api,
        "{name: child, tasks: {t: {echo: x}}}\n---\n{name: parent, tasks: {t: {workflow: child}}}\n---\n\
         {name: bad, tasks: {t: {shell: exit 1}}}",
    );
    workspace.patch("", json!({"timezone": "Asia/Shanghai"}));
    let [child, parent, bad] = ["child", "parent", "bad"].map(|name| project.code_of(name));
    let runs = [&bad, &child, &bad, &parent].map(|code| api.wait(project.start(code, &[])));
    let [old, alone, new, calling] = runs.each_ref().map(|run| run.id);
    api.wait(api.control(old, "retry").id);

    assert_eq!(project.ids(&[("processDefineCode", "0")]), [calling, new, alone, old]);
    assert_eq!(project.ids(&[("pageNo", "2"), ("pageSize", "3")]), [old]);
    for spelling in ["processDefineCode", "processDefinitionCode", "workflowDefinitionCode"] {
        assert_eq!(project.ids(&[(spelling, &bad)]), [new, old]);
    }
    assert_eq!(project.ids(&[("processDefineCode", &child)]), [alone]);
    assert_eq!(data(project.instance(runs[3].task("t").runs[0]))["isSubProcess"], "YES");
    assert_eq!(project.ids(&[("stateType", "SUCCESS")]), [calling, alone]);
    assert_eq!(project.ids(&[("searchVal", "aren")]), [calling]);

    let zone = TimeZone::get("Asia/Shanghai").unwrap();
    let shown = |time: jiff::Timestamp| zone.to_datetime(time).strftime("%F %T").to_string();
    let (instance, started) = (data(project.instance(calling)), shown(runs[3].started_at));
    assert_eq!(
        ["name", "startTime", "endTime", "projectCode"].map(|field| instance[field].clone()),
        [
            json!(format!("parent-1-{calling}")),
            json!(started),
            json!(runs[3].ended_at.map(shown)),
            json!(CODE)
        ]
    );
    assert!(project.ids(&[("startDate", &started), ("endDate", &started)]).contains(&calling));
    assert_eq!(project.ids(&[("executorName", "admin")]).len(), 4);
    assert_eq!(project.ids(&[("host", &runs[0].task("t").attempts[0].worker)]), [new, alone, old]);
    for outside in [
        ("startDate", "2999-01-01 00:00:00"),
        ("endDate", "2001-01-01 00:00:00"),
        ("executorName", "ann"),
        ("host", "elsewhere"),
        ("stateType", "BLOCK"),
    ] {
        assert!(project.ids(&[outside]).is_empty());
    }

    for wrong in [("stateType", "DONE"), ("startDate", "today"), ("processDefineCode", "bad")] {
        assert_contains!(failure(project.instances(&[wrong]), 10113), wrong.0);
    }
    failure(project.instances(&[("processDefineCode", &bad), ("workflowDefinitionCode", &child)]), 10113);
    failure(project.instance(999), 50001);
    failure(project.call("GET", "/process-instances/first"), 10001);
}
