//! What runs when: within a run, among the runs of a workflow, and across workflows.

mod branches;
mod dependencies;
mod grpc;
mod operating;
mod order;
mod overlap;
mod pools;
pub mod schedules;
mod sub_workflows;
mod templates;
mod versions;

use iruka_tests::{Api, Call, Run};
use serde_json::{Value, json};

/// Starts a run with a body.
#[track_caller]
pub fn start(api: &Api, workflow: &str, options: Value) -> i64 {
    api.starting(workflow).json(&options).ok::<Run>().id
}

fn retrying(api: &Api, run: i64, options: Value) -> Call {
    api.post(format!("/runs/{run}/retry")).json(&options)
}

/// Gives the run once it has ended again.
#[track_caller]
fn retry(api: &Api, run: i64, options: Value) -> Run {
    api.wait(retrying(api, run, options).ok::<Run>().id)
}

pub fn deciding(api: &Api, run: i64, task: &str, decision: &str) -> Call {
    let body = json!({"task": task, "decision": decision, "comment": "as agreed"});
    api.post(format!("/runs/{run}/decisions")).json(&body)
}

fn updating_workspace(api: &Api, update: Value) -> Call {
    api.patch("/workspaces/default").json(&update)
}

pub fn putting_pool(api: &Api, name: &str, slots: i64) -> Call {
    api.put(format!("/workspaces/default/pools/{name}")).json(&json!({"slots": slots}))
}

/// How many tasks are in the only pool, and how many wait for it.
#[track_caller]
pub fn pool_use(api: &Api) -> (u64, u64) {
    let pool = &api.list::<Value>("/workspaces/default/pools")[0];
    (pool["running"].as_u64().unwrap(), pool["waiting"].as_u64().unwrap())
}

#[track_caller]
pub fn await_reason(api: &Api, run: i64, task: &str, part: &str) -> Run {
    api.watch_until(run, |run| run.task(task).reason().contains(part))
}

#[track_caller]
fn await_state(api: &Api, run: i64, state: &str) -> Run {
    api.watch_until(run, |run| run.state == state)
}

/// The first run that the task starts, once it has.
#[track_caller]
pub fn child(api: &Api, run: i64, task: &str) -> i64 {
    api.watch_until(run, |run| !run.task(task).runs.is_empty()).task(task).runs[0]
}

/// Oldest first.
#[track_caller]
fn runs_of(api: &Api, workflow: &str) -> Vec<Run> {
    api.list(&format!("/workspaces/default/runs?workflow={workflow}")).into_iter().rev().collect()
}
