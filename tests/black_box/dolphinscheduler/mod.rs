//! DolphinScheduler's API, called as the scripts written for it do.

mod administration;
mod codes;
mod definitions;
mod dsctl;
mod forms;
mod lists;
mod rights;
mod runs;
mod starting;

use iruka_tests::{Api, Call, Server, Workspace};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::text;

const CODE: i64 = 1_234_567_890_123;
const START: &str = "/executors/start-process-instance";

type Pairs<'a> = &'a [(&'a str, &'a str)];

/// One project, as one token sees it.
struct Project {
    url: String,
    token: String,
}

impl Project {
    fn of(api: &Api, code: i64) -> Self {
        Self::under("/dolphinscheduler", api, code)
    }

    fn under(prefix: &str, api: &Api, code: i64) -> Self {
        Self { url: format!("{}{prefix}/projects/{code}", api.url), token: api.token.clone() }
    }

    fn call(&self, method: &str, path: &str) -> Call {
        Call::new(method, &format!("{}{path}", self.url)).header("token", &self.token)
    }

    /// The first page of 100, unless the query says otherwise.
    fn listing(&self, path: &str, query: Pairs) -> Call {
        let defaults = [("pageNo", "1"), ("pageSize", "100")];
        let defaults = defaults.iter().filter(|(name, _)| query.iter().all(|(given, _)| given != name));
        defaults.chain(query).fold(self.call("GET", path), |call, (name, value)| call.query(name, value))
    }

    fn definitions(&self, query: Pairs) -> Call {
        self.listing("/process-definition", query)
    }

    fn instances(&self, query: Pairs) -> Call {
        self.listing("/process-instances", query)
    }

    fn instance(&self, id: i64) -> Call {
        self.call("GET", &format!("/process-instances/{id}"))
    }

    fn posting(&self, form: impl Into<String>) -> Call {
        self.call("POST", START).header("content-type", "application/x-www-form-urlencoded").body(form.into())
    }

    fn starting(&self, code: &str, more: Pairs) -> Call {
        let encode = |(name, value): &(&str, &str)| {
            format!("&{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
        };
        self.posting(format!("processDefinitionCode={code}{}", more.iter().map(encode).collect::<String>()))
    }

    #[track_caller]
    fn start(&self, code: &str, more: Pairs) -> i64 {
        data(self.starting(code, more)).as_i64().expect("an id")
    }

    #[track_caller]
    fn code_of(&self, workflow: &str) -> String {
        let found = data(self.definitions(&[("searchVal", workflow)]));
        let found = found["totalList"].as_array().unwrap().iter().find(|found| found["name"] == workflow);
        found.expect(workflow)["code"].as_i64().expect("a number").to_string()
    }

    #[track_caller]
    fn ids(&self, query: Pairs) -> Vec<i64> {
        let page = data(self.instances(query));
        crate::column(&page["totalList"], "id").into_iter().map(|id| id.as_i64().unwrap()).collect()
    }

    #[track_caller]
    fn state(&self, id: i64) -> String {
        text(&data(self.instance(id))["state"]).to_owned()
    }
}

#[track_caller]
fn data(call: Call) -> Value {
    let mut answer: Value = call.ok();
    let data = answer["data"].take();
    assert_eq!(answer, json!({"code": 0, "msg": "success", "data": null, "success": true, "failed": false}));
    data
}

/// The message of a failure, which comes as HTTP 200.
#[track_caller]
fn failure(call: Call, code: u32) -> String {
    let mut answer: Value = call.ok();
    let message = answer["msg"].take();
    let expected = json!({"code": code, "msg": null, "data": null, "success": false, "failed": true});
    assert_eq!(answer, expected, "{message}");
    text(&message).to_owned()
}

/// The workspace `dw`, with these workflows and the code [`CODE`].
fn warehouse(api: &Api, workflows: &str) -> (Workspace, Project) {
    let workspace = api.workspace("dw");
    workspace.put("", json!({"code": CODE}));
    workspace.apply(workflows);
    (workspace, Project::of(api, CODE))
}

/// Starts each layer's workflows, takes the newest run of each for its own, and stops at a layer that fails.
fn rerun(api: &Api, project: &Project, layers: &[&[&str]], day: &str) -> Result<(), Vec<String>> {
    let params = json!({"biz_date": day}).to_string();
    let start = |workflow: &&str| {
        let code = project.code_of(workflow);
        let form = [
            ("commandType", "START_PROCESS"),
            ("failureStrategy", "CONTINUE"),
            ("warningType", "NONE"),
            ("warningGroupId", "0"),
            ("runMode", "RUN_MODE_SERIAL"),
            ("processInstancePriority", "MEDIUM"),
            ("startParams", &params),
            ("dryRun", "0"),
        ];
        let started = project.start(&code, &form);
        assert_eq!(project.ids(&[("pageSize", "1"), ("processDefineCode", &code)]), [started]);
        started
    };
    for layer in layers {
        let runs: Vec<_> = layer.iter().map(start).collect();
        let states: Vec<_> = runs.into_iter().map(|id| project.state(api.wait(id).id)).collect();
        if states.iter().any(|state| state != "SUCCESS") {
            return Err(states);
        }
    }
    Ok(())
}

#[test]
fn a_layered_rerun_goes_through_under_both_prefixes_and_stops_at_a_failure() {
    let Server { api, sandbox, .. } = &Server::start();
    let noting = |name: &str, params: &str, then: &str| {
        format!(
            "name: {name}\n{params}\ntasks:\n  t:\n    shell: echo {name} ${{biz_date}} >> ~/ledger; {then}\n"
        )
    };
    let workflows = [
        noting("ods", "params: {biz_date: '$[yyyy-MM-dd-1]'}", "true"),
        noting("ods_more", "params: {biz_date: never}", "test ${biz_date} != bad"),
        noting("ads", "", "true"),
    ];
    warehouse(api, &workflows.join("---\n"));
    let layers: &[&[&str]] = &[&["ods", "ods_more"], &["ads"]];
    for (prefix, day) in [("/dolphinscheduler", "2026-01-15"), ("/dolphinscheduler/api/v1", "20260116")] {
        assert_eq!(rerun(api, &Project::under(prefix, api, CODE), layers, day), Ok(()));
        let mut ledger = sandbox.ledger();
        assert_eq!(ledger.pop(), Some(format!("ads {day}")));
        assert!(
            ["ods", "ods_more"].iter().all(|name| ledger.contains(&format!("{name} {day}"))),
            "{ledger:?}"
        );
    }
    assert_eq!(rerun(api, &Project::of(api, CODE), layers, "bad").unwrap_err(), ["SUCCESS", "FAILURE"]);
    assert_eq!(sandbox.ledger().len(), 8);
    assert_eq!(Project::of(api, CODE).call("GET", "/nothing").send().status, 404);
}
