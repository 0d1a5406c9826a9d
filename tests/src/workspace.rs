use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Api, Call, Run, eventually};

/// One workspace, as one credential sees it. Paths are below `/workspaces/NAME`.
#[derive(Clone)]
pub struct Workspace {
    pub api: Api,
    pub name: String,
}

impl Api {
    pub fn workspace(&self, name: &str) -> Workspace {
        Workspace { api: self.clone(), name: name.to_owned() }
    }

    /// Harmless if it exists.
    #[track_caller]
    pub fn add_workspace(&self, name: &str) -> Workspace {
        let workspace = self.workspace(name);
        workspace.call("PUT", "").succeeds();
        workspace
    }
}

impl Workspace {
    pub fn call(&self, method: &str, path: impl AsRef<str>) -> Call {
        self.api.call(method, self.path(path.as_ref()))
    }

    pub fn get(&self, path: impl AsRef<str>) -> Call {
        self.call("GET", path)
    }

    #[track_caller]
    pub fn put(&self, path: impl AsRef<str>, body: Value) {
        self.call("PUT", path).json(&body).succeeds();
    }

    #[track_caller]
    pub fn patch(&self, path: impl AsRef<str>, body: Value) {
        self.call("PATCH", path).json(&body).succeeds();
    }

    #[track_caller]
    pub fn list<T: DeserializeOwned>(&self, path: impl AsRef<str>) -> Vec<T> {
        self.api.list(&self.path(path.as_ref()))
    }

    fn path(&self, below: &str) -> String {
        format!("/workspaces/{}{below}", self.name)
    }

    #[track_caller]
    pub fn set_role(&self, user: &str, role: &str) {
        self.put(format!("/members/{user}"), json!({"role": role}));
    }

    pub fn applying(&self, definitions: impl Into<String>) -> Call {
        self.api.post("/apply").query("workspace", &self.name).body(definitions.into())
    }

    #[track_caller]
    pub fn apply(&self, definitions: impl Into<String>) {
        self.applying(definitions).succeeds();
    }

    #[track_caller]
    pub fn start(&self, workflow: &str, options: Value) -> i64 {
        self.call("POST", format!("/workflows/{workflow}/runs")).json(&options).ok::<Run>().id
    }

    /// Starts a run, and gives it once it has ended.
    #[track_caller]
    pub fn run(&self, workflow: &str, options: Value) -> Run {
        self.api.wait(self.start(workflow, options))
    }

    /// Oldest first, without their tasks.
    #[track_caller]
    pub fn runs(&self, workflow: &str) -> Vec<Run> {
        self.list(format!("/runs?workflow={workflow}")).into_iter().rev().collect()
    }

    /// Waits until the workflow has this many runs, and they have ended. Oldest first.
    #[track_caller]
    pub fn await_runs(&self, workflow: &str, count: usize) -> Vec<Run> {
        eventually(&format!("`{workflow}` has {count} runs"), || self.runs(workflow).len() >= count);
        let runs: Vec<_> = self.runs(workflow).iter().map(|run| self.api.wait(run.id)).collect();
        assert_eq!(runs.len(), count, "{runs:?}");
        runs
    }

    /// The call that publishes to a topic, to which the event is added as its body.
    pub fn publishing(&self, topic: &str) -> Call {
        self.call("POST", format!("/topics/{topic}/events"))
    }

    /// Gives the event's sequence number.
    #[track_caller]
    pub fn publish(&self, topic: &str, data: &str) -> i64 {
        self.publishing(topic).body(data.to_owned()).ok::<Value>()["sequence"].as_i64().expect("a number")
    }

    #[track_caller]
    pub fn trigger(&self, workflow: &str) -> Value {
        self.list(format!("/triggers?workflow={workflow}")).pop().expect("a trigger")
    }

    /// Waits until the workflow's trigger has these members, such as `{"state": "listening"}`.
    #[track_caller]
    pub fn await_trigger(&self, workflow: &str, wanted: Value) -> Value {
        let mut trigger = Value::Null;
        eventually(&format!("the trigger of `{workflow}` has {wanted}"), || {
            let now = self.trigger(workflow);
            if now != trigger {
                // Shown only if the test fails.
                eprintln!("{now}");
            }
            trigger = now;
            wanted.as_object().expect("an object").iter().all(|(member, value)| trigger[member] == *value)
        });
        trigger
    }

    #[track_caller]
    pub fn switch_trigger(&self, workflow: &str, enabled: bool) {
        self.patch("/triggers", json!({"workflow": workflow, "enabled": enabled}));
    }
}
