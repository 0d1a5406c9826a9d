//! Calls with forms, and the definitions that go in them.

use iruka_tests::{Api, Call};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Pairs, Project, data};

pub const OLDER: &str = "/process-definition";
pub const NEWER: &str = "/workflow-definition";

impl Project {
    /// For the calls outside any project.
    pub fn root(api: &Api) -> Self {
        Self { url: format!("{}/dolphinscheduler", api.url), token: api.token.clone() }
    }

    pub fn sending(&self, method: &str, path: &str, form: Pairs) -> Call {
        let pair =
            |(name, value): &(&str, &str)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        let body = form.iter().map(pair).collect::<Vec<_>>().join("&");
        self.call(method, path).header("content-type", "application/x-www-form-urlencoded").body(body)
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> Value {
        data(self.call("GET", path))
    }

    /// Each task follows the one before it.
    pub fn saving(&self, method: &str, path: &str, name: &str, tasks: &Value, more: Pairs) -> Call {
        let codes = crate::column(tasks, "code");
        let before = [&json!(0)].into_iter().chain(codes.clone()).cloned().collect::<Vec<_>>();
        let relations: Value = before
            .iter()
            .zip(codes)
            .map(|(pre, post)| json!({"preTaskCode": pre, "postTaskCode": post}))
            .collect();
        let (tasks, relations) = (tasks.to_string(), relations.to_string());
        let form = [("name", name), ("taskDefinitionJson", &tasks), ("taskRelationJson", &relations)];
        self.sending(method, path, &[&form, more].concat())
    }

    #[track_caller]
    pub fn create(&self, name: &str, tasks: &Value) -> String {
        made(self.saving("POST", OLDER, name, tasks, &[]))["code"].to_string()
    }

    #[track_caller]
    pub fn release(&self, code: &str, state: &str) {
        assert_eq!(
            data(self.sending("POST", &format!("{OLDER}/{code}/release"), &[("releaseState", state)])),
            true
        );
    }
}

/// The `data` of a 201.
#[track_caller]
pub fn made(call: Call) -> Value {
    call.created::<Value>()["data"].take()
}

pub fn task(code: i64, name: &str, kind: &str, params: Value) -> Value {
    json!({
        "code": code, "name": name, "taskType": kind, "taskParams": params, "flag": "YES", "taskPriority": "MEDIUM",
        "workerGroup": "default", "environmentCode": -1, "failRetryTimes": 0, "failRetryInterval": 1,
        "timeoutFlag": "CLOSE", "timeout": 0, "delayTime": 0,
    })
}

pub fn shell(code: i64, name: &str, script: &str) -> Value {
    task(code, name, "SHELL", json!({"rawScript": script, "localParams": [], "resourceList": []}))
}

/// Checks that `whole` has each field of `part`.
#[track_caller]
pub fn assert_has(whole: &Value, part: &Value) {
    for (key, value) in part.as_object().expect("an object") {
        assert_eq!(&whole[key], value, "`{key}` of {whole}");
    }
}
