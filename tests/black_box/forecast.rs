//! Forecasts. No schedule here ticks while its test runs.

use iruka_model::Time;
use iruka_model::forecast::{Forecast, ForecastRun};
use iruka_model::run::RunState;
use iruka_proto::v1::GetForecastRequest;
use iruka_proto::v1::iruka_client::IrukaClient;
use iruka_tests::{Api, Server, assert_contains, eventually};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::everything;
use crate::grpc::{connect_as_admin, drive};
use crate::scheduling::{await_reason, putting_pool};

/// `load` has two tasks side by side and a third after them. `report` waits for it, and then calls `mail`.
const WAREHOUSE: &str = "
name: load
schedule: DAILY
tasks:
  orders: {echo: x}
  users: {echo: x}
  merge: {after: [orders, users], echo: x}
---
name: report
schedule: DAILY
deadline: DEADLINE
tasks:
  wait: {depends: {workflow: load}}
  write: {after: [wait], echo: x}
  send: {after: [write], workflow: mail}
---
name: mail
tasks:
  post: {echo: x}
";

/// The first tick of every schedule, between one and two hours from now.
#[derive(Clone, Copy)]
struct Tick(Timestamp);

impl Tick {
    fn ahead() -> Self {
        Self(Timestamp::from_second((Timestamp::now().as_second() / 3600 + 2) * 3600).unwrap())
    }

    /// A deadline is 45 minutes after the tick.
    fn fill(self, definitions: &str) -> String {
        let deadline = (self.0 + SignedDuration::from_mins(45)).strftime("%H:%M").to_string();
        definitions
            .replace("DAILY", &format!("{{every: 24h, start: '{}'}}", self.0))
            .replace("DEADLINE", &deadline)
    }

    /// As minutes after the tick.
    fn span(self, start: Option<Time>, end: Option<Time>) -> String {
        let minutes = |time: Option<Time>| {
            time.map(|time| Timestamp::from(time).duration_since(self.0).as_mins().to_string())
                .unwrap_or_default()
        };
        format!("{}..{}", minutes(start), minutes(end))
    }

    fn runs(self, forecast: &Forecast) -> Vec<String> {
        let line = |run: &ForecastRun| {
            let mark = if run.misses_deadline { " late" } else { "" };
            format!("{} {}{mark}", run.workflow, self.span(run.starts_at, run.ends_at))
        };
        let mut lines: Vec<_> = forecast.runs.iter().map(line).collect();
        lines.sort();
        lines
    }

    fn path(self, forecast: &Forecast) -> Vec<String> {
        let steps = forecast.critical_path.iter();
        steps.map(|step| format!("{} {}", step.task, self.span(step.starts_at, step.ends_at))).collect()
    }
}

fn serving(definitions: &str) -> (Server, Tick) {
    let (server, tick) = (Server::start_with("--slots 4"), Tick::ahead());
    server.api.post("/apply").body(tick.fill(definitions)).ok::<Value>();
    (server, tick)
}

/// A task with no history takes ten minutes.
#[track_caller]
fn forecast(api: &Api, what_if: &str) -> Forecast {
    api.get(format!("/forecast?assume=10m{what_if}")).ok()
}

#[track_caller]
fn run_of<'a>(forecast: &'a Forecast, workflow: &str) -> &'a ForecastRun {
    forecast.runs.iter().find(|run| *run.workflow == *workflow).unwrap_or_else(|| panic!("{forecast:?}"))
}

#[test]
fn a_forecast_takes_an_until_to_hold_at_the_first_try() {
    let (Server { api, .. }, tick) =
        &serving("{name: w, schedule: DAILY, tasks: {a: {echo: x, until: '#{rows > 0}'}}}");
    assert_eq!(tick.runs(&forecast(api, "")), ["w 0..10"]);
}

