//! Declared parameters, workspace variables, macros and expressions.

use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use super::{start, updating_workspace};
use crate::values::HOSTILE;

#[test]
fn a_start_is_refused_unless_its_parameters_fit_their_declarations() {
    let Server { api, .. } = &Server::start();
    api.apply(
        "
        name: a
        params:
          region: {required: true, choices: [eu, us]}
          rows: {type: integer, default: 10}
          day: {type: date, default: '$[yyyy-MM-dd]'}
          tables: {type: list}
        tasks: {say: {echo: '${region} ${rows} ${day} ${tables}'}}
        ",
    );
    for (params, explanation) in [
        (json!({}), "`region` is required"),
        (json!({"region": "moon"}), "one of eu, us"),
        (json!({"region": "eu", "rows": 1.5}), "`rows` must be a whole number"),
        (json!({"region": "eu", "day": "2026-02-30"}), "`day` must be a date"),
        (json!({"region": "eu", "tables": "a,b"}), "`tables` must be a JSON array"),
    ] {
        assert_contains!(api.starting("a").json(&json!({"params": params})).refused(400), explanation);
    }
    assert_eq!(api.runs(), []);
    let id =
        api.wait(start(api, "a", json!({"at": "2026-01-15", "params": {"region": "eu", "tables": [1]}}))).id;
    assert_eq!(api.log(id, "say"), "eu 10 2026-01-15 [1]\n");
}

#[test]
fn a_workspaces_zone_and_variables_are_kept_and_reach_its_runs() {
    let mut server = Server::start();
    let api = &server.api;
    updating_workspace(api, json!({"timezone": "Asia/Tokyo", "variables": {"a": "1", "b": "2", "c": "3"}}))
        .ok::<Value>();
    let workspace: Value = updating_workspace(api, json!({"variables": {"c": null}})).ok();
    assert_eq!(
        (&workspace["timezone"], &workspace["variables"]),
        (&json!("Asia/Tokyo"), &json!({"a": "1", "b": "2"}))
    );
    for (update, explanation) in [
        (json!({"timezone": "Asia/Tokio", "variables": {"a": "changed"}}), "Asia/Tokio"),
        (json!({"join": "some"}), "`any`"),
        (json!({"variables": {"a b": "1"}}), "a b"),
        (json!({"zone": "UTC"}), "`timezone`"),
    ] {
        assert_contains!(updating_workspace(api, update).refused(400), explanation);
    }
    assert_contains!(api.patch("/workspaces/absent").refused(404), "absent");

    server.restart();
    let api = &server.api;
    assert_eq!(api.get("/workspaces/default").ok::<Value>(), workspace);
    api.apply(r#"{name: a, params: {b: own}, tasks: {say: {echo: "${a} ${b} #{Env.get('b')} $[HH]"}}}"#);
    let run = api.wait(start(api, "a", json!({"at": "2026-01-15T00:00:00Z"})));
    assert_eq!((&*run.timezone, &*api.log(run.id, "say")), ("Asia/Tokyo", "1 own 2 09\n"));
}

#[test]
fn macros_built_ins_and_expressions_reach_bash_and_python_as_data() {
    const PARTS: [&str; 6] = [
        "$[yyyy-MM-dd HH:mm]",
        "${system.biz.date}",
        "${system.workflow.definition.name}",
        "#{DateUtil.format(DateUtil.addDays(Job.planTime, 1), 'yyyy MM dd')}",
        "#{Job.getParam('value')}",
        "#{Env.get('variable')}",
    ];
    let Server { api, sandbox, .. } = &Server::start();
    let quoted = PARTS.map(|part| format!("\"{part}\""));
    let tasks = json!({
        "bash": {"shell": format!("printf '%s\\n' {} {}", PARTS.join(" "), quoted.join(" "))},
        "python": {"python": format!("print({}, {}, sep='\\n')", PARTS.join(", "), quoted.join(", "))},
    });
    api.apply(json!({"name": "a; b", "timezone": "Asia/Shanghai", "tasks": tasks}).to_string());
    for value in HOSTILE {
        updating_workspace(api, json!({"variables": {"variable": value}})).ok::<Value>();
        let id = api
            .wait(start(api, "a; b", json!({"at": "2026-01-31T16:30:00Z", "params": {"value": value}})))
            .id;
        let lines = format!("2026-02-01 00:30\n20260131\na; b\n2026 02 02\n{value}\n{value}\n");
        for language in ["bash", "python"] {
            assert_eq!(api.log(id, language), lines.repeat(2), "in {language}");
        }
    }
    assert!(!sandbox.path("escaped").exists());
}
