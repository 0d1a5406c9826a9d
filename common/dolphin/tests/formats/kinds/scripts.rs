use iruka_dolphin::Release;
use serde_json::json;

use super::{case, input, output};

const GLOBALS: [(&str, &str); 7] = [
    ("day", "$[yyyy-MM-dd-1]"),
    ("shops", "north south"),
    ("nested", "--day ${day}"),
    ("home", "$HOME/etl"),
    ("n", "3"),
    ("rows", "[1, 2]"),
    ("none", ""),
];

#[test]
fn a_value_is_raw_in_bash_only_where_quoting_it_would_change_the_script() {
    for (script, expected) in [
        ("load ${day} \"${shops}\" '${home}' ${PATH} $((${n}+1)) # ${shops}", None),
        ("cat <<E\nit's ${shops}\nE\nA=${none}", None),
        ("for shop in ${shops}; do :; done", Some("for shop in !{shops}; do :; done")),
        ("load ${nested} \"${home}\" ${none}", Some("load !{nested} \"!{home}\" !{none}")),
        ("awk '{print $${n}}'", Some("awk '{print $!{n}}'")),
    ] {
        let outcome = case("SHELL", json!({"rawScript": script})).with_globals(&GLOBALS).read();
        let outcome = outcome.is(json!({"shell": expected.unwrap_or(script)}));
        assert_eq!(outcome.findings.len(), expected.unwrap_or_default().matches("!{").count(), "{script}");
    }
}

#[test]
fn a_script_gives_bash_what_it_gave_before() {
    let script = "echo $${x} #{1} !{day} $[1+2]\r\nfor s in ${shops}; do echo $s; done";
    let task = case("SHELL", json!({"rawScript": script})).with_globals(&GLOBALS).read().task;
    let values = |name: &str| match name {
        "#{''}" => Some(""),
        _ => GLOBALS.iter().find(|(known, _)| *known == name).map(|(_, value)| *value),
    };
    let rendered = iruka_expr::render_bash(task.templates().next().unwrap(), &values, 1000).unwrap();
    assert_eq!(rendered, "echo $$\"\"{x} #{1} !{day} $[1+2]\nfor s in north south; do echo $s; done");
}

#[test]
fn python_code_is_raw_and_its_strings_and_numbers_are_not() {
    let script = "print('${day}', ${n}, ${rows}, f'#{n}', t_${n})";
    let outcome = case("PYTHON", json!({"rawScript": script})).with_globals(&GLOBALS).read();
    outcome
        .is(json!({"python": "print('${day}', ${n}, !{rows}, f'##{n}', t_!{n})"}))
        .reports(&["!{rows}", "!{n}"]);
}

#[test]
fn only_declared_outputs_are_passed_on() {
    let script = "echo '${setValue(rows=1)}'";
    let locals =
        json!([input("day", "VARCHAR", "#{1}"), output("rows", "INTEGER"), input("a b", "VARCHAR", "1")]);
    let task =
        case("SHELL", json!({"rawScript": script, "localParams": locals})).read().reports(&["`a b`"]).task;
    assert_eq!(json!([task.params, task.passes_on]), json!([{"day": "##{1}"}, {"rows": ""}]));
    assert_eq!(json!(case("SHELL", json!({"rawScript": script})).read().task.passes_on), json!({}));
}

#[test]
fn an_output_whose_own_value_would_have_been_expanded_is_reported() {
    let locals = [("day", "$[yyyyMMdd]"), ("copy", "${day}"), ("price", "$5")]
        .map(|(name, value)| json!({"prop": name, "direct": "OUT", "value": value}));
    let outcome = case("SHELL", json!({"rawScript": "true", "localParams": locals})).read();
    outcome.reports(&["the text `$[yyyyMMdd]`", "the text `${day}`"]);
}

#[test]
fn resources_are_where_the_script_found_them() {
    for (release, resource, path) in [
        (Release::V3_2_1, json!({"resourceName": "hdfs://nn/ds/etl/resources/lib/a.sh"}), "lib/a.sh"),
        (Release::V3_0, json!({"id": 9, "resourceName": "/lib/resources/a.sh"}), "lib/resources/a.sh"),
        (Release::V1_3, json!({"id": 9, "res": "lib/a.sh", "name": "a.sh"}), "lib/a.sh"),
        (Release::V2_0, json!({"id": 5}), "jobs/etl.jar"),
        (Release::V2_0, json!({"id": 9}), "resource-9"),
    ] {
        let task =
            case("SHELL", json!({"rawScript": "true", "resourceList": [resource]})).of(release).read().task;
        assert_eq!(task.settings.resources.unwrap(), [path]);
    }
}

#[test]
fn a_background_process_is_left_running_on_another_host_and_reported_on_a_worker() {
    let script = "nohup serve > log &";
    case("SHELL", json!({"rawScript": script})).read().reports(&["background"]);
    let outcome = case("REMOTESHELL", json!({"type": "SSH", "datasource": "7", "rawScript": script})).read();
    outcome
        .is(json!({"ssh": {"connection": "datasource-7", "script": script, "leave_running": true}}))
        .reports(&[]);
}