#[test]
fn a_forecast_follows_dependencies_slots_and_delays_and_changes_nothing() {
    let (Server { api, .. }, tick) = &serving(WAREHOUSE);
    let before = everything(api);

    let usual = forecast(api, "");
    assert_eq!(tick.runs(&usual), ["load 0..20", "mail 30..40", "report 0..40"]);
    assert_eq!(tick.path(&usual)[1..], ["merge 10..20", "wait 0..20", "write 20..30", "post 30..40"]);
    assert_eq!(run_of(&usual, "load").without_history.join(" "), "orders users merge");
    assert_eq!(tick.span(None, run_of(&usual, "report").deadline), "..45");

    let cramped = forecast(api, "&slots=1");
    assert_eq!(tick.runs(&cramped), ["load 0..30", "mail 40..50", "report 0..50 late"]);
    let second = &cramped.critical_path[0];
    assert_eq!(tick.span(Some(second.ready_at), second.starts_at), "0..10");

    let delayed = forecast(api, "&delay=load=2h&delay=default/mail=5m");
    assert_eq!(tick.runs(&delayed), ["load 0..140", "mail 150..165", "report 0..165 late"]);

    let idle = forecast(api, "&slots=default=0");
    assert_eq!(tick.runs(&idle), ["load 0..", "report 0.. late"]);
    assert_eq!(run_of(&idle, "report").problem.as_deref(), Some("task `wait` waits in vain for `load`"));
    assert_contains!(run_of(&idle, "load").problem.clone().unwrap(), "no slot of worker group `default`");

    assert_eq!(forecast(api, "&span=3d").runs.len(), 9);
    assert_eq!(forecast(api, "&span=30m").runs, []);
    assert_eq!(everything(api), before);
    assert_eq!(api.workers()[0]["slots"], 4);
}

#[test]
fn durations_and_outputs_come_from_history() {
    let (Server { api, .. }, tick) = &serving(
        r##"
name: daily
schedule: DAILY
tasks:
  count: {shell: 'echo rows=42 >> "$IRUKA_OUTPUT"'}
  choose: {after: [count], switch: {cases: [{if: "#{rows > 0}", then: [insert]}], default: [idle]}}
  insert: {echo: x}
  idle: {echo: x}
"##,
    );
    let past = api.wait(api.start("daily"));
    assert_eq!(past.state, "succeeded");
    let past: Value = api.get(format!("/runs/{}", past.id)).ok();
    let attempt = &past["tasks"][0]["attempts"][0];
    let [start, end] =
        ["started_at", "ended_at"].map(|key| serde_json::from_value::<Time>(attempt[key].clone()).unwrap());

    let forecast = forecast(api, "");
    assert_eq!(tick.path(&forecast), ["count 0..0", "choose 0..0", "insert 0..0"]);
    let count = &forecast.critical_path[0];
    assert_eq!(count.ends_at.unwrap().since(count.starts_at.unwrap()), end.since(start));
    assert!(forecast.runs[0].without_history.is_empty());
}

#[test]
fn a_dependency_is_judged_by_the_runs_in_the_store() {
    let (Server { api, .. }, tick) = &serving(
        "
name: source
tasks: {make: {echo: x}}
---
name: whole
schedule: DAILY
tasks: {wait: {depends: {workflow: source, period: yesterday}}}
---
name: part
schedule: DAILY
tasks: {wait: {depends: {workflow: source, task: make, period: yesterday}}}
---
name: chain
schedule: DAILY
tasks: {wait: {depends: {workflow: chain}}, work: {after: [wait], sleep: 25h}}
",
    );
    assert_eq!(tick.runs(&forecast(api, "")), ["chain 0..1500", "part 0..", "whole 0.."]);
    let at = (tick.0 - SignedDuration::from_hours(24)).to_string();
    assert_eq!(api.workspace("default").run("source", json!({"at": at})).state, "succeeded");
    assert_eq!(
        tick.runs(&forecast(api, "&span=2d")),
        ["chain 0..1500", "chain 1440..3000", "part 0..0", "part 1440..", "whole 0..0", "whole 1440.."]
    );
}

