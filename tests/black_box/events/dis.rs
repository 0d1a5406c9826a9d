//! DIS, played by a stand-in. Here it is used through a server; the modules use Iruka's client directly.

mod calls;
mod client;
mod official;
mod probes;
mod reading;

use iruka_tests::dis::{Dis, Fault, Operation, PROJECT, SECRET_KEY, Stream};
use iruka_tests::{Server, Workspace, assert_contains, eventually};
use serde_json::{Value, json};

use super::{cross_workspace, data_of, listening};
use crate::{column, text};

const STREAM: &str = "jobs";
const CHANNEL: &str = "dis: bus, stream: jobs";

fn across_workspaces(signing: &str, scheme: &'static str) {
    let dis = Dis::with_stream(STREAM, 2);
    dis.state().only_scheme = Some(scheme);
    let url = format!("{}&signing={signing}", dis.url());
    cross_workspace::show(CHANNEL, CHANNEL, |workspace| {
        workspace.put("/connections/bus", json!({"url": url}))
    });
}

#[test]
fn a_job_triggers_another_workspace_under_the_general_signature() {
    across_workspaces("general", "Access");
}

#[test]
fn a_job_triggers_another_workspace_under_the_scoped_signature() {
    across_workspaces("scoped", "Credential");
}

/// Has the connection `bus`, a workflow `send` and a workflow `hear`.
fn team(server: &Server, url: &str) -> Workspace {
    let team = server.api.add_workspace("team");
    team.put("/connections/bus", json!({"url": url}));
    team.apply(format!(
        "name: send\nparams: {{text: ''}}\ntasks:\n  send:\n    publish: {{{CHANNEL}, data: '${{text}}'}}"
    ));
    team.apply(listening("hear", CHANNEL));
    team
}

fn listening_team(server: &Server, dis: &Dis) -> Workspace {
    let team = team(server, &dis.url());
    team.await_trigger("hear", json!({"state": "listening"}));
    team
}

#[test]
fn faults_and_a_restart_lose_and_double_nothing() {
    let (mut server, dis) = (Server::start(), Dis::with_stream(STREAM, 2));
    let team = listening_team(&server, &dis);
    let gateway = || Fault::Reply(502, "<html>Bad Gateway</html>".to_owned());
    dis.inject(
        Operation::GetRecords,
        [Fault::Refuse(4303), Fault::LoseReply, Fault::Refuse(4225), gateway()],
    );
    dis.inject(Operation::GetCursor, [Fault::Refuse(5000), Fault::Refuse(4303)]);
    dis.inject(Operation::ShowStream, [Fault::Refuse(4303), gateway()]);
    let mut sent = Vec::new();
    for fault in [Fault::FailRecord(4303), Fault::FailRecord(5000), Fault::Refuse(4303), gateway()] {
        dis.inject(Operation::PutRecords, [fault]);
        let text = sent.push_mut(format!("sent {}", sent.len()));
        assert_eq!(team.run("send", json!({"params": {"text": text}})).state, "succeeded");
        dis.state().expire_cursors();
    }
    eventually("every fault has been met", || !dis.has_faults_left());

    // This one ends the reader, and another takes over.
    dis.inject(Operation::GetRecords, [Fault::Refuse(4205)]);
    dis.state().stream(STREAM).add_partition();
    for partition in 0..3 {
        let burst: Vec<_> = (0..40).map(|number| format!("burst {partition} {number}")).collect();
        dis.put(STREAM, partition, &burst);
        sent.extend(burst);
    }
    eventually("the burst is being taken", || team.runs("hear").len() > 10);
    server.restart_at_the_same_address();
    dis.put(STREAM, 0, [sent.push_mut("last".to_owned())]);

    let runs = team.await_runs("hear", sent.len());
    let (mut heard, mut stored) = (data_of(&runs), dis.state().stream(STREAM).texts());
    heard.sort_unstable();
    stored.sort_unstable();
    sent.sort_unstable();
    assert_eq!(heard, sent);
    assert_eq!(stored, sent);
    team.await_trigger("hear", json!({"lag": 0, "started": sent.len(), "unfit": 0}));
}

#[test]
fn unfit_and_expired_records_are_recorded_and_block_nothing() {
    let (server, dis) = (Server::start(), Dis::with_stream(STREAM, 1));
    let team = listening_team(&server, &dis);
    {
        let mut state = dis.state();
        let partition = state.partition(STREAM, 0);
        partition.append("Z29uZQ==", None);
        partition.oldest = 1;
        partition.append("not base64!", None);
    }
    dis.put(STREAM, 0, [b"\xff\xfe".to_vec(), vec![b'x'; (1 << 20) + 1], b"fit".to_vec()]);

    assert_eq!(data_of(&team.await_runs("hear", 1)), ["fit"]);
    team.await_trigger("hear", json!({"state": "listening", "unfit": 4, "lag": 0}));
    let mut passed: Vec<Value> = team.list("/triggers/hear/passed");
    passed.sort_by_key(|event| event["sequence"].as_i64());
    let passed = Value::from(passed);
    assert_eq!(column(&passed, "kind"), ["lost", "not_text", "not_text", "too_large"]);
    assert_contains!(text(&passed[0]["reason"]), "records 0 to 0 of partition 0", "expired");
    assert_eq!(
        (text(&passed[1]["reason"]), text(&passed[1]["preview"])),
        ("it is not base64", "not base64!")
    );
}

