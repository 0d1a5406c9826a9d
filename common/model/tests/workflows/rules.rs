//! The rules of a valid workflow.

use iruka_model::validate::{Step, check_values, nearest};
use iruka_model::{ValidWorkflow, Values, limits};

use crate::{check, read_one};

#[test]
fn names() {
    check(
        r#"name: a/b
workspace: ..
defaults: {worker_group: " etl"}
params: {"a b": 1}
tasks:
  ods/orders:
  "":
  "a\tb": {env: {1X: a, A=B: b, OK_1: c}}
"#,
        r"f:1:1: the workflow name `a/b` cannot contain `/`
          f:2:1: the workspace name `..` is reserved; choose another
          f:3:12: the worker group name ` etl` cannot begin or end with a space
          f:4:10: the parameter name `a b` cannot be used in `${...}`; use letters, digits and `_`
          f:7:3: the task name cannot be empty
          f:8:3: the task name `a\tb` cannot contain a control character
          f:8:18: `1X` cannot name an environment variable; use ASCII letters, digits and `_`, with no digit first
          f:8:25: `A=B` cannot name an environment variable; use ASCII letters, digits and `_`, with no digit first",
    );
}

#[test]
fn each_cycle_is_printed_as_its_path() {
    check(
        "name: w\ntasks:\n  a: {after: c}\n  b: {after: a}\n  c: {after: b}\n  d: {after: [a, e]}\n  e: {after: d}
  f: {after: 'a, b'}",
        "f:3:14: tasks wait for each other in a cycle: a -> b -> c -> a
         f:6:18: tasks wait for each other in a cycle: d -> e -> d
         f:8:14: task `f` is after `a, b`, which does not exist; write several names as a list, such as `[a, b]`",
    );
}

#[test]
fn only_a_task_parameter_may_name_itself() {
    check(
        "name: w\nparams:\n  a: ${a}\ntasks:\n  t:\n    params:\n      a: ${a}\n      b: ${c}\n      c: x${b}",
        "f:3:3: the parameter `a` is defined in terms of itself: a -> a
         f:8:7: the parameter `b` is defined in terms of itself: b -> c -> b",
    );
}

#[test]
fn nul_is_refused_anywhere() {
    check(
        r#"name: "w\0"
owner: "\0"
params: {p: "\0"}
tasks:
  'a"b': {env: {X: "\0"}, shell: "\0"}
  literal: {shell: '\u0000'}"#,
        r"f:1:1: the workflow name `w\0` cannot contain a control character
          f:2:1: `owner` cannot contain a NUL character
          f:3:10: the parameter `p` cannot contain a NUL character
          f:5:17: `X` cannot contain a NUL character
          f:5:27: `shell` cannot contain a NUL character",
    );
}

#[test]
fn zones() {
    let file = |zone| format!("name: w\ntimezone: {zone}\ntasks: {{a}}");
    assert_eq!(read_one(&file("Europe/Berlin")).zone().unwrap().iana_name(), Some("Europe/Berlin"));
    check(&file("shanghai"), "f:2:1: no time zone is named `shanghai`; did you mean `Asia/Shanghai`?");
    check(&file("CST"), "f:2:1: no time zone is named `CST`; use an IANA name such as `Asia/Shanghai`");
}

#[test]
fn a_workflow_that_no_file_held_meets_the_same_ranges() {
    let mut spec = read_one("name: w\ntasks: {a}").into_spec();
    spec.defaults.retry_backoff = Some(f64::NAN);
    spec.tasks[0].settings.retries = Some(limits::RETRIES + 1);
    let mistakes = ValidWorkflow::new(spec).unwrap_err();
    let messages: Vec<_> = mistakes.iter().map(ToString::to_string).collect();
    assert_eq!(messages, ["`retry_backoff` must be from 1 to 100", "`retries` must be from 0 to 10000"]);
    assert_eq!(mistakes[1].path, ["tasks", "a", "retries"].map(|key| Step::Key(key.into())));
}

#[test]
fn values() {
    let verdict = |names: &[&str], value: &str| {
        let values: Values = names.iter().map(|&name| (name.into(), value.into())).collect();
        check_values("output", &values).err().unwrap_or_default()
    };
    let largest = "x".repeat(limits::VALUE_BYTES);
    assert_eq!(verdict(&["a", "b", "c"], &largest), "");
    assert_eq!(verdict(&["a"], &format!("{largest}x")), "the output `a` is larger than the limit of 1 MiB");
    assert_eq!(
        verdict(&["a", "b", "c", "d"], &largest),
        "the outputs together are larger than the limit of 4 MiB"
    );
    assert_eq!(verdict(&["a"], "\0"), "the output `a` cannot contain a NUL character");
    assert_eq!(verdict(&[""], ""), "the output name cannot be empty");
}

#[test]
fn only_a_close_word_is_suggested() {
    let known = ["a", "load", "loads", "抽取订单"];
    for (word, expected) in [
        ("laod", Some("load")),
        ("LOADS", Some("loads")),
        ("抽取定单", Some("抽取订单")),
        ("b", None),
        ("report", None),
    ] {
        assert_eq!(nearest(word, known), expected, "{word}");
    }
}