#[test]
fn pools_events_queues_and_timeouts_act_as_they_really_would() {
    let (server, tick) = (Server::start_with("--slots 4"), Tick::ahead());
    let api = &server.api;
    putting_pool(api, "db", 1).ok::<Value>();
    api.workspace("default").put("/topics/jobs", json!({}));
    let definitions = "
name: sender
schedule: DAILY
tasks:
  one: {pool: db, echo: x}
  two: {pool: db, echo: x}
  tell: {after: [one, two], publish: {topic: jobs, data: done}}
  tell_again: {after: [tell], publish: {topic: jobs, data: done}}
---
name: listener
on_event: {topic: jobs, concurrency: 2}
overlap: wait
tasks: {react: {echo: x}}
---
name: hasty
schedule: DAILY
tasks: {work: {timeout: 3m, retries: 1, retry_delay: 1m, echo: x}}
";
    api.post("/apply").body(tick.fill(definitions)).ok::<Value>();
    let usual = forecast(api, "");
    assert_eq!(tick.runs(&usual), ["hasty 0..7", "listener 20..30", "listener 30..40", "sender 0..20"]);
    assert_eq!(tick.path(&usual)[1..], ["tell 20..20", "tell_again 20..20", "react 20..30", "react 30..40"]);
    let hasty = run_of(&usual, "hasty");
    assert_eq!((hasty.state, hasty.problem.as_deref()), (RunState::Failed, Some("task `work` times out")));
    assert_eq!(tick.runs(&forecast(api, "&pool=db=2"))[3], "sender 0..10");
}

#[test]
fn active_runs_go_on_from_where_they_are() {
    let server = Server::start_with("--slots 1");
    let api = &server.api;
    let _latch = server.sandbox.latch("latch");
    let busy = api.launch(
        "{name: busy, tasks: {hold: {shell: flock --shared ~/latch true}, next: {after: [hold], echo: x}}}",
    );
    api.watch_until(busy, |run| run.task("hold").state == "running");
    let asking = api.launch("{name: asking, tasks: {ask: {approval: Go on}}}");
    await_reason(api, asking, "ask", "approval");

    for (what_if, minutes) in [("", 20), ("&slots=1", 20), ("&delay=busy=1h", 80)] {
        let forecast = forecast(api, what_if);
        let (run, waiting) = (run_of(&forecast, "busy"), run_of(&forecast, "asking"));
        assert_eq!(run.id.map(|id| id.0), Some(busy));
        assert_eq!(run.ends_at.unwrap().since(run.starts_at.unwrap()).as_secs() / 60, minutes, "{what_if}");
        assert_eq!(
            (waiting.ends_at, waiting.problem.as_deref()),
            (None, Some("task `ask` waits for approval"))
        );
    }
    assert_eq!(api.run(busy).task("hold").state, "running");
}

#[test]
fn other_workspaces_take_their_slots_but_are_not_shown() {
    let (server, tick) = (Server::start_with("--slots 1"), Tick::ahead());
    let user = server.api.add_user("user", &[("own", "viewer")]);
    let upstream = "{name: up, share: [own], schedule: DAILY, tasks: {classified: {echo: x}}}";
    server.api.add_workspace("other").apply(tick.fill(upstream));
    let downstream = "{name: down, schedule: DAILY, tasks: {wait: {depends: {workflow: other/up}}}}";
    server.api.workspace("own").apply(tick.fill(downstream));

    let all = forecast(&server.api, "");
    assert_eq!(tick.runs(&all), ["down 0..10", "up 0..10"]);
    let narrowed = forecast(&server.api, "&workspace=own");
    assert_eq!(tick.runs(&narrowed), ["down 0..10"]);
    assert_eq!(tick.path(&narrowed), ["classified 0..10", "wait 0..10"]);
    let own = forecast(&user, "");
    assert_eq!((tick.runs(&own), tick.path(&own)), (vec!["down 0..10".into()], vec!["wait 0..10".into()]));
    for query in ["workspace=other", "delay=other/up=1h", "pool=other/db=1"] {
        assert_contains!(user.get(format!("/forecast?{query}")).refused(404), "no workspace `other`");
    }
}

