//! Events that start runs, from built-in topics, Kafka and DIS.

mod cross_workspace;
mod dis;
mod failover;
mod kafka;
mod shares;
mod topics;
mod triggers;

use iruka_tests::{Run, Workspace};
use serde_json::Value;

use crate::text;

/// A workflow with these keys in its `on_event`, whose one task, `say`, logs the event.
fn listening(name: &str, on_event: &str) -> String {
    format!("name: {name}\non_event: {{{on_event}}}\ntasks:\n  say: {{echo: '#{{Job.eventData}}'}}\n")
}

#[track_caller]
fn data_of(runs: &[Run]) -> Vec<&str> {
    runs.iter().map(|run| run.event().data.as_str()).collect()
}

/// What a built-in topic holds, oldest first.
#[track_caller]
fn events_in(workspace: &Workspace, topic: &str) -> Vec<String> {
    let events: Vec<Value> = workspace.list(format!("/topics/{topic}/events"));
    events.iter().rev().map(|event| text(&event["data"]).to_owned()).collect()
}
