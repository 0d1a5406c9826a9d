//! Random workflows, and what their tasks do when launched.

use std::hash::{BuildHasher, Hash};
use std::time::Duration as Elapsed;

use iruka_model::attempt::Assignment;
use iruka_model::rerun::Step;
use iruka_model::{Time, ValidWorkflow};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::{Map, Value, json};

pub const GROUPS: [&str; 2] = ["default", "etl"];
/// Each may call those after it. Only the first is ever saved again, and it may depend on the second.
/// The last may depend on itself.
pub const WORKFLOWS: [&str; 3] = ["a", "b", SCHEDULED];
pub const SCHEDULED: &str = "c";
pub const CALENDAR: &str = "office";
pub const POOL: &str = "db";
pub const POOL_SLOTS: u32 = 2;
/// The output that tasks set, and the parameter that tells runs apart. Every task uses both.
pub const OUTPUT: &str = "from";
pub const TAG: &str = "tag";
pub const START: Time = Time::from_micros(1_800_000_000_000_000);
/// Longer than any task that does not hang, and than any outage.
const TIMEOUT: &str = "600s";

pub fn ticks() -> impl Iterator<Item = Time> {
    [3, 5, 7].into_iter().map(|seconds| START + Elapsed::from_secs(seconds))
}

/// Whether the calendar has a holiday on the day of the ticks.
pub fn is_holiday(seed: u64) -> bool {
    seed % 7 == 6
}

fn one_of<T: Clone>(rng: &mut StdRng, choices: &[T]) -> T {
    choices.choose(rng).unwrap().clone()
}

pub fn workflow(seed: u64, rng: &mut StdRng, index: usize) -> ValidWorkflow {
    let size = rng.random_range(1..=[8, 5, 3][index]);
    let density = rng.random_range(0.1..0.6);
    let mut tasks: Vec<_> =
        (0..size).map(|own| (format!("t{own}"), task(rng, index, own, size, density))).collect();
    tasks.shuffle(rng);
    // The same in every version, so that the limit on its runs is one number.
    let lane = hash((seed, index)) as usize;
    let overlap = ["parallel", "parallel", "parallel", "wait", "discard", "replace"][lane % 6];
    let schedule = json!({
        "every": "2s",
        "start": "2027-01-15T08:00:03Z",
        "end": "2027-01-15T08:00:07Z",
        "calendar": CALENDAR,
        "missed": one_of(rng, &["all", "all", "latest", "skip"]),
        "missed_window": rng.random_bool(0.2).then_some("2s"),
    });
    let spec = json!({
        "name": WORKFLOWS[index],
        "params": {TAG: "$[mmss]"},
        "priority": one_of(rng, &["high", "medium", "low"]),
        "overlap": overlap,
        "max_active_runs": lane.is_multiple_of(6).then_some(2),
        "timeout": rng.random_bool(0.15).then(|| one_of(rng, &["4s", "900s"])),
        "schedule": (WORKFLOWS[index] == SCHEDULED).then_some(schedule),
        "tasks": Map::from_iter(tasks),
    });
    // A guard can fall on an edge that a branch implies, which is refused.
    ValidWorkflow::new(serde_json::from_value(spec).unwrap()).unwrap_or_else(|mistakes| {
        assert!(mistakes.iter().all(|mistake| mistake.to_string().contains("`on`")), "{mistakes:?}");
        workflow(seed, rng, index)
    })
}

