use std::io::{BufRead, BufReader};
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Call, DEADLINE, Run};

/// A server's REST API, with one credential: at first the administrator's. Paths are below `/api/v1`, and the shorthands keep to
/// the workspace `default`.
#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
}

impl Api {
    pub fn call(&self, method: &str, path: impl AsRef<str>) -> Call {
        let call = Call::new(method, &format!("{}/api/v1{}", self.url, path.as_ref()));
        call.header("authorization", &format!("Bearer {}", self.token))
    }

    pub fn get(&self, path: impl AsRef<str>) -> Call {
        self.call("GET", path)
    }

    pub fn post(&self, path: impl AsRef<str>) -> Call {
        self.call("POST", path)
    }

    pub fn put(&self, path: impl AsRef<str>) -> Call {
        self.call("PUT", path)
    }

    pub fn patch(&self, path: impl AsRef<str>) -> Call {
        self.call("PATCH", path)
    }

    pub fn delete(&self, path: impl AsRef<str>) -> Call {
        self.call("DELETE", path)
    }

    /// Every page of a list. `limit` is the size of each.
    #[track_caller]
    pub fn pages<T: DeserializeOwned>(&self, path: &str, limit: u32) -> Vec<Vec<T>> {
        let first = || self.get(path).query("limit", &limit.to_string());
        let (mut call, mut pages) = (first(), Vec::new());
        loop {
            let mut page: Value = call.ok();
            pages.push(serde_json::from_value(page["items"].take()).expect("items"));
            let Some(next) = page["next"].as_str() else { return pages };
            call = first().query("cursor", next);
        }
    }

    #[track_caller]
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Vec<T> {
        self.pages(path, 1000).into_iter().flatten().collect()
    }

    /// Newest first.
    #[track_caller]
    pub fn runs(&self) -> Vec<Run> {
        self.list("/workspaces/default/runs")
    }

    /// Saves workflows, and gives the name of the first.
    #[track_caller]
    pub fn apply(&self, definition: impl Into<String>) -> String {
        let saved: Value = self.post("/apply").body(definition.into()).ok();
        saved["items"][0]["name"].as_str().expect("a name").to_owned()
    }

    /// The call that starts a run, to which a body or a header can be added.
    pub fn starting(&self, workflow: &str) -> Call {
        self.post(format!("/workspaces/default/workflows/{workflow}/runs"))
    }

    #[track_caller]
    pub fn start(&self, workflow: &str) -> i64 {
        self.starting(workflow).ok::<Run>().id
    }

    /// Saves a workflow and starts a run of it.
    #[track_caller]
    pub fn launch(&self, definition: impl Into<String>) -> i64 {
        self.start(&self.apply(definition))
    }

    /// `action` is `pause`, `resume`, `stop` or `retry`.
    #[track_caller]
    pub fn control(&self, run: i64, action: &str) -> Run {
        self.post(format!("/runs/{run}/{action}")).ok()
    }

    #[track_caller]
    pub fn run(&self, run: i64) -> Run {
        self.get(format!("/runs/{run}")).ok()
    }

    /// The run, once it has ended.
    #[track_caller]
    pub fn wait(&self, run: i64) -> Run {
        // Short of the deadline, so that a stuck run can still be shown.
        let run: Run = self.get(format!("/runs/{run}?wait={}s", DEADLINE.as_secs() - 10)).ok();
        assert!(matches!(&*run.state, "succeeded" | "failed" | "stopped"), "it has not ended: {run:?}");
        run
    }

    /// Follows the run until it is as wanted.
    #[track_caller]
    pub fn watch_until(&self, run: i64, is_wanted: impl Fn(&Run) -> bool) -> Run {
        let began = Instant::now();
        let lines = BufReader::new(self.get(format!("/runs/{run}/watch")).stream()).lines();
        let mut known: Option<Run> = None;
        for line in lines.map_while(Result::ok).take_while(|_| began.elapsed() < DEADLINE) {
            let Some(data) = line.strip_prefix("data:") else { continue };
            let update: Run = serde_json::from_str(data).expect("a run");
            let run = known.get_or_insert_with(|| update.clone());
            run.update(update);
            if is_wanted(run) {
                return run.clone();
            }
        }
        panic!("the run never came to be as wanted: {known:?}");
    }

    /// What the task's latest attempt has logged so far.
    #[track_caller]
    pub fn log(&self, run: i64, task: &str) -> String {
        self.get(format!("/runs/{run}/log")).query("task", task).send().text()
    }

    #[track_caller]
    pub fn workers(&self) -> Vec<Value> {
        serde_json::from_value(self.get("/cluster").ok::<Value>()["workers"].take())
            .expect("a list of workers")
    }
}