#[test]
fn a_stream_that_is_made_anew_is_read_whole_and_a_mirror_only_from_the_newest_event() {
    let (mut server, dis) = (Server::start(), Dis::with_stream(STREAM, 1));
    let team = listening_team(&server, &dis);
    dis.put(STREAM, 0, ["a"]);
    team.await_runs("hear", 1);
    server.sandbox.kill_everything();
    dis.state().streams.insert(STREAM.to_owned(), Stream::new(1));
    dis.put(STREAM, 0, ["b", "c"]);
    server.restart();
    let team = server.api.workspace("team");
    assert_eq!(data_of(&team.await_runs("hear", 3)), ["a", "b", "c"]);

    let mirror = Dis::with_stream(STREAM, 1);
    let history = dis.state().partition(STREAM, 0).records.clone();
    mirror.state().project = "p2".to_owned();
    mirror.put(STREAM, 0, ["older"]);
    mirror.state().partition(STREAM, 0).records[0].timestamp = 1;
    mirror.state().partition(STREAM, 0).records.extend(history);
    mirror.put(STREAM, 0, ["d"]);
    team.put("/connections/bus", json!({"url": mirror.url().replace(PROJECT, "p2")}));
    assert_eq!(data_of(&team.await_runs("hear", 4)), ["a", "b", "c", "d"]);
    let passed: Vec<Value> = team.list("/triggers/hear/passed");
    let [moved, anew] = &passed[..] else { panic!("{passed:?}") };
    assert_contains!(text(&anew["reason"]), "made anew", "oldest record");
    assert_contains!(text(&moved["reason"]), "`p2`, and not in `p1`", "stamped from");
}

#[test]
fn wrong_keys_are_reported_and_show_nowhere() {
    let (mut server, dis) = (Server::start(), Dis::with_stream(STREAM, 1));
    let (key, token) = ("wrong-Key-51d7", "stale-Token-90ab");
    let team = team(&server, &dis.url().replace(SECRET_KEY, key));
    let mut shown = String::new();
    for (url, code) in [
        (dis.url().replace(SECRET_KEY, key), "DIS.4100"),
        (format!("{}&security_token={token}", dis.url()), "DIS.4113"),
    ] {
        team.put("/connections/bus", json!({"url": url}));
        eventually("the trigger gives the reason", || {
            team.trigger("hear")["reason"].to_string().contains(code)
        });
        assert_eq!(team.trigger("hear")["state"], "blocked");
        let run = team.run("send", json!({"params": {"text": "refused"}}));
        assert_eq!(run.state, "failed");
        assert_contains!(run.task("send").reason(), code);
        let tested = server.iruka("connection test bus -w team").exits_with(1);
        let tested = tested.stdout + &tested.stderr;
        assert_contains!(tested, code);

        shown += &(tested + &team.api.log(run.id, "send"));
        shown += &team.api.get(format!("/runs/{}", run.id)).send().text();
        shown.extend(["/connections", "/triggers"].map(|path| team.get(path).send().text()));
    }
    shown += &server.api.get("/audit").send().text();

    // What was published in the meantime is not missed.
    dis.put(STREAM, 0, ["waiting"]);
    team.put("/connections/bus", json!({"url": dis.url()}));
    assert_eq!(data_of(&team.await_runs("hear", 1)), ["waiting"]);
    assert_contains!(
        server.iruka("connection test bus -w team").succeeds().stdout,
        "the project has 1 stream"
    );

    server.process.ctrl_c();
    shown += &server.process.exits_with(0).stderr;
    assert_contains!(shown, "a trigger cannot read its stream");
    for file in walkdir::WalkDir::new(server.sandbox.path("data")).into_iter().flatten() {
        shown += &String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default());
    }
    for secret in [key, token, SECRET_KEY] {
        assert!(!shown.contains(secret), "{secret} shows");
    }
    let requests = json!(dis.state().asked).to_string();
    assert!(!requests.contains(key) && !requests.contains(SECRET_KEY));
}

#[test]
fn a_connection_is_checked_as_it_is_saved_even_with_its_key_on_the_workers() {
    let (server, dis) = (Server::start(), Dis::start());
    let team = server.api.add_workspace("team");
    let url = dis.url().replace(&format!(":{SECRET_KEY}"), "");
    let connection = |url: &str| json!({"url": url, "password": {"variable": "DIS_KEY"}});
    let mistaken = connection(&format!("{url}&singing=scoped"));
    assert_contains!(
        team.call("PUT", "/connections/bus").json(&mistaken).refused(400),
        "did you mean `signing`?"
    );
    team.get("/connections/bus").refused(404);
    team.put("/connections/bus", connection(&url));
}
