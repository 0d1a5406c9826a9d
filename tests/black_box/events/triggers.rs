//! The options of `on_event`, and what an operator sees of a trigger.

use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use super::{data_of, listening};
use crate::text;

#[test]
fn a_burst_waits_in_its_topic_across_a_restart_and_shows_as_lag() {
    let mut server = Server::start();
    let (shop, latch) = (server.api.add_workspace("shop"), server.sandbox.latch("latch"));
    shop.apply(
        "name: slow\non_event: {topic: orders, concurrency: 2}\ntasks:\n  \
         a: {shell: 'flock --shared ~/latch true; echo #{Job.eventData} >> ~/ledger'}",
    );
    let sent: Vec<_> = (1..=7).map(|number| number.to_string()).collect();
    for data in &sent {
        shop.publish("orders", data);
    }
    let held = json!({"state": "listening", "active": 2, "started": 2, "lag": 5});
    shop.await_trigger("slow", held.clone());

    server.restart();
    let shop = server.api.workspace("shop");
    shop.await_trigger("slow", held);
    assert_eq!(shop.runs("slow").len(), 2);

    drop(latch);
    assert_eq!(data_of(&shop.await_runs("slow", 7)), sent);
    shop.await_trigger("slow", json!({"active": 0, "started": 7, "lag": 0}));
    let mut ledger = server.sandbox.ledger();
    ledger.sort();
    assert_eq!(ledger, sent);
}

#[test]
fn from_says_what_becomes_of_events_before_the_trigger_and_while_it_is_off() {
    let Server { api, .. } = &Server::start();
    let shop = api.add_workspace("shop");
    let cases: [(_, &[_]); 3] =
        [("earliest", &["before", "off", "on"]), ("saved", &["off", "on"]), ("latest", &["on"])];
    shop.put("/topics/orders", json!({}));
    shop.publish("orders", "before");
    for (from, _) in cases {
        shop.apply(listening(from, &format!("topic: orders, from: {from}")));
    }
    shop.patch("/triggers", json!({"enabled": false}));
    shop.publish("orders", "off");
    assert_eq!((&shop.trigger("saved")["state"], &shop.trigger("saved")["lag"]), (&json!("off"), &json!(1)));
    shop.patch("/triggers", json!({"enabled": true}));
    shop.publish("orders", "on");

    for (from, taken) in cases {
        assert_eq!(data_of(&shop.await_runs(from, taken.len())), taken, "from: {from}");
    }
}

#[test]
fn a_failure_suspends_only_the_trigger_that_asks_for_it_until_the_run_is_mended() {
    let Server { api, sandbox, .. } = &Server::start();
    let shop = api.add_workspace("shop");
    for policy in ["suspend", "continue"] {
        shop.apply(format!(
            "name: {policy}\non_event: {{topic: orders, on_failure: {policy}}}\ntasks:\n  \
             a: {{shell: 'test #{{Job.eventData}} = good -o -e ~/mended'}}"
        ));
    }
    for data in ["bad", "good"] {
        shop.publish("orders", data);
    }
    let states = |workflow, count| -> Vec<_> {
        shop.await_runs(workflow, count).into_iter().map(|run| run.state).collect()
    };
    assert_eq!(states("continue", 2), ["failed", "succeeded"]);
    let suspended = shop.await_trigger("suspend", json!({"state": "suspended", "lag": 1}));
    let failed = shop.await_runs("suspend", 1)[0].id;
    assert_contains!(text(&suspended["reason"]), format!("run {failed} failed"));

    sandbox.write("mended", "");
    api.control(failed, "retry");
    assert_eq!(states("suspend", 2), ["succeeded", "succeeded"]);
    assert_eq!(shop.trigger("suspend")["state"], "listening");
}

#[test]
fn an_event_that_breaks_the_condition_is_recorded_and_blocks_nothing() {
    let Server { api, .. } = &Server::start();
    let shop = api.add_workspace("shop");
    shop.apply(listening("large", r##"topic: orders, if: "#{JSONUtil.parse(Job.eventData).total > 100}""##));
    for data in ["not JSON", r#"{"total": 5}"#, r#"{"total": 500}"#] {
        shop.publish("orders", data);
    }
    assert_eq!(data_of(&shop.await_runs("large", 1)), [r#"{"total": 500}"#]);
    shop.await_trigger(
        "large",
        json!({"state": "listening", "started": 1, "filtered": 1, "unfit": 1, "lag": 0}),
    );

    let mut passed: Vec<Value> = shop.list("/triggers/large/passed");
    passed.sort_by_key(|event| event["sequence"].as_i64());
    assert_eq!(
        passed.iter().map(|event| (text(&event["kind"]), text(&event["preview"]))).collect::<Vec<_>>(),
        [("bad_condition", "not JSON"), ("filtered", r#"{"total": 5}"#)]
    );
    assert_contains!(text(&passed[0]["reason"]), "JSON");
}
