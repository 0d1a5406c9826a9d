//! Runs that are started by a real Kafka broker's records, and tasks that publish to it.

use std::collections::BTreeSet;

use iruka_store::testing::service;
use iruka_tests::{Kafka, Plan, Sandbox, Server, Workspace, assert_contains, eventually};
use rdkafka::mocking::MockCluster;
use rdkafka::producer::FutureRecord;
use serde_json::{Value, json};

use super::{cross_workspace, data_of, listening};
use crate::text;

fn connect(workspace: &Workspace, url: &str) {
    workspace.put("/connections/bus", json!({"url": url}));
}

fn stream(topic: &str) -> String {
    format!("kafka: bus, topic: {topic}")
}

fn sending(topic: &str) -> String {
    format!("name: send\ntasks:\n  send:\n    publish: {{{}, data: hello}}", stream(topic))
}

fn shop(server: &Server, kafka: &Kafka) -> Workspace {
    let shop = server.api.add_workspace("shop");
    connect(&shop, &kafka.url());
    shop
}

#[test]
fn two_teams_trigger_each_other() {
    let Some(kafka) = Kafka::find(service) else { return };
    let stream = stream(&kafka.topic(3));
    cross_workspace::show(&stream, &stream, |workspace| connect(workspace, &kafka.url()));
}

#[test]
fn what_is_published_after_apply_starts_a_run_and_what_came_before_does_not() {
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, server) = (kafka.topic(1), Server::start());
    kafka.send(&topic, ["before"]);
    let shop = shop(&server, &kafka);
    shop.apply(listening("fresh", &stream(&topic)));
    kafka.send(&topic, ["after"]);
    shop.apply(listening("all", &format!("{}, from: earliest", stream(&topic))));

    assert_eq!(data_of(&shop.await_runs("all", 2)), ["before", "after"]);
    let run = shop.await_runs("fresh", 1).remove(0);
    let event = run.event();
    assert_eq!((&*event.data, event.partition, event.sequence), ("after", 0, 1));
    assert_eq!(event.source, Some(format!("kafka bus:{topic}")));
}

#[test]
fn unfit_messages_are_recorded_and_block_nothing() {
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, server) = (Kafka::unused_name(), Server::start());
    kafka.create(&topic, 1, &[("max.message.bytes", "2000000")]);
    let shop = shop(&server, &kafka);
    let condition = r##"if: "#{JSONUtil.parse(Job.eventData) == 21}""##;
    shop.apply(listening("take", &format!("{}, {condition}", stream(&topic))));
    let large = vec![b'x'; (1 << 20) + 1];
    kafka.send(&topic, [&b"\xff\xfe"[..], b"a\0b", &large, b"{not JSON", b"20", b"21"]);

    assert_eq!(data_of(&shop.await_runs("take", 1)), ["21"]);
    shop.await_trigger("take", json!({"state": "listening", "lag": 0, "filtered": 1, "unfit": 4}));
    let mut passed: Vec<Value> = shop.list("/triggers/take/passed");
    passed.sort_by_key(|event| event["sequence"].as_i64());
    let kinds = Vec::from_iter(passed.iter().map(|event| text(&event["kind"])));
    assert_eq!(kinds, ["not_text", "not_text", "too_large", "bad_condition", "filtered"]);
}

#[test]
fn a_burst_waits_in_the_topic_as_lag() {
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, server) = (kafka.topic(2), Server::start());
    let (shop, latch) = (shop(&server, &kafka), server.sandbox.latch("latch"));
    shop.apply(format!(
        "name: take\non_event: {{{}, if: \"#{{Job.eventData == 'work'}}\"}}\n\
         tasks: {{hold: {{shell: flock --shared ~/latch true}}}}",
        stream(&topic)
    ));
    kafka.send(&topic, ["work"]);
    shop.await_trigger("take", json!({"active": 1, "lag": 0}));
    kafka.send(&topic, ["other"; 1000]);
    shop.await_trigger("take", json!({"active": 1, "lag": 1000}));
    drop(latch);
    shop.await_trigger("take", json!({"started": 1, "filtered": 1000, "lag": 0}));
}

#[test]
fn a_restart_misses_nothing_and_repeats_nothing() {
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, mut server) = (kafka.topic(1), Server::start());
    let shop = shop(&server, &kafka);
    shop.apply(listening("take", &stream(&topic)));
    kafka.send(&topic, ["a", "b"]);
    shop.await_runs("take", 2);
    server.sandbox.kill_everything();
    kafka.send(&topic, ["c"]);
    server.restart();
    kafka.send(&topic, ["d"]);
    assert_eq!(data_of(&server.api.workspace("shop").await_runs("take", 4)), ["a", "b", "c", "d"]);
}

