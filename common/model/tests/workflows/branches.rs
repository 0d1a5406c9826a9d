//! Guarded edges, `switch` and `condition`.

use iruka_model::file::to_yaml;
use iruka_model::limits;

use crate::{check, outcome, read_one, warnings};

#[test]
fn branches_imply_their_edges_once() {
    let workflow = read_one(
        "name: w
tasks:
  load:
  pick:
    switch:
      cases: [{if: '#{rows > 0}', then: [big, both]}]
      default: both
  big: {after: {task: pick, if: '#{rows > 9}'}}
  both:
  judge:
    condition:
      when: {any: [{task: load}, {all: [{task: big, is: failed}, {task: load}]}]}
      else: alarm
  alarm:",
    );
    let after = |task: &str| serde_json::to_string(&workflow.tasks[task].after).unwrap();
    assert_eq!(after("big"), r##"[{"task":"pick","if":"#{rows > 9}"}]"##);
    assert_eq!(after("both"), r#"["pick"]"#);
    assert_eq!(after("judge"), r#"["load","big"]"#);
    assert_eq!(after("alarm"), r#"["judge"]"#);
    assert_eq!(workflow.graph().successors(1), [2, 3]);
    assert_eq!(*read_one(&to_yaml(&workflow)), *workflow);
}

#[test]
fn an_edge_takes_its_shortest_form_and_on_is_a_key() {
    check(
        "name: w\ntasks:\n  a:\n  b: {after: [{task: a}, a, {task: a, on: success}]}\n  c:\n    after:\n      task: a\n      ON: Done",
        r#"default@1 {"name":"w","tasks":{"a":{},"b":{"after":["a"]},"c":{"after":[{"task":"a","on":"done"}]}}}"#,
    );
}

#[test]
fn mistakes_in_edges() {
    check(
        "name: w
tasks:
  a:
  b: {after: [a, {task: a, on: failure}]}
  c: {after: {task: a, else: skip_next}}
  d: {after: {task: a, on: failed}}
  e: {after: {task: a, when: 'true', else: skip_next}}
  f: {after: a, if: '#{rows > 0}'}
  g: {after: {task: a, if: '${rows} > 0'}}
  h: {after: {on: done}}",
        "f:4:18: task `b` is after `a` twice, on different terms; keep one, with `on: done` or `||` in its `if` \
           to cover both
         f:5:14: `else` needs an `if`, or `on: failure`, beside it
         f:6:28: `on` must be one of `success`, `failure`, `done`, not `failed`
         f:7:24: unknown key `when`; did you mean `if`?
         f:8:17: unknown key `if`; it belongs in an entry of `after`
         f:9:24: `${rows} > 0` is text, and never true or false; write all of it as one expression in quotes, \
           such as `\"#{rows > 0}\"`
         f:10:14: `after` needs `task`",
    );
}

#[test]
fn a_condition_is_one_whole_expression() {
    let file = |condition| format!("name: w\ntasks: {{a, b: {{after: {{task: a, if: \"{condition}\"}}}}}}");
    for whole in ["#{${rows} > 0}", "#{a == '}'}", " ${flag} ", "TRUE"] {
        read_one(&file(whole));
    }
    for text in ["#{rows} > 0", "#{a} && #{b}", "${a} == ${b}", "rows > 0", ""] {
        let found = outcome(&[("f", file(text).as_bytes())], None);
        assert!(found[0].contains("is text, and never true or false"), "{found:?}");
    }
}

#[test]
fn a_cycle_through_an_implied_edge_says_so() {
    check(
        "name: w
tasks:
  load:
  pick: {after: load, switch: {cases: {if: 'true', then: load}}}
  judge: {condition: {when: {task: late}}}
  late: {after: judge}",
        "f:4:23: tasks wait for each other in a cycle: load -> pick -> load; `load` is a branch of `pick`, \
           and so comes after it
         f:5:11: tasks wait for each other in a cycle: judge -> late -> judge; `judge` reads `late`, \
           and so comes after it",
    );
}

#[test]
fn mistakes_in_branches() {
    check(
        "name: w
tasks:
  load:
  a: {switch: {cases: [], default: [laod]}}
  b: {switch: {cases: [{if: 'true', then: c}], else: load}}
  c: {after: {task: b, on: done}}
  d: {condition: {when: {task: laod}}}
  e: {condition: {when: {task: load, any: [{}]}}}
  f: {condition: {when: {is: failed, all: {task: load}}}}
  g: {condition: {when: {tsak: load}}}
  h: {condition: {when: load}}
  i: {switch: {}}",
        "f:4:16: `cases` needs at least one `{if, then}`
         f:4:37: task `a` leads to `laod`, which does not exist; did you mean `load`?
         f:5:48: unknown key `else`; did you mean `default`?
         f:6:24: task `c` is a branch of `b`, whose choice `on` would override; drop `on`
         f:7:26: task `d` reads `laod`, which does not exist; did you mean `load`?
         f:8:38: this has both `task` and `any`; make one of them an entry of the other's list
         f:8:44: this needs `task`, or a list under `all` or `any`
         f:9:26: `is` goes with `task`; put it in each entry of `all`
         f:10:26: unknown key `tsak`; did you mean `task`?
         f:11:25: `when` must be a map, not `load`; put it under a key such as `task`
         f:12:15: `switch` needs `cases`",
    );
}

#[test]
fn an_edge_that_gets_round_a_choice_is_warned_of() {
    let file = "name: w
tasks:
  count:
  pick: {after: count, switch: {cases: {if: 'true', then: load}, default: report}}
  load: {after: count}
  report: {after: load}";
    assert_eq!(
        warnings(file),
        ["f:5:17: task `load` is a branch of `pick`, but being after `count` makes it run even when that \
          branch is not taken; drop this entry"]
    );
}

#[test]
fn groups_and_choices_have_limits() {
    let file = |kind: String| format!("name: w\ntasks:\n  a:\n  b:\n    {kind}");
    let nested = |depth| {
        file(format!("condition: {{when: {}{{task: a}}{}}}", "{all: ".repeat(depth), "}".repeat(depth)))
    };
    read_one(&nested(limits::GROUP_DEPTH));
    check(
        &nested(limits::GROUP_DEPTH + 1),
        "f:5:125: `all` and `any` are nested deeper than the limit of 16 levels",
    );
    let many = |entry: &str| entry.repeat(limits::OPERANDS + 1);
    for (kind, refusal) in [
        (
            format!("condition: {{when: {{all: [{}]}}}}", many("{task: a},")),
            "17: there are 1001 tasks to read",
        ),
        (format!("switch: {{cases: [{}]}}", many("{if: 'true', then: []},")), "14: there are 1001 cases"),
        (
            format!("switch: {{cases: {{if: 'true', then: [{}]}}}}", many("a,")),
            "5: there are 1001 tasks to choose from",
        ),
        (
            format!("depends: {{any: [{}]}}", many("{workflow: x},")),
            "5: there are 1001 workflows to wait for",
        ),
    ] {
        check(&file(kind), &format!("f:5:{refusal}; the limit is 1000"));
    }
}
