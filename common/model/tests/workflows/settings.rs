//! Schedules, declared parameters, and the settings of runs and tasks.

use iruka_model::spec::{OnFailure, TaskKind};
use iruka_model::{Duration, ValidWorkflow, limits};

use crate::{check, outcome, read_one, warnings};

#[test]
fn a_faulty_schedule_is_blamed_once_on_its_key() {
    for (schedule, place) in [
        ("\n  missed: all\n  cron: '61 * * * *'", "f:4:3: "),
        ("\n  cron: '0 2 * * *'\n  start: soon", "f:4:3: "),
        ("\n  missed: all", "f:2:1: "),
        ("\n  crno: '0 2 * * *'", "f:3:3: unknown key `crno`; did you mean `cron`?"),
        ("\n  every: 5", "f:3:10: `5` needs a unit"),
        (
            " 0 2 * * *",
            "f:2:11: `schedule` must be a map, not `0 2 * * *`; put it under a key such as `cron`",
        ),
    ] {
        let found = outcome(&[("f", format!("name: w\nschedule:{schedule}\ntasks: {{a}}").as_bytes())], None);
        assert!(matches!(&found[..], [only] if only.starts_with(place)), "{found:?}");
    }
}

#[test]
fn declarations_are_held_against_themselves() {
    check(
        "name: w
schedule: {cron: '0 2 * * *'}
params:
  a: {type: integer, default: 1.5}
  b: {choices: [north, south], default: west}
  c: {type: date, choices: [2026-01-15, soon]}
  d: {required: true}
  e: {required: true, defualt: x}
  f: {type: int}
  g: [1, 2]
  fine: {type: date, required: true, default: '$[yyyy-MM-dd]'}
tasks: {a}",
        "f:4:22: the parameter `a` must be a whole number, not `1.5`
         f:5:32: the parameter `b` is one of north, south, not `west`
         f:6:41: the parameter `c` must be a date such as 2026-01-15, not `soon`
         f:7:3: the parameter `d` is required, but a scheduled run gives no value; add a `default`
         f:8:23: unknown key `defualt`; did you mean `default`?
         f:9:13: `type` must be one of `string`, `integer`, `number`, `boolean`, `date`, `list`, not `int`
         f:10:6: `g` must be text or a map, not a list; put it in quotes",
    );
    read_one("name: w\nparams: {d: {required: true}}\ntasks: {a}");
}

#[test]
fn worker_settings_need_a_worker() {
    check(
        "name: w
tasks:
  a: {sleep: 1s, pool: db, env: {A: b}}
  b: {workflow: x, worker_group: etl}",
        "f:3:18: `pool` is for tasks that a worker runs, which `a` is not; drop it
         f:3:28: `env` is for tasks that a worker runs, which `a` is not; drop it
         f:4:20: `worker_group` is for tasks that a worker runs, which `b` is not; set it in the workflow that is called",
    );
}

#[test]
fn settings_that_cannot_work_are_warned_of() {
    assert_eq!(
        warnings(
            "name: w\ntasks:\n  a: {pool: db}\n  b: {echo: x, retry_on: 3}\n  c: {sleep: 2m, timeout: 1m}"
        ),
        [
            "f:3:7: `pool` is for tasks that a worker runs, which `a` is not; drop it",
            "f:4:16: `retry_on` does nothing without `retries`",
            "f:5:18: a sleep of 2m does not end within a `timeout` of 1m",
        ]
    );
}

#[test]
fn of_the_defaults_only_on_failure_reaches_the_engines_kinds() {
    let file = "name: w\ndefaults: {retries: 2, timeout: 1s, delay: 1s, pool: db, on_failure: ignore}\ntasks: {a: {sleep: 1m}}";
    let workflow = read_one(file);
    let policy = workflow.policy(0);
    assert_eq!((policy.retries, policy.timeout, policy.delay, policy.pool), (0, None, None, None));
    assert_eq!(policy.on_failure, OnFailure::Ignore);
    assert!(warnings(file).is_empty());
}