#[test]
fn a_topic_that_is_made_anew_is_read_whole_though_it_has_outgrown_the_positions() {
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, server) = (kafka.topic(1), Server::start());
    let shop = shop(&server, &kafka);
    let make_anew = |events: &[&str]| {
        kafka.delete(&topic);
        kafka.create(&topic, 1, &[]);
        kafka.send(&topic, events);
    };
    shop.apply(listening("take", &stream(&topic)));
    kafka.send(&topic, ["a"]);
    shop.await_runs("take", 1);
    server.iruka("trigger disable take -w shop").succeeds();
    make_anew(&["b", "c"]);
    server.iruka("trigger enable take -w shop").succeeds();
    shop.await_runs("take", 3);
    // And under a trigger that is listening.
    make_anew(&["d", "e", "f"]);

    assert_eq!(data_of(&shop.await_runs("take", 6)), ["a", "b", "c", "d", "e", "f"]);
    shop.await_trigger("take", json!({"state": "listening", "lag": 0, "unfit": 2}));
    for passed in shop.list::<Value>("/triggers/take/passed") {
        assert_eq!(passed["kind"], "lost");
        assert_contains!(text(&passed["reason"]), "the stream has been made anew");
    }
}

#[test]
fn in_another_cluster_reading_goes_on_after_the_newest_event() {
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, server, first) = (kafka.topic(1), Server::start(), MockCluster::new(1).unwrap());
    let began = jiff::Timestamp::now().as_millisecond() - 1000;
    let history = ["older", "a", "b", "c", "d"];
    let record =
        |n: usize| FutureRecord::to(&topic).payload(history[n].as_bytes()).timestamp(began + n as i64);
    first.create_topic(&topic, 1, 1).unwrap();
    let producer = kafka.config().set("bootstrap.servers", first.bootstrap_servers()).create().unwrap();
    Kafka::produce_with(&producer, (1..3).map(record));
    kafka.produce((0..5).map(record));

    let shop = server.api.add_workspace("shop");
    connect(&shop, &format!("kafka://{}", first.bootstrap_servers()));
    shop.apply(listening("take", &format!("{}, from: earliest", stream(&topic))));
    shop.await_runs("take", 2);
    connect(&shop, &kafka.url());
    assert_eq!(data_of(&shop.await_runs("take", 4)), history[1..]);
    let passed: Vec<Value> = shop.list("/triggers/take/passed");
    let [moved] = &passed[..] else { panic!("{passed:?}") };
    assert_contains!(text(&moved["reason"]), "is now in the cluster", "stamped from");
}

#[test]
fn a_missing_topic_blocks_a_trigger_and_fails_a_task_until_it_is_made() {
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, server) = (Kafka::unused_name(), Server::start());
    let (shop, missing) = (shop(&server, &kafka), format!("has no topic `{topic}`"));
    shop.apply(listening("take", &stream(&topic)));
    shop.apply(sending(&topic));
    assert_contains!(text(&shop.await_trigger("take", json!({"state": "blocked"}))["reason"]), missing);
    assert_contains!(shop.run("send", json!({})).task("send").reason(), missing);

    kafka.create(&topic, 1, &[]);
    assert_eq!(shop.run("send", json!({})).state, "succeeded");
    assert_eq!(data_of(&shop.await_runs("take", 1)), ["hello"]);
}

