//! Runs that start by themselves.

use std::collections::BTreeSet;

use iruka_tests::{Api, Call, Run, Sandbox, Server, assert_contains, eventually};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{await_reason, runs_of, updating_workspace};
use crate::{column, saying, text};

pub const SECOND: SignedDuration = SignedDuration::from_secs(1);

/// A workflow that is due every second. `more` is further keys of its schedule.
pub fn ticker(name: &str, more: &str) -> String {
    format!("---\n{{name: {name}, schedule: {{cron: '* * * * * ?', {more}}}, tasks: {{tick: {{}}}}}}\n")
}

/// The next time that is this many milliseconds past a whole second.
pub fn next_at_millisecond(millisecond: i64, after: Timestamp) -> Timestamp {
    let time = Timestamp::from_millisecond(after.as_second() * 1000 + millisecond).unwrap();
    if time > after { time } else { time + SECOND }
}

/// For ticks that are to pass while nothing can announce them.
pub fn await_clock(time: Timestamp) {
    eventually(&format!("it is {time}"), || Timestamp::now() >= time);
}

/// The first run that is planned after this time, once there is one.
#[track_caller]
pub fn await_tick(api: &Api, workflow: &str, after: Timestamp) -> Run {
    let mut found = None;
    eventually(&format!("`{workflow}` has a run after {after}"), || {
        found = runs_of(api, workflow).into_iter().find(|run| run.planned_at > after);
        found.is_some()
    });
    found.unwrap()
}

#[track_caller]
pub fn assert_each_second_has_one_run(api: &Api, workflow: &str) {
    let ticks: Vec<_> = runs_of(api, workflow).iter().map(|run| run.planned_at).collect();
    assert!(
        ticks.len() > 1 && ticks.windows(2).all(|pair| pair[1] == pair[0] + SECOND),
        "{workflow}: {ticks:?}"
    );
}

fn switching(api: &Api, body: Value) -> Call {
    api.patch("/workspaces/default/schedules").json(&body)
}

/// A schedule for each way of dealing with missed ticks.
pub struct MissedTicks {
    down: Timestamp,
    coming_back: Timestamp,
}

impl MissedTicks {
    const POLICIES: [(&str, &str); 4] = [
        ("all", ""),
        ("latest", "missed: latest"),
        ("skip", "missed: skip"),
        ("recent", "missed_window: 2s"),
    ];

    pub fn set_up(api: &Api) {
        api.apply(Self::POLICIES.map(|(name, keys)| ticker(name, keys)).concat());
        Self::POLICIES.iter().for_each(|(name, _)| drop(await_tick(api, name, Timestamp::MIN)));
    }

    /// Returns when the newest tick is too old to count as merely late.
    pub fn let_pass() -> Self {
        let down = Timestamp::now();
        let coming_back = next_at_millisecond(550, down + SECOND * 3);
        await_clock(coming_back);
        Self { down, coming_back }
    }

    #[track_caller]
    pub fn assert_policies_held(self, api: &Api) {
        let back = Timestamp::now();
        await_tick(api, "all", back);
        assert_each_second_has_one_run(api, "all");
        let [latest, skip, recent] =
            ["latest", "skip", "recent"].map(|name| await_tick(api, name, self.down));
        assert!((self.coming_back - SECOND..back).contains(&latest.planned_at), "{latest:?}");
        assert!(skip.planned_at > self.coming_back, "{skip:?}");
        let window = self.coming_back - SECOND * 2..=recent.started_at - SECOND;
        assert!(window.contains(&recent.planned_at), "{recent:?}");
    }
}

#[test]
fn ticks_that_pass_while_the_server_is_down_follow_their_policy() {
    let mut server = Server::start();
    MissedTicks::set_up(&server.api);
    server.process.kill();
    let missed = MissedTicks::let_pass();
    server.restart();
    missed.assert_policies_held(&server.api);
}

#[test]
fn editing_or_switching_a_schedule_makes_up_no_tick_and_saving_leaves_the_switch_alone() {
    let leap_day = |hour| {
        format!(
            "{{name: rare, schedule: {{cron: '0 {hour} 29 2 *', start: 2000-01-01}}, tasks: {{a: {{}}}}}}"
        )
    };
    let mut server = Server::start();
    let (api, saved) = (&server.api, Timestamp::now());
    api.apply(ticker("often", "start: 2000-01-01"));
    [leap_day(1), leap_day(2), saying("manual", "hello")].into_iter().for_each(|text| drop(api.apply(text)));
    let first = await_tick(api, "often", Timestamp::MIN);
    assert!(first.planned_at > saved && first.trigger == "schedule", "{first:?}");

    let off: Value = switching(api, json!({"enabled": false})).ok();
    let switched_off = Timestamp::now();
    let view =
        |workflow, when| json!({"workflow": workflow, "when": when, "enabled": false, "next_at": null});
    assert_eq!(off["items"], json!([view("often", "* * * * * ?"), view("rare", "0 2 29 2 *")]));
    api.apply(ticker("often", "start: 2001-01-01"));
    server.restart();
    let api = &server.api;
    await_clock(switched_off + SECOND * 2);
    let listed: Value = api.get("/workspaces/default/workflows").ok();
    assert_eq!(column(&listed["items"], "schedule"), [&Value::Null, &off["items"][0], &off["items"][1]]);

    let switched_on = Timestamp::now();
    let on: Value = switching(api, json!({"enabled": true, "workflow": "rare"})).ok();
    assert_contains!(text(&on["items"][0]["next_at"]), "-02-29T02:00:00");
    switching(api, json!({"enabled": true})).ok::<Value>();
    assert!(await_tick(api, "often", switched_off).planned_at > switched_on);
    assert_eq!(runs_of(api, "rare"), []);

    assert_contains!(
        switching(api, json!({"enabled": true, "workflow": "manual"})).refused(409),
        "no schedule"
    );
    assert_contains!(switching(api, json!({"enabled": true, "workflow": "rar"})).refused(404), "`rare`");
    assert_contains!(switching(api, json!({})).refused(400), "enabled");
}

