use iruka_model::RunId;
use iruka_model::attempt::Ending;
use iruka_model::command::{Command, Control, Retry};

use crate::driver::{Driver, values};

const NOW: &str = "2027-03-10T12:00:00Z";
const THREE_LEVELS: &str = "
{name: top, tasks: {call: {workflow: {name: middle, params: {day: monday}}}, last: {after: [call], echo: '${rows}'}}}
---
{name: middle, tasks: {call: {workflow: bottom}}}
---
{name: bottom, tasks: {one: {echo: '${day}'}, two: {after: [one], echo: x}}}";

fn started(workflows: &str) -> Driver {
    let mut driver = Driver::with(NOW, workflows);
    driver.start_at("top", NOW);
    driver
}

#[test]
fn parameters_go_down_and_outputs_come_back() {
    let mut driver = started(THREE_LEVELS);
    assert_eq!(driver.launched[0].1.values["day"], "monday");
    driver.finish("one", Ending::Succeeded, &[("rows", "7")]);
    driver.succeed("two");
    assert_eq!(driver.launched[0].1.values["rows"], "7");
    assert_eq!(driver.runs(), "running succeeded succeeded");
}

#[test]
fn pause_resume_and_stop_go_all_the_way_down() {
    let mut driver = started(THREE_LEVELS);
    driver.control(Control::Pause).unwrap();
    assert_eq!(driver.runs(), "pausing pausing pausing");
    driver.succeed("one");
    assert_eq!(driver.runs(), "paused paused paused");
    driver.fail_over_at(NOW);
    driver.control(Control::Resume).unwrap();
    driver.control(Control::Stop).unwrap();
    assert_eq!((&*driver.runs(), driver.cancelled.len()), ("stopping stopping stopping", 1));
    driver.finish("two", Ending::Cancelled, &[]);
    assert_eq!(driver.runs(), "stopped stopped stopped");
}

#[test]
fn a_retry_goes_on_within_the_failed_child_and_a_full_one_starts_it_anew() {
    let mut driver = started(THREE_LEVELS);
    driver.succeed("one");
    driver.fail("two");
    assert_eq!(driver.runs(), "failed failed failed");

    driver.fail_over_at(NOW);
    driver.retry().unwrap();
    assert_eq!(driver.launched_names(), ["two"]);
    driver.fail("two");

    driver.command(Command::Retry(RunId(1), Retry { all: true, ..Retry::default() })).unwrap();
    assert_eq!(driver.launched_names(), ["one"]);
    assert_eq!(driver.runs(), "running failed failed running running");
}

#[test]
fn recursion_is_refused_on_saving() {
    let mut driver = Driver::with(NOW, THREE_LEVELS);
    let refusal = driver.apply("{name: bottom, tasks: {again: {workflow: top}}}").unwrap_err().to_string();
    assert!(["top", "middle", "bottom"].iter().all(|name| refusal.contains(name)), "{refusal}");
}

#[test]
fn foreach_keeps_to_its_limit_retries_only_failed_items_and_gathers_outputs_in_order() {
    let mut driver = started(
        "{name: top, tasks: {each: {foreach: {items: [a, b, c], workflow: one, parallel: 2}}}}
---
{name: one, tasks: {say: {echo: '${item}'}}}",
    );
    let items = |driver: &Driver| -> Vec<_> {
        driver.launched.iter().map(|(_, launched)| launched.values["item"].clone()).collect()
    };
    assert_eq!(items(&driver), ["a", "b"]);
    driver.fail("say");
    assert_eq!(items(&driver), ["b", "c"]);
    driver.finish("say", Ending::Succeeded, &[("got", "2")]);
    driver.finish("say", Ending::Succeeded, &[("got", "3")]);
    assert_eq!(driver.states(), "failed: each failed");

    driver.retry().unwrap();
    assert_eq!(items(&driver), ["a"]);
    driver.finish("say", Ending::Succeeded, &[("got", "1")]);
    assert_eq!(driver.task("each").outputs, values(&[("got", r#"["1","2","3"]"#)]));
}

#[test]
fn a_long_foreach_is_spread_over_commits() {
    let items: Vec<_> = (0..5000).map(|item| item.to_string()).collect();
    let top = format!(
        "{{name: top, tasks: {{each: {{foreach: {{items: '{}', workflow: one}}}}}}}}",
        items.join(",")
    );
    let mut driver = started(&format!("{top}\n---\n{{name: one, tasks: {{nothing: {{}}}}}}"));
    assert_eq!(driver.states(), "running: each running");
    while !driver.is_idle() {
        assert_eq!(driver.wait(), 0);
    }
    assert_eq!((&*driver.states(), driver.store.runs.len()), ("succeeded: each succeeded", 5001));
}

#[test]
fn an_item_that_does_not_fit_is_named() {
    for (value, reason) in [
        ("${item.0}", "item 1: workflow `one`: the parameter `n` must be a whole number, not `x`"),
        ("${item.1}", "item 1: parameter `n` uses `item.1`, which has no value"),
    ] {
        let driver = started(&format!(
            "{{name: top, tasks: {{each: {{foreach: {{items: [[1, 2], [x]], workflow: one, params: {{n: '{value}'}}}}}}}}}}
---
{{name: one, params: {{n: {{type: integer}}}}, tasks: {{nothing: {{}}}}}}"
        ));
        assert_eq!(
            (&*driver.runs(), driver.task("each").reason.as_deref()),
            ("failed succeeded", Some(reason))
        );
    }
}

#[test]
fn a_child_that_is_retried_into_a_queue_starts_nothing_until_its_turn() {
    let mut driver = started(
        "{name: top, tasks: {call: {workflow: one, retries: 1, retry_delay: 0s}}}
---
{name: one, overlap: wait, tasks: {a: {echo: x, on_failure: stop_run}, nap: {sleep: 1h}, b: {after: [nap], echo: x}}}",
    );
    driver.start_at("one", NOW);
    driver.fail("a");
    assert_eq!((&*driver.runs(), driver.launched_names()), ("running queued running", vec!["a"]));
}