#[test]
fn a_wrong_password_is_named_as_the_cause_and_shows_nowhere() {
    const WRONG: &str = "not-the-password";
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, mut server) = (kafka.topic(1), Server::start());
    let url = |password| {
        format!(
            "kafka://iruka:{password}@localhost:{}?tls=true&sasl=scram-sha-512",
            kafka.file("sasltls.port")
        )
    };
    let shop = server.api.add_workspace("shop");
    let connect =
        |url| shop.put("/connections/bus", json!({"url": url, "options": {"ca": kafka.file("ca.pem")}}));
    let test = || shop.call("POST", "/connections/bus/test").json(&json!({})).ok::<Value>();
    connect(url(WRONG));
    shop.apply(listening("take", &stream(&topic)));
    shop.apply(sending(&topic));

    let trigger = shop.await_trigger("take", json!({"state": "blocked"}));
    let (tested, run) = (test(), shop.run("send", json!({})));
    assert_eq!((&tested["ok"], &*run.state), (&json!(false), "failed"));
    for why in [text(&trigger["reason"]), text(&tested["message"]), run.task("send").reason()] {
        assert_contains!(why, "invalid credentials");
    }
    let connection: Value = shop.get("/connections/bus").ok();
    let audit: Vec<Value> = server.api.list("/audit");
    let shown =
        format!("{trigger} {tested} {run:?} {connection} {audit:?} {}", server.api.log(run.id, "send"));
    assert!(!shown.contains(WRONG), "{shown}");
    // The database and the tasks' logs.
    server.sandbox.command("grep").args("-r -l -D skip").arg(WRONG).arg(".").exits_with(1);

    let right = kafka.file("password");
    connect(url(&right));
    assert_contains!(text(&test()["message"]), "over TLS and signed in as `iruka`");
    assert_eq!(shop.run("send", json!({})).state, "succeeded");
    assert_eq!(data_of(&shop.await_runs("take", 1)), ["hello"]);

    server.process.ctrl_c();
    let printed = server.process.exits_with(0).stderr;
    assert_contains!(printed, "invalid credentials");
    assert!(!printed.contains(WRONG) && !printed.contains(&right), "{printed}");
}

#[test]
fn without_ca_the_systems_roots_decide() {
    let Some(kafka) = Kafka::find(service) else { return };
    let sandbox = Sandbox::new();
    sandbox.write("send.yaml", sending(&kafka.topic(1)));
    sandbox.write("roots.pem", kafka.file("ca.pem"));
    let connection = format!("bus=kafka://localhost:{}?tls=true", kafka.file("tls.port"));
    let run = || sandbox.iruka(format!("run send.yaml --connection {connection}"));
    let refused = run().exits_with(1);
    assert_contains!(format!("{}{}", refused.stdout, refused.stderr), "not from a trusted authority");
    run().env("SSL_CERT_FILE", sandbox.path("roots.pem")).succeeds();
}

#[test]
fn a_burst_makes_exactly_one_run_each_across_kills_of_the_leader() {
    const KILLS: usize = 3;
    const EVENTS_A_ROUND: usize = 500;
    let (Some(kafka), Some(plan)) = (Kafka::find(service), Plan::new(service)) else { return };
    let (topic, mut cluster) = (kafka.topic(4), plan.start());
    let shop = cluster.api.add_workspace("shop");
    connect(&shop, &kafka.url());
    shop.apply(listening("take", &format!("{}, concurrency: 4", stream(&topic))));

    let total = (KILLS + 1) * EVENTS_A_ROUND;
    let events = Vec::from_iter((0..total).map(|number| number.to_string()));
    let started = || shop.trigger("take")["started"].as_u64().expect("a count") as usize;
    for (round, burst) in events.chunks(EVENTS_A_ROUND).enumerate() {
        let (leader, before) = (cluster.leader(), started());
        kafka.send(&topic, burst);
        if round < KILLS {
            eventually("this leader takes events", || started() > before);
            cluster.kill(leader);
            cluster.start(leader);
        }
    }

    shop.await_trigger("take", json!({"started": total, "active": 0, "lag": 0, "unfit": 0}));
    let runs = shop.await_runs("take", total);
    assert!(runs.iter().all(|run| run.state == "succeeded"));
    assert_eq!(BTreeSet::from_iter(data_of(&runs)), events.iter().map(String::as_str).collect());
}

#[test]
fn a_reruns_record_starts_only_listeners_outside_its_plan() {
    let Some(kafka) = Kafka::find(service) else { return };
    let (topic, server) = (kafka.topic(1), Server::start());
    let shop = shop(&server, &kafka);
    shop.apply(sending(&topic));
    shop.apply(format!("name: planned\non_event: {{{}}}\ntasks: {{note: {{}}}}", stream(&topic)));
    shop.apply(listening("outside", &stream(&topic)));
    let layers = json!([{"name": "ODS", "workflows": ["send"]}, {"name": "DWD", "workflows": ["planned"]}]);
    let request = json!({"layers": layers, "dates": ["2024-01-15"]});
    let plan: Value = shop.call("POST", "/reruns").json(&request).ok();

    assert_eq!(server.api.wait(plan["run"].as_i64().unwrap()).state, "succeeded");
    assert_eq!(data_of(&shop.await_runs("outside", 1)), ["hello"]);
    shop.await_trigger("planned", json!({"started": 0, "filtered": 1}));
    assert_eq!(shop.runs("planned").len(), 1);
}
