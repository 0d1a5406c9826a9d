//! A translated condition must give what JavaScript gives.

use iruka_expr::Sample;
use iruka_model::spec::TaskKind;

use super::*;

const VALUES: [(&str, &str, &str); 7] = [
    ("five", "VARCHAR", "5"),
    ("ten", "VARCHAR", "10"),
    ("env", "VARCHAR", "prod"),
    ("blank", "VARCHAR", ""),
    ("yes", "VARCHAR", "true"),
    ("count", "INTEGER", "7"),
    ("flag", "BOOLEAN", "true"),
];

fn switching(condition: &str, release: Release) -> Translated {
    let locals =
        VALUES.map(|(prop, kind, value)| json!({"prop": prop, "direct": "IN", "type": kind, "value": value}));
    let result = json!({"dependTaskList": [{"condition": condition, "nextNode": 2}], "nextNode": [3]});
    let switch = task(1, "SWITCH", json!({"switchResult": result, "localParams": locals}));
    attempt(&export(&[switch, shell(2), shell(3)], &[(1, 2), (1, 3)]), release).unwrap()
}

#[track_caller]
fn holds(workflow: &Workflow) -> bool {
    let Some(TaskKind::Switch(switch)) = &workflow.tasks[0].kind else {
        panic!("{:?}", workflow.tasks[0].kind)
    };
    let params = VALUES.iter().map(|(name, _, value)| (name.to_string(), json!(value))).collect();
    let sample: Sample = serde_json::from_value(json!({"params": Value::Object(params)})).unwrap();
    let condition = &switch.cases[0].condition;
    let result =
        iruka_expr::render(condition, &sample.context(jiff::Timestamp::UNIX_EPOCH).unwrap(), 1 << 10);
    result.unwrap_or_else(|error| panic!("{condition}: {error}")).parse().unwrap()
}

#[test]
fn conditions_keep_the_coercions_of_javascript() {
    for (condition, expected) in [
        ("${five} > 3 && ${env} == 'prod'", true),
        ("${ten} < ${five}", true),
        ("${ten} < '9'", true),
        ("${ten} < 9", false),
        ("${five} + 1 == '51'", true),
        ("${count} + 1 == 8", true),
        ("${five} * 2 == ${ten}", true),
        ("${count} / 2 == 3.5", true),
        ("${five} == 5.0", true),
        ("${five} == '5.0'", false),
        ("${count} == '7.0'", true),
        ("${five} === 5", false),
        ("${count} !== 7", false),
        ("${blank} == 0", true),
        ("${blank} > 0", false),
        ("${yes} == true", false),
        ("${flag} == true", true),
        ("!${blank} && !(${count} % 2 == 0)", true),
        ("Number(${ten}) > Number(${five})", true),
        ("['dev', 'prod'].includes(${env})", true),
        ("${env}.toUpperCase().indexOf('RO') == 1 && ${env}.length == 4;", true),
        ("(${flag} ? 010 : 0) == 8", true),
        ("${env} != 'a}\\\\$'", true),
    ] {
        assert_eq!(holds(&switching(condition, Release::V3_2_1).workflow), expected, "{condition}");
    }
    assert!(!holds(&switching("${ten} < ${five}", Release::V3_0).workflow));
}

#[test]
fn a_plain_condition_stays_plain() {
    let workflow = switching("${five} > 3 && ${env} == 'prod'", Release::V3_2_1).workflow;
    let expected =
        json!({"cases": [{"if": "#{five > 3 && env == 'prod'}", "then": ["t2"]}], "default": ["t3"]});
    assert_eq!(spec(&workflow)["tasks"]["t1"]["switch"], expected);
    assert_eq!(round_trip(&workflow).tasks[0].kind, workflow.tasks[0].kind);
}

#[test]
fn expressions_mean_the_same_after_the_way_through_javascript() {
    for (expression, expected) in [
        ("#{ten gt five and not empty env}", true),
        ("#{five + 1 == 6}", true),
        ("#{'${five}0' == '50' && empty blank}", true),
        ("#{env.startsWith('d') || yes == false}", false),
        ("${yes}", true),
    ] {
        let switch = json!({"switch": {"cases": [{"if": expression, "then": ["b"]}]}});
        let workflow = native(json!({"name": "flow", "tasks": {"a": switch, "b": {"shell": "true"}}}));
        assert_eq!((holds(&workflow), holds(&round_trip(&workflow))), (expected, expected), "{expression}");
    }
}

#[test]
fn what_cannot_be_translated_blocks_the_workflow() {
    let (deep, long) = ("(".repeat(10_000), "1+".repeat(10_000));
    for condition in [
        "/p/.test(${env})",
        "new Date().getDay() == 1",
        "'${env}' == 'prod'",
        "${yes}",
        "${five} = 5",
        &deep,
        &long,
    ] {
        assert_reports(&switching(condition, Release::V3_2_1), Gravity::Blocking, "cannot be translated");
    }
}
