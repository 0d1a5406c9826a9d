//! Reruns, backfills and lineage. Dates are in 2024, and the ledger has them as `MMdd`.

mod backfills;
mod downstream;
mod plans;
mod steering;

use iruka_tests::{Api, Run, Server};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

/// With `JOB` as the workflow's name and business date, such as `load-0115`: stands at the gate `JOB` if there is one,
/// fails if there is a file `break-JOB`, and else adds `JOB` to the ledger.
const WORK: &str = r#"
job="${system.workflow.definition.name}-$[MMdd-1]"
if [ -p ~/"$job" ]; then cat ~/"$job"; fi
test ! -e ~/"break-$job"
echo "$job" >> ~/ledger
"#;

#[derive(Debug, Deserialize)]
struct Plan {
    run: Option<i64>,
    layers: Vec<String>,
    runs: Vec<PlannedRun>,
    left_out: Vec<Value>,
    estimate_ms: Option<u64>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct PlannedRun {
    task: String,
    workflow: String,
    planned_at: Timestamp,
    value: Option<String>,
}

impl Plan {
    #[track_caller]
    fn id(&self) -> i64 {
        self.run.expect("it was started")
    }

    fn workflows(&self) -> Vec<&str> {
        self.runs.iter().map(|run| &*run.workflow).collect()
    }

    /// Each run as `workflow 01-16T02`.
    fn ticks(&self) -> Vec<String> {
        let tick = |run: &PlannedRun| format!("{} {}", run.workflow, run.planned_at.strftime("%m-%dT%H"));
        self.runs.iter().map(tick).collect()
    }

    /// The run that the plan's entry at `index` has made, once it has.
    #[track_caller]
    fn child(&self, api: &Api, index: usize) -> i64 {
        crate::scheduling::child(api, self.id(), &self.runs[index].task)
    }
}

/// Runs `rerun` or `backfill`, without waiting.
#[track_caller]
fn plan(server: &Server, arguments: &str) -> Plan {
    server.iruka(arguments).json()
}

/// It has ended, so that no tick fires during a test.
fn schedule(cron: &str) -> Value {
    json!({"cron": cron, "end": "2024-12-31"})
}

/// A workflow that is due at 02:00 each day and does [`WORK`], unless `keys` say otherwise.
fn job(name: &str, keys: Value) -> Value {
    let mut workflow =
        json!({"name": name, "schedule": schedule("0 2 * * *"), "tasks": {"work": {"shell": WORK}}});
    workflow.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    workflow
}

/// A [`job`] that first waits for this.
fn dependent(name: &str, depends: Value, keys: Value) -> Value {
    let mut workflow = job(name, keys);
    workflow["tasks"] = json!({"wait": {"depends": depends}, "work": {"after": "wait", "shell": WORK}});
    workflow
}

fn plain(name: &str) -> Value {
    job(name, json!({}))
}

#[track_caller]
fn apply(api: &Api, workflows: impl IntoIterator<Item = Value>) {
    api.apply(Value::from_iter(workflows).to_string());
}

#[track_caller]
fn assert_succeeds(api: &Api, plan: &Plan) {
    let run: Run = api.wait(plan.id());
    assert_eq!(run.state, "succeeded", "{run:?}");
}

fn sorted<T: Ord + Clone>(items: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    items.sort();
    items
}