#[test]
fn hundreds_of_schedules_that_are_due_together_all_get_their_run() {
    const SCHEDULES: usize = 300;
    let Server { api, .. } = &Server::start();
    let schedule = |number| ticker(&format!("w{number}"), "missed: skip").replace("'* ", "'*/3 ");
    api.apply((0..SCHEDULES).map(schedule).collect::<String>());
    let tick = await_tick(api, "w0", Timestamp::MIN).planned_at;
    assert_eq!((tick.as_second() % 3, tick.subsec_nanosecond()), (0, 0));
    let mut runs = Vec::new();
    eventually("each has run", || {
        runs = api.runs().into_iter().filter(|run| run.planned_at == tick).collect();
        runs.iter().filter(|run| run.state == "succeeded").count() >= SCHEDULES
    });
    assert_eq!(
        (runs.len(), runs.iter().map(|run| &run.workflow).collect::<BTreeSet<_>>().len()),
        (SCHEDULES, SCHEDULES)
    );
}

/// Whatever the zones of the servers, dates follow the schedule's and delays are exact.
#[track_caller]
pub fn assert_only_the_schedules_zone_counts(api: &Api) {
    updating_workspace(api, json!({"timezone": "Europe/Lisbon"})).ok::<Value>();
    api.apply(
        "
        name: zoned
        timezone: Pacific/Kiritimati
        schedule: {every: 1s, start: 2020-01-01}
        overlap: discard
        tasks:
          soon: {delay: 300ms, shell: 'echo $[yyyy-MM-dd HH:mm:ss] ${system.biz.date}'}
          late: {delay: 1h, echo: hello}
        ",
    );
    let id = await_tick(api, "zoned", Timestamp::MIN).id;
    await_reason(api, id, "late", "delayed until");
    let run = api.watch_until(id, |run| run.task("soon").state == "succeeded");
    let local =
        |time: Timestamp, format| time.in_tz("Pacific/Kiritimati").unwrap().strftime(format).to_string();
    let day_before = run.planned_at - SignedDuration::from_hours(24);
    assert_eq!(
        api.log(id, "soon"),
        format!("{} {}\n", local(run.planned_at, "%F %T"), local(day_before, "%Y%m%d"))
    );
    assert!(run.task("soon").attempts[0].started_at.duration_since(run.started_at).as_millis() >= 300);
    let due = run.started_at + SignedDuration::from_hours(1);
    assert_eq!(run.task("late").reason(), local(due, "delayed until %FT%T+14:00"));
}

#[test]
fn the_servers_own_zone_plays_no_part() {
    let serve = Sandbox::new().iruka("serve --json --listen 127.0.0.1:0 --data data");
    let token = format!("{:032x}", rand::random::<u128>());
    let mut server = serve.env("TZ", "Pacific/Pago_Pago").env("IRUKA_ADMIN_TOKEN", &token).spawn();
    let ready: Value = serde_json::from_str(&server.await_output("\n")).unwrap();
    assert_only_the_schedules_zone_counts(&Api { url: text(&ready["url"]).into(), token });
}

#[test]
fn a_calendar_and_the_workspaces_zone_move_the_next_tick() {
    // 2100-01-01 is a Friday.
    const DAILY: &str =
        "{name: daily, schedule: {cron: '0 9 * * *', start: 2100-01-01, calendar: office}, tasks: {a: {}}}";
    let Server { api, .. } = &Server::start();
    let path = "/workspaces/default/calendars/office";
    let next_tick = || api.list::<Value>("/workspaces/default/workflows")[0]["schedule"]["next_at"].take();
    assert_contains!(api.post("/apply").body(DAILY).refused(400), "calendar `office`");
    assert_contains!(api.get(path).refused(404), "`office`");
    assert_contains!(api.put(path).json(&json!({"holidays": ["2100-02-30"]})).refused(400), "2100-02-30");
    assert_contains!(api.put(path).json(&json!({"weekdays": ["someday"]})).refused(400), "someday");

    api.put(path).ok::<Value>();
    api.apply(DAILY);
    assert_contains!(text(&next_tick()), "2100-01-01T09:00:00");
    api.put(path).json(&json!({"holidays": ["2100-01-01"]})).ok::<Value>();
    assert_contains!(text(&next_tick()), "2100-01-04T09:00:00");
    let saved: Value =
        api.put(path).json(&json!({"holidays": ["2100-01-01"], "workdays": ["2100-01-03"]})).ok();
    updating_workspace(api, json!({"timezone": "Asia/Shanghai"})).ok::<Value>();
    assert_contains!(text(&next_tick()), "2100-01-03T01:00:00");

    assert_eq!(saved["days"]["workdays"], json!(["2100-01-03"]));
    assert_eq!(api.get(path).ok::<Value>(), saved);
    assert_eq!(api.list::<Value>("/workspaces/default/calendars"), [saved]);
    assert_contains!(api.delete(path).refused(409), "`daily`");
    api.apply(saying("daily", "hello"));
    assert_eq!(api.delete(path).send().status, 204);
    api.delete(path).refused(404);
}