#[test]
fn alerts_need_an_event_and_whole_addresses() {
    let file = |rule: &str| format!("name: w\ntasks: {{a: {{}}}}\nalerts:\n  - {rule}");
    for (rule, message) in [
        ("a/b", "cannot contain `/`"),
        ("{channel: c, on: []}", "needs an event"),
        ("{channel: c, on: [failur]}", "`failure`"),
        ("{channel: c, to: ['a@b.c, d@e.f']}", "is not one e-mail address"),
        ("{channel: c, cc: [\"a@b.c\\nBcc: d\"]}", "is not one e-mail address"),
    ] {
        let found = outcome(&[("f", file(rule).as_bytes())], None);
        assert!(found.len() == 1 && found[0].starts_with("f:4:") && found[0].contains(message), "{found:?}");
    }
    assert!(warnings(&file("{channel: c, on: [deadline_missed]}"))[0].contains("no `deadline`"));
}

#[test]
fn ranges_in_a_file() {
    check(
        "name: w
max_active_runs: 99999999999
timeout: 400d
tasks:
  a: {sleep: 30, delay: soon}
  b: {echo: x, retry_on: [0], pool: a/b}
  c: {echo: x, retry_on: []}",
        "f:2:18: `max_active_runs` must be a whole number from 1 to 1000000, not `99999999999`
         f:3:10: `400d` is longer than the limit of 366d
         f:5:14: `30` needs a unit, such as `30s` or `30m`
         f:5:25: `soon` is not a duration; write it as `30s`, `5m`, `1h30m` or `2d`
         f:6:27: `retry_on` must be a whole number from 1 to 255, not `0`
         f:6:31: the pool name `a/b` cannot contain `/`
         f:7:16: `retry_on` needs an exit code; for no retries, write `retries: 0`",
    );
}

#[test]
fn ranges_without_a_file() {
    let too_long = Duration::from_millis(limits::DURATION.millis() + 1);
    let mut spec = read_one("name: w\ntasks: {a}").into_spec();
    (spec.max_active_runs, spec.timeout) = (Some(0), Some(too_long));
    (spec.defaults.delay, spec.defaults.retry_on) = (Some(too_long), Some(vec![1, 256]));
    spec.tasks[0].kind = Some(TaskKind::Sleep(too_long));
    assert_eq!(
        Vec::from_iter(ValidWorkflow::new(spec).unwrap_err().into_iter().map(|found| found.message)),
        [
            "`max_active_runs` must be from 1 to 1000000",
            "`timeout` must be from 0s to 366d",
            "`delay` must be from 0s to 366d",
            "`retry_on` must be from 1 to 255",
            "`sleep` must be from 0s to 366d",
        ]
    );
}

#[test]
fn limits_and_until_are_checked() {
    check(
        "name: w
defaults: {cpu: 0}
tasks:
  a: {shell: x, memory: 512}
  b: {shell: x, memory: lots}
  c: {shell: x, until: rows > 0}
  d: {shell: x, until: {every: 0s}}
  e: {shell: x, until: {if: '#{secret.key == 1}'}}
  f: {sleep: 1s, until: {}}",
        "f:2:12: `cpu` must be from 0.01 to 10000
         f:4:17: `memory` must be a size such as `512MiB` or `2GiB`, from 4 MiB to 1 PiB
         f:5:17: `memory` must be a size such as `512MiB` or `2GiB`, from 4 MiB to 1 PiB
         f:6:17: `rows > 0` is text, and never true or false; write all of it as one expression in quotes, such as `\"#{rows > 0}\"`
         f:7:25: `every` must be from 100ms to 366d
         f:8:32: `secret.key` would be on show here; use it in a script or in `env`, which only the worker renders
         f:9:18: `until` is for tasks that a worker runs, which `f` is not; drop it",
    );
}

#[test]
fn settings_for_a_process_draw_a_warning_only_in_a_task_that_starts_none() {
    let text = "name: w
defaults: {environment: etl, memory: 1GiB}
tasks: {a: {echo: x}, b: {echo: x, cpu: 1}, c: {shell: x}}";
    let found = warnings(text);
    assert!(matches!(&found[..], [only] if only.contains("`cpu` does nothing, since `b`")), "{found:?}");
    let workflow = read_one(text);
    assert_eq!([0, 2].map(|task| workflow.policy(task).memory_bytes()), [None, Some(1 << 30)]);
}
