//! `examples/cross-workspace`, played through any kind of stream by two users who have one workspace each.

use std::fs;

use iruka_tests::{Api, Run, Server, Workspace, repository};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::json;

const SKIPPED: &str = "succeeded: received succeeded, call_job2 skipped";
const CALLED: &str = "succeeded: received succeeded, call_job2 succeeded";

/// `publish` and `on_event` name the stream as A and B write it, such as `kafka: bus, topic: jobs`. It must be
/// empty. `set_up` is called for A and then for B, as that workspace's user.
pub fn show(publish: &str, on_event: &str, set_up: impl Fn(&Workspace)) {
    let server = Server::start();
    let [a, b] = [("team_a", "A"), ("team_b", "B")]
        .map(|(user, name)| server.api.add_user(user, &[(name, "admin")]).workspace(name));
    set_up(&a);
    set_up(&b);
    a.api.workspace("B").get("").refused(404);
    b.api.workspace("A").get("").refused(404);

    let teams = Teams { a, b, publish, on_event };
    teams.a.apply(teams.example("a/job1.yaml"));
    teams.a.apply(format!(
        "name: send\nparams: {{text: ''}}\ntasks:\n  send:\n    publish: {{{publish}, data: '${{text}}'}}"
    ));
    teams.b.apply(teams.example("b/job2.yaml"));
    teams.relay(&server.api.add_user("both", &[("A", "viewer"), ("B", "viewer")]));
    teams.several_conditions();
    teams.condition_in_the_trigger();
    teams.dependency();
}

struct Teams<'a> {
    a: Workspace,
    b: Workspace,
    publish: &'a str,
    on_event: &'a str,
}

impl Teams<'_> {
    fn relay(&self, both: &Api) {
        let Self { a, b, .. } = self;
        let agent = self.example("b/job_agent.yaml");
        self.listen("job_agent", &agent);
        let tried = b.run("job_agent", json!({"test": true}));
        assert_eq!((&*tried.outline(), &tried.event), (SKIPPED, &None));
        assert_eq!(b.runs("job2"), []);

        let noon = zone_at_noon();
        a.patch("", json!({"timezone": noon.time_zone().iana_name()}));
        let today = noon.day();
        // The example as it is, and then for a day that gives the other outcome.
        for wanted in [21, if today == 21 { 22 } else { today }] {
            self.listen("job_agent", &agent.replace("'21'", &format!("'{wanted}'")));
            let (job1, relay) = self.trigger("job_agent", "job1", "");
            assert_eq!((&*relay.trigger, &relay.event().data), ("event", &format!("job1,{today}")));
            assert_eq!(relay.outline(), if wanted == today { CALLED } else { SKIPPED });

            assert_eq!(relay.event().sent_by, None, "B has no role in A");
            assert_eq!(both.run(relay.id).event().sent_by, Some(job1.id));
            b.api.get(format!("/runs/{}", job1.id)).refused(404);
            a.api.get(format!("/runs/{}", relay.id)).refused(404);
        }
        let job2 = b.await_runs("job2", 1).remove(0);
        assert_eq!(b.api.log(job2.id, "work").trim(), "job2 has run");
        assert_eq!(b.api.run(job2.parent.expect("the relay")).outline(), CALLED);

        self.listen("job_agent", &agent);
        assert_eq!(self.trigger("job_agent", "send", "job1,21").1.outline(), CALLED);
        b.switch_trigger("job_agent", false);
    }

    fn several_conditions(&self) {
        let example = self.example("b/two_conditions.yaml");
        for (policy, join, is_or) in
            [(None, "", true), (None, "all", false), (Some("all"), "", false), (Some("all"), "any", true)]
        {
            self.b.patch("", json!({"join": policy}));
            let join = if join.is_empty() { String::new() } else { format!("    join: {join}\n") };
            self.listen("two_conditions", &format!("{example}{join}"));
            for (message, runs) in
                [("job1,21", true), ("job1,5", is_or), ("job9,21", is_or), ("job9,5", false)]
            {
                let relay = self.trigger("two_conditions", "send", message).1;
                let call = relay.task("call_job2");
                assert_eq!(
                    (&*relay.state, &*call.state, call.runs.len()),
                    ("succeeded", if runs { "succeeded" } else { "skipped" }, usize::from(runs)),
                    "{message} under the policy {policy:?} and {join:?}"
                );
            }
        }
        self.b.switch_trigger("two_conditions", false);
    }

    fn condition_in_the_trigger(&self) {
        self.listen("on_the_21st", &self.example("b/on_the_21st.yaml"));
        assert_eq!(self.a.run("send", json!({"params": {"text": "job1,20"}})).state, "succeeded");
        self.b.await_trigger("on_the_21st", json!({"filtered": 1, "started": 0}));

        let run = self.trigger("on_the_21st", "send", "job1,21").1;
        assert_eq!(self.b.api.log(run.id, "work").trim(), "job1 sent job1,21");
    }

    fn dependency(&self) {
        let Self { a, b, .. } = self;
        b.apply(self.example("b/after_job1.yaml"));
        let waiting = b.start("after_job1", json!({"at": "2026-03-21T09:00:00Z"}));
        b.api.watch_until(waiting, |run| run.task("job1_done").reason().contains("A/job1"));

        a.start("job1", json!({"at": "2026-03-21T02:00:00Z"}));
        assert_eq!(b.api.wait(waiting).outline(), "succeeded: job1_done succeeded, work succeeded");
    }

    /// With the stream under test in place of the built-in topic.
    fn example(&self, file: &str) -> String {
        let text = fs::read_to_string(repository().join("examples/cross-workspace").join(file)).expect(file);
        text.replace("topic: jobs", self.publish).replace("topic: A/jobs", self.on_event)
    }

    #[track_caller]
    fn listen(&self, workflow: &str, definition: &str) {
        self.b.apply(definition);
        self.b.await_trigger(workflow, json!({"state": "listening"}));
    }

    /// Runs a workflow of A. Gives that run, and the one run of B's listener that follows.
    #[track_caller]
    fn trigger(&self, listener: &str, sender: &str, text: &str) -> (Run, Run) {
        let before = self.b.runs(listener).len();
        let sent = self.a.run(sender, json!({"params": {"text": text}}));
        assert_eq!(sent.state, "succeeded", "{sent:?}");
        (sent, self.b.await_runs(listener, before + 1).remove(before))
    }
}

/// Now, in a zone where the day is hours from changing.
fn zone_at_noon() -> ZonedDateTime {
    let now = Timestamp::now();
    // These zones count westwards.
    let hours_behind = now.to_zoned_datetime(TimeZone::UTC).hour() - 12;
    now.in_tz(&format!("Etc/GMT{hours_behind:+}")).expect("a zone for each whole hour")
}
