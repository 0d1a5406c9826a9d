//! The keys that imports set.

use iruka_model::attempt::Ending;
use iruka_model::command::{Apply, Command, Refusal};
use iruka_model::run::RunState;

use crate::driver::{Driver, definitions, values};

const NOW: &str = "2027-03-10T00:30:00Z";

#[test]
fn precedence_can_be_that_of_another_release() {
    let cases = [
        ("task, start, workflow, outputs", ["task", "start", "workflow"]),
        ("task, outputs, start, workflow", ["task", "output", "output"]),
        ("outputs, start, task, workflow", ["output", "output", "output"]),
    ];
    for (order, [a, b, c]) in cases {
        let mut driver = Driver::new();
        driver.join(1, &["default"], 1);
        let text = format!(
            "{{name: w, precedence: [{order}], params: {{a: workflow, b: workflow, c: workflow}}, tasks: {{
                first: {{shell: x}}, second: {{after: first, params: {{a: task}}, shell: '${{a}} ${{b}} ${{c}}'}}}}}}"
        );
        driver.start(&text, &[("a", "start"), ("b", "start")]);
        driver.finish("first", Ending::Succeeded, &[("a", "output"), ("b", "output"), ("c", "output")]);
        assert_eq!(driver.launched[0].1.values, values(&[("a", a), ("b", b), ("c", c)]), "{order}");
    }
}

#[test]
fn only_the_outputs_that_a_task_passes_on_are_seen() {
    let mut driver = Driver::running(
        "{a: {shell: x, passes_on: {set: no, unset: usual}}, b: {after: a, shell: '${set} ${unset} ${stray}'}}",
    );
    driver.finish("a", Ending::Succeeded, &[("set", "yes"), ("stray", "1")]);
    assert_eq!(driver.launched[0].1.values, values(&[("set", "yes"), ("unset", "usual")]));
}

#[test]
fn an_unsupported_task_keeps_every_run_from_starting_until_it_is_disabled() {
    let workflow = |enabled| {
        format!(
            "{{name: w, schedule: {{cron: '0 * * * *'}}, tasks: {{a: {{shell: x}},
                b: {{after: a, enabled: {enabled}, unsupported: {{type: JUPYTER, reason: no notebooks}}}}}}}}"
        )
    };
    let mut driver = Driver::with(NOW, &workflow(true));
    let refusal = driver.try_start(&workflow(true), &[]).unwrap_err().to_string();
    assert!(refusal.contains("task `b`") && refusal.ends_with("no notebooks"), "{refusal}");
    driver.wait();
    let states: Vec<_> = driver.store.runs.values().map(|run| run.record.state).collect();
    assert_eq!((states, driver.launched.len()), (vec![RunState::Failed], 0));
    driver.start(&workflow(false), &[]);
    assert_eq!(driver.launched_names(), ["a"]);
}

#[test]
fn a_schedule_can_begin_switched_off_and_then_stays_as_it_was_set() {
    let workflow = |cron| {
        format!("{{name: w, schedule: {{cron: '{cron}', enabled_at_first: false}}, tasks: {{a: {{}}}}}}")
    };
    let mut driver = Driver::with(NOW, &workflow("0 * * * *"));
    driver.fail_over_at("2027-03-10T01:30:00Z");
    assert!(driver.store.runs.is_empty());
    driver
        .command(Command::SwitchSchedule { workspace: "default".into(), workflow: None, enabled: true })
        .unwrap();
    driver.apply(&workflow("40 * * * *")).unwrap();
    driver.fail_over_at("2027-03-10T01:50:00Z");
    assert_eq!(driver.store.runs.len(), 1);
}

#[test]
fn no_two_workflows_of_a_workspace_have_one_code() {
    let coded = |name: &str, code: &str| format!("{{name: {name}, {code} tasks: {{a: {{}}}}}}\n");
    let codes = |driver: &Driver| -> Vec<_> {
        let live = driver.store.snapshot().workflows.into_iter().filter(|head| !head.deleted);
        live.map(|head| format!("{} {}", head.name, head.code)).collect()
    };
    let mut driver = Driver::with(NOW, &[coded("a", ""), coded("b", "code: 1,")].join("---\n"));
    assert_eq!(codes(&driver), ["a 2", "b 1"]);

    driver.fail_over_at(NOW);
    assert!(matches!(driver.apply(&coded("c", "code: 1,")), Err(Refusal::Conflict(_))));
    driver.apply(&coded("c", "workspace: other, code: 1,")).unwrap();
    driver.apply(&coded("b", "")).unwrap();
    assert_eq!(codes(&driver), ["a 2", "b 1", "c 1"]);

    let definitions = definitions(&[coded("a", ""), coded("renamed", "code: 1,")].join("---\n"));
    driver
        .command(Command::Apply(Apply { definitions, prune: Some("default".into()), dry_run: false }))
        .unwrap();
    assert_eq!(codes(&driver), ["a 2", "c 1", "renamed 1"]);
}
