//! `workflow`, `foreach` and `depends`.

use iruka_model::spec::{Item, Items, TaskKind};
use iruka_model::{ValidWorkflow, limits};

use crate::{check, check_all, outcome, read_one};

#[test]
fn every_form_is_read() {
    check(
        "name: w
tasks:
  a: {workflow: 010}
  b: {workflow: {name: ods/x, params: {n: 1}}}
  c: {foreach: {items: '${days}', workflow: x}}
  d: {foreach: {items: [1, [2, no], {k: 3}], workflow: x, parallel: '2'}}
  e: {depends: {any: {workflow: w, task: a}}}",
        concat!(
            r#"default@1 {"name":"w","tasks":{"a":{"workflow":"010"},"#,
            r#""b":{"workflow":{"name":"ods/x","params":{"n":"1"}}},"#,
            r#""c":{"foreach":{"items":"${days}","workflow":"x"}},"#,
            r#""d":{"foreach":{"items":["1",["2","no"],{"k":"3"}],"workflow":"x","parallel":2}},"#,
            r#""e":{"depends":{"any":[{"workflow":"w","task":"a"}]}}}}"#
        ),
    );
}

#[test]
fn mistakes_in_calls() {
    check(
        "name: w
tasks:
  a: {workflow: w}
  b: {workflow: {name: a/b/c, params: {'x y': 1}}}
  c: {workflow: {workflow: x}}
  d: {foreach: {items: [1], workflow: /x, parallel: 0}}
  e: {foreach: {workflow: '${which}'}}
  f:
    workflow:",
        "f:3:7: a workflow cannot call itself; move the shared tasks to another one
         f:4:18: the workflow name `b/c` cannot contain `/`; write `name` or `workspace/name`
         f:4:40: the parameter name `x y` cannot be used in `${...}`; use letters, digits and `_`
         f:5:18: unknown key `workflow`; did you mean `name`?
         f:6:29: the workspace name cannot be empty; write `name` or `workspace/name`
         f:6:53: `parallel` must be a whole number from 1 to 100000, not `0`
         f:7:16: `foreach` needs `items`
         f:7:17: `${which}` cannot name a workflow, since templates are not rendered here
         f:9:13: `workflow` has no value; it must be text or a map",
    );
}

#[test]
fn a_workflow_knows_itself_under_its_workspace() {
    let file = "name: w\ntasks: {a: {workflow: sales/w}}";
    read_one(file);
    check_all(
        &[("f", file.as_bytes())],
        Some("sales"),
        "f:2:13: a workflow cannot call itself; move the shared tasks to another one",
    );
}

#[test]
fn mistakes_in_dependencies() {
    check(
        "name: w
tasks:
  load: {depends: {workflow: w, period: today}}
  b: {depends: {workflow: w, task: laod}}
  c: {depends: {period: today, all: [{workflow: x}, {task: t}]}}
  d: {depends: {workflow: x, any: [{workflow: y}]}}
  e: {depends: {workfow: x}}
  f: {depends: x}
  g: {depends: [load]}",
        "f:3:33: `today` includes the run's own planned time, so the workflow would wait for itself; \
           use `previous`, or an earlier period such as `yesterday`
         f:4:30: this workflow has no task `laod`; did you mean `load`?
         f:5:17: `period` goes with `workflow`; put it in each entry of `all`
         f:5:53: this needs `workflow`, or a list under `all` or `any`
         f:6:30: this has both `workflow` and `any`; make one of them an entry of the other's list
         f:7:17: unknown key `workfow`; did you mean `workflow`?
         f:8:16: `depends` must be a map, not `x`; put it under a key such as `workflow`
         f:9:16: `depends` must be a map, not a list; list workflows under `all` or `any`, and tasks of this \
           workflow in `after`",
    );
    let found = outcome(&[("f", b"name: w\ntasks: {a: {depends: {workflow: x, period: yesturday}}}")], None);
    assert!(
        matches!(&found[..], [only] if only.starts_with("f:2:36: ") && only.contains("`yesterday`")),
        "{found:?}"
    );
}

#[test]
fn a_list_past_the_limit_is_refused_before_it_runs() {
    let count = limits::ITEMS as usize + 1;
    for items in
        [Items::Listed(vec![Item::Single("a".into()); count]), Items::Template(vec!["a"; count].join(","))]
    {
        let mut spec = read_one("name: w\ntasks: {a: {foreach: {items: [], workflow: x}}}").into_spec();
        let Some(TaskKind::Foreach(foreach)) = &mut spec.tasks[0].kind else { panic!("not a foreach") };
        (foreach.items, foreach.parallel) = (items, Some(0));
        let found =
            Vec::from_iter(ValidWorkflow::new(spec).unwrap_err().into_iter().map(|found| found.message));
        assert_eq!(found[0], "`parallel` must be from 1 to 100000");
        assert!(found[1].contains("100000"), "{found:?}");
    }
}
