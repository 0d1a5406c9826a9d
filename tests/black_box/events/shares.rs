//! What crosses from one workspace to another, and only for as long as it is shared.

use iruka_tests::{Server, Workspace, assert_contains};
use serde_json::{Value, json};

use super::{data_of, events_in, listening};
use crate::scheduling::{await_reason, child};
use crate::text;

const NOT_SHARED: &str = "does not exist, or is not shared with workspace `B`";

fn teams(server: &Server) -> [Workspace; 2] {
    [("team_a", "A"), ("team_b", "B")]
        .map(|(user, name)| server.api.add_user(user, &[(name, "developer")]).workspace(name))
}

#[test]
fn a_topic_is_shared_to_be_read_or_also_written_and_is_taken_back_at_once() {
    let server = Server::start();
    let [a, b] = teams(&server);
    let a_for_b = b.api.workspace("A");
    let send = || b.run("send", json!({})).task("a").clone();
    a.put("/topics/jobs", json!({"share_read_only": ["B", "C"]}));
    a.put("/topics/private", json!({"share": ["C"]}));
    b.apply(listening("listen", "topic: A/jobs"));
    b.apply("{name: send, tasks: {a: {publish: {topic: A/jobs, data: by a task}}}}");

    a.publish("jobs", "by the owner");
    assert_eq!(events_in(&a_for_b, "jobs"), ["by the owner"]);
    let listed: Vec<Value> = b.list("/topics");
    assert_eq!(listed, [a_for_b.get("/topics/jobs").ok::<Value>()]);
    assert_eq!(listed[0]["share_read_only"], json!(["B"]), "who else may read it is not B's to know");
    a_for_b.publishing("jobs").body("refused").refused(403);
    assert_contains!(send().reason(), "only to be read");

    a.put("/topics/jobs", json!({"share": ["B"]}));
    a_for_b.publish("jobs", "by a call");
    assert_eq!(send().state, "succeeded");
    assert_eq!(data_of(&b.await_runs("listen", 3)), ["by the owner", "by a call", "by a task"]);
    a_for_b.call("PUT", "/topics/jobs").json(&json!({"share": ["D"]})).refused(404);
    a_for_b.call("DELETE", "/topics/jobs").refused(404);

    a.put("/topics/jobs", json!({"unshare": ["B"]}));
    a.publish("jobs", "private again");
    let trigger = b.trigger("listen");
    assert_eq!((text(&trigger["state"]), &trigger["lag"]), ("blocked", &Value::Null));
    assert_contains!(text(&trigger["reason"]), NOT_SHARED);
    assert_contains!(send().reason(), NOT_SHARED);
    a_for_b.publishing("jobs").body("refused").refused(404);
    a_for_b.get("/topics/jobs/events").refused(404);
    assert_eq!((b.runs("listen").len(), events_in(&a, "jobs").len()), (3, 4));
    assert!(b.list::<Value>("/topics").is_empty());
}

#[test]
fn a_workflow_is_shared_to_be_waited_for_or_also_called_and_is_taken_back_at_once() {
    let server = Server::start();
    let ([a, b], latch) = (teams(&server), server.sandbox.latch("latch"));
    let share = |how: &str| {
        a.apply(format!("name: job\n{how}\ntasks: {{a: {{shell: flock --shared ~/latch true}}}}"))
    };
    let refusal = |workflow| {
        let run = b.run(workflow, json!({}));
        assert_eq!(run.outline(), "failed: a failed");
        run.task("a").reason().to_owned()
    };
    share("");
    b.apply("{name: waits, tasks: {a: {depends: {workflow: A/job, period: same_time}}}}");
    b.apply("{name: calls, tasks: {a: {workflow: A/job}}}");
    assert_contains!(refusal("waits"), NOT_SHARED);
    assert_contains!(refusal("calls"), NOT_SHARED);

    share("share_read_only: [B]");
    let waiting = b.start("waits", json!({"at": "2026-01-01"}));
    await_reason(&b.api, waiting, "a", "A/job");
    assert_contains!(refusal("calls"), "only to be read");
    assert_eq!(a.runs("job"), []);

    share("share: [B]");
    let calling = b.start("calls", json!({}));
    let called = child(&b.api, calling, "a");
    b.api.get(format!("/runs/{called}")).refused(404);

    share("");
    for run in [waiting, calling] {
        let run = b.api.wait(run);
        assert_eq!(run.outline(), "failed: a failed");
        assert_contains!(run.task("a").reason(), NOT_SHARED);
    }
    drop(latch);
    assert_eq!(a.api.wait(called).state, "succeeded");
}
