//! Random workflows, and what their tasks do when launched.

use std::hash::{BuildHasher, Hash};
use std::time::Duration as Elapsed;

use iruka_model::attempt::Assignment;
use iruka_model::spec::{OnFailure, OnLost, Priority, Task, TaskKind, TaskSettings, Workflow};
use iruka_model::{Duration, ValidWorkflow};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

pub const GROUPS: [&str; 2] = ["default", "etl"];
/// The output that tasks set, and the start parameter that tells runs apart. Every task uses both.
pub const OUTPUT: &str = "from";
pub const TAG: &str = "tag";
/// Longer than any task that does not hang, and than any outage.
const TIMEOUT: Duration = Duration::from_secs(600);

pub fn workflow(rng: &mut StdRng, name: &str) -> ValidWorkflow {
    let size = rng.random_range(1..=8);
    let density = rng.random_range(0.1..0.6);
    let mut tasks: Vec<_> =
        (0..size).map(|index| (format!("t{index}").into(), task(rng, index, density))).collect();
    tasks.shuffle(rng);
    let priority = [None, Some(Priority::High), Some(Priority::Low)].choose(rng).copied().flatten();
    let spec =
        Workflow { name: name.into(), priority, tasks: tasks.into_iter().collect(), ..Workflow::default() };
    ValidWorkflow::new(spec).unwrap()
}

fn task(rng: &mut StdRng, index: usize, density: f64) -> Task {
    use OnFailure::{Block, Ignore, Pause, StopRun};

    let text = format!("${{{OUTPUT}}} ${{{TAG}}}");
    let kinds = [None, Some(TaskKind::Echo(text.clone())), Some(TaskKind::Shell(text))];
    Task {
        after: (0..index)
            .filter(|_| rng.random_bool(density))
            .map(|before| format!("t{before}").into())
            .collect(),
        enabled: Some(rng.random_bool(0.92)),
        kind: kinds[*[0, 1, 1, 2, 2, 2, 2, 2].choose(rng).unwrap()].clone(),
        settings: TaskSettings {
            retries: Some(rng.random_range(0..3)),
            retry_delay: Some(Duration::from_secs(rng.random_range(0..3))),
            retry_backoff: Some(rng.random_range(1..3).into()),
            timeout: rng.random_bool(0.3).then_some(TIMEOUT),
            priority: [Priority::High, Priority::Medium].choose(rng).copied(),
            worker_group: GROUPS.choose(rng).map(|&group| group.into()),
            on_failure: [Block, Block, Block, Ignore, StopRun, Pause].choose(rng).copied(),
            on_lost: [OnLost::Retry, OnLost::Fail].choose(rng).copied(),
            fail_fast: None,
        },
        ..Task::default()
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