#[test]
fn a_wrong_question_or_deadline_is_refused() {
    let (Server { api, .. }, _) = &serving(WAREHOUSE);
    for (query, status, part) in [
        ("span=32d", 400, "at most 31d"),
        ("span=0s", 400, "more than 0s"),
        ("span=5", 400, "needs a unit"),
        ("slots=many", 400, "`GROUP=N`"),
        ("slots=gpu=1", 404, "worker group `gpu`"),
        ("pool=db=1", 404, "no pool `db`"),
        ("delay=load", 400, "WORKFLOW=DURATION"),
        ("delay=lod=1h", 404, "did you mean `load`?"),
        ("workspace=absent", 404, "no workspace `absent`"),
        ("slot=1", 400, "no `slot`"),
    ] {
        assert_contains!(api.get(format!("/forecast?{query}")).refused(status), part);
    }
    let definition = "{name: w, deadline: 2h, tasks: {t: {echo: x}}}";
    assert_contains!(api.post("/apply").body(definition).refused(422), "not a time of day");
}

#[test]
fn the_command_and_grpc_give_the_same_forecast() {
    let (server, tick) = &serving(WAREHOUSE);
    let command = "forecast --for 12h --assume 10m --delay load=2h";
    let printed = server.iruka(command).succeeds().rows().join("\n");
    for part in ["Critical path:", "No history for 5 tasks", "Missed deadlines, 1 of 1:", "by 1h"] {
        assert_contains!(printed, part);
    }
    let json: Forecast = server.iruka(format!("{command} --json")).succeeds().json();
    assert_eq!(tick.runs(&json), ["load 0..140", "mail 150..160", "report 0..160 late"]);
    assert_contains!(server.iruka("forecast").succeeds().stdout, "No deadline is missed.");
    assert_contains!(server.iruka("export report").succeeds().stdout, "deadline: ");

    drive(async {
        let (assume, delay) = (Some("10m".into()), vec!["load=2h".into()]);
        let request = GetForecastRequest { assume, delay, ..Default::default() };
        let answer =
            IrukaClient::new(connect_as_admin(&server.api).await).get_forecast(request).await?.into_inner();
        let expected = iruka_proto::v1::Forecast::from(json);
        assert_eq!((answer.runs, answer.critical_path), (expected.runs, expected.critical_path));
        Ok(())
    });
}

#[test]
fn a_rerun_is_played_on_and_shown_only_to_those_who_see_all_of_it() {
    let server = Server::start_with("--slots 1");
    let (api, _latch) = (&server.api, server.sandbox.latch("latch"));
    let user = api.add_user("user", &[("own", "viewer")]);
    api.add_workspace("other");
    api.workspace("own")
        .apply("{name: up, share: [other], tasks: {hold: {shell: flock --shared ~/latch true}}}");
    api.workspace("other").apply(
        "{name: down, tasks: {wait: {depends: {workflow: own/up}}, classified: {after: [wait], echo: x}}}",
    );
    server.iruka("rerun up --workspace own --downstream --date 2024-01-15").succeeds();
    eventually("the rerun has started its first run", || !api.workspace("own").runs("up").is_empty());

    let all = forecast(api, "");
    assert_eq!(all.runs.len(), 3, "{all:?}");
    assert!(all.runs.iter().all(|run| run.state == RunState::Succeeded), "{all:?}");
    assert_eq!(
        all.critical_path.iter().map(|step| &*step.task).collect::<Vec<_>>(),
        ["hold", "wait", "classified"]
    );
    let own = forecast(&user, "");
    assert_eq!(own.runs.iter().map(|run| &*run.workflow).collect::<Vec<_>>(), ["up"]);
}

#[test]
fn a_forecast_of_too_many_tasks_is_refused() {
    let tasks: String = (0..5000).map(|number| format!(", t{number}: {{after: [ask]}}")).collect();
    let schedule = format!("{{every: 1s, start: '{}'}}", Tick::ahead().0);
    let (Server { api, .. }, _) = &serving(&format!(
        "{{name: crowd, schedule: {schedule}, overlap: wait, tasks: {{ask: {{approval: Go on}}{tasks}}}}}"
    ));
    assert_contains!(api.get("/forecast").refused(400), "limit of 1000000 tasks");
}