fn task(rng: &mut StdRng, workflow: usize, own: usize, size: usize, density: f64) -> Value {
    let before: Vec<_> = (0..own).filter(|_| rng.random_bool(density)).collect();
    let mut task = json!({
        "after": before.iter().map(|&before| edge(rng, before)).collect::<Value>(),
        "join": one_of(rng, &["any", "all"]),
        "enabled": rng.random_bool(0.92),
        "on_failure": one_of(rng, &["block", "block", "block", "ignore", "stop_run", "pause"]),
        "delay": rng.random_bool(0.1).then_some("1s"),
    });
    let (text, callees) = (format!("${{{OUTPUT}}} ${{{TAG}}}"), &WORKFLOWS[workflow + 1..]);
    let later = |rng: &mut StdRng| [format!("t{}", rng.random_range(own + 1..size))];
    let (kind, spec) = match rng.random_range(0..20) {
        0 => return task,
        1 => ("sleep", json!("2s")),
        2 => ("approval", json!("go on?")),
        3 | 4 if !callees.is_empty() => ("workflow", json!(one_of(rng, callees))),
        5 if !callees.is_empty() => {
            ("foreach", json!({"items": "x,y,z", "workflow": one_of(rng, callees), "parallel": 2}))
        }
        6 | 7 if workflow == 0 => {
            let on_failure = one_of(rng, &["wait", "fail"]);
            let (period, runs) =
                (one_of(rng, &["today", "current_hour"]), one_of(rng, &["all", "last", "any"]));
            let workflow = WORKFLOWS[1];
            (
                "depends",
                json!({"workflow": workflow, "period": period, "runs": runs, "on_upstream_failure": on_failure}),
            )
        }
        6 | 7 if WORKFLOWS[workflow] == SCHEDULED => ("depends", json!({"workflow": SCHEDULED})),
        8 if own + 1 < size => {
            let case = json!({"if": format!("#{{{TAG} % 2 == 0}}"), "then": later(rng)});
            task["switch"] = json!({"cases": [case], "default": later(rng)});
            return task;
        }
        9 if own + 1 < size && own > 0 => {
            let when = json!({"task": format!("t{}", own - 1)});
            task["condition"] = json!({"when": when, "then": later(rng), "else": later(rng)});
            return task;
        }
        10..14 => ("echo", json!(text)),
        _ => ("shell", json!(text)),
    };
    task[kind] = spec;
    if kind != "sleep" {
        task["retries"] = rng.random_range(0..3).into();
        task["retry_delay"] = format!("{}s", rng.random_range(0..3)).into();
        task["retry_backoff"] = rng.random_range(1..3).into();
        task["timeout"] = (kind == "depends" || rng.random_bool(0.3)).then_some(TIMEOUT).into();
    }
    if matches!(kind, "echo" | "shell") {
        task["priority"] = one_of(rng, &["high", "medium"]).into();
        task["worker_group"] = one_of(rng, &GROUPS).into();
        task["on_lost"] = one_of(rng, &["retry", "fail"]).into();
        if kind == "shell" && rng.random_bool(0.3) {
            task["retry_on"] = json!([rng.random_range(1..=2)]);
        }
        if rng.random_bool(0.2) {
            let condition = one_of(rng, &[None, Some(format!("#{{!empty {OUTPUT}}}"))]);
            task["until"] = json!({"if": condition, "every": "1s", "timeout": "6s"});
        }
        task["pool"] = rng.random_bool(0.3).then_some(POOL).into();
    }
    task
}

fn edge(rng: &mut StdRng, before: usize) -> Value {
    let task = format!("t{before}");
    match rng.random_range(0..12) {
        0 => json!({"task": task, "on": one_of(rng, &["failure", "done"])}),
        1 => json!({"task": task, "if": "#{true}"}),
        2 => json!({"task": task, "if": "#{false}", "else": rng.random_bool(0.5).then_some("skip_next")}),
        _ => task.into(),
    }
}

pub struct Behaviour {
    /// `None` if it runs until it is cancelled.
    pub takes: Option<Elapsed>,
    pub succeeds: bool,
    pub sets_output: bool,
}

/// Depends on what is launched and not on when, so a crash changes no task's luck.
pub fn behaviour(seed: u64, assignment: &Assignment, has_timeout: bool) -> Behaviour {
    let identity = (seed, &assignment.values[TAG], &assignment.task, assignment.number);
    let dice = |what: &str, sides: u64| hash((what, identity)) % sides;
    let hangs = has_timeout && dice("hangs", 4) == 0;
    Behaviour {
        takes: (!hangs).then(|| Elapsed::from_millis(dice("takes", 3000))),
        succeeds: dice("succeeds", 4) > 0,
        sets_output: dice("output", 2) == 0,
    }
}

fn hash(value: impl Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(value)
}

/// Two dates, on each of which the workflow that may be depended on comes before the one that may depend on it.
pub fn rerun(rng: &mut StdRng, at: Time) -> ValidWorkflow {
    let parallel = rng.random_range(1..3);
    let step = |workflow: &str, date: u64| {
        let planned_at = at + std::time::Duration::from_millis(date);
        let step = Step {
            workspace: "default".into(),
            workflow: workflow.into(),
            planned_at,
            parallel,
            ..Step::default()
        };
        json!({"step": step})
    };
    let mut tasks = json!({});
    for date in 1..3 {
        let (first, second) = (format!("t{}", date - 1), format!("t{}", date + 1));
        tasks[&first] = step(WORKFLOWS[1], date);
        tasks[&second] = step(WORKFLOWS[0], date);
        tasks[&second]["after"] = json!([first]);
    }
    ValidWorkflow::new(serde_json::from_value(json!({"name": "rerun", "tasks": tasks})).unwrap()).unwrap()
}
