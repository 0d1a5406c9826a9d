//! Templates are parsed wherever they stand, and blamed at their place in the file.

use iruka_model::file::{self, Source};

use crate::{check, read_one, warnings};

const FAULTY: &str = "#{1 + * 2}";

/// Expects one mistake in each [`FAULTY`] of the text, at the letter that the template's parser blames.
#[track_caller]
fn check_places(text: &str) {
    let text = text.replace("BAD", FAULTY);
    let blamed = iruka_expr::check(FAULTY)[0].offset;
    let expected = Vec::from_iter(text.match_indices(FAULTY).map(|(at, _)| {
        let before = &text[..at + blamed];
        (before.split('\n').count() as u32, before.rsplit('\n').next().unwrap().chars().count() as u32 + 1)
    }));
    let found = file::read(&[Source { path: "f", bytes: text.as_bytes() }], None).unwrap_err();
    assert_eq!(Vec::from_iter(found.iter().map(|found| (found.line, found.column))), expected, "{found:?}");
}

#[test]
fn every_template_is_parsed() {
    check_places(
        "name: w
description: 'not #{ a template'
params: {a: 'BAD', b: {default: 'BAD'}}
tasks:
  a: {shell: 'BAD', params: {p: 'BAD'}, env: {E: 'BAD'}}
  b: {python: 'BAD', after: {task: a, if: 'BAD'}}
  c: {echo: 'BAD'}
  d: {approval: 'BAD'}
  e: {workflow: {name: x, params: {p: 'BAD'}}}
  f: {foreach: {workflow: x, items: 'BAD', params: {p: 'BAD'}}}
  g: {foreach: {workflow: x, items: ['BAD', [a, 'BAD'], {k: 'BAD'}]}}
  h: {switch: {cases: [{if: 'true', then: []}, {if: 'BAD', then: []}]}}",
    );
}

#[test]
fn the_place_is_exact_in_every_style_of_text() {
    let yaml = r#"name: w
tasks:
  literal:
    shell: | # runs {first}
      "echo" 名 # ${a}

        echo BAD
      echo BAD
  folded:
    shell: >-
      one
      two BAD
  plain:
    shell: one
      two=BAD
  single: {shell: 'it''s

      ''BAD'' so'}
  double: {shell: "\"\u540d\\\n\t\
      n\nBAD"}
  anchor: &task {shell: 'BAD'}
  alias: *task
"#;
    check_places(yaml);
    check_places(&format!("{}\n", yaml.replace('\n', "\r\n")));
    check_places(r#"{"name": "w", "tasks": {"a": {"shell": "a \u003e \ud83d\ude00\n\nBAD"}}}"#);
}

#[test]
fn a_trap_is_a_warning_with_its_line() {
    let found = warnings("name: w\ntasks:\n  a:\n    shell: |\n      true\n      ./load $[yyyy-MM-01]\n");
    assert!(matches!(&found[..], [only] if only.starts_with("f:6:")), "{found:?}");
    assert!(warnings("name: w\ntasks:\n  a:\n    shell: ./load $[yyyy-MM-dd-1]\n").is_empty());
}

#[test]
fn a_task_that_is_read_must_be_upstream() {
    check(
        r##"name: w
params: {p: "#{Job.getNodeOutput('load')}"}
tasks:
  load:
  a: {echo: "#{Job.getNodeOutput('load')}"}
  b: {after: load, echo: "#{Job.getNodeStatus('laod')}"}
  c: {echo: "#{Job.getNodeStatus('c')}"}
  d: {after: laod, echo: "#{Job.getNodeStatus('load')}"}"##,
        "f:2:34: a workflow's parameter is rendered before task `load` runs; move it to the `params` of a later task
         f:5:34: task `a` reads `load`, which may not have ended by then; add it to `after`
         f:6:47: task `b` reads `laod`, which does not exist; did you mean `load`?
         f:7:34: task `c` cannot read its own result
         f:8:14: task `d` is after `laod`, which does not exist; did you mean `load`?",
    );
    read_one(
        r##"name: w
tasks:
  load:
  judge: {condition: {when: {task: load}, then: report}}
  report: {echo: "#{Job.getNodeOutput('load')}"}"##,
    );
}
