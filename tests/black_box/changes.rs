//! The stream that tells what to read again.

use std::io::{BufRead, BufReader};

use iruka_store::testing::service;
use iruka_tests::{Api, Plan, Server};
use serde_json::{Value, json};

use crate::saying;

struct Listener(Box<dyn Iterator<Item = Value>>);

impl Listener {
    fn to(api: &Api) -> Self {
        let lines =
            BufReader::new(api.get("/changes").stream()).lines().map(|line| line.expect("a clean end"));
        let mut all =
            lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data:")?).unwrap()));
        assert_eq!(all.next(), Some(everything()));
        Self(Box::new(all))
    }

    /// Gives all that came before it.
    #[track_caller]
    fn hears(&mut self, workspace: Value, subject: &str) -> Vec<Value> {
        let mut before = Vec::new();
        for news in &mut self.0 {
            let is_about = news["subjects"].as_array().unwrap().contains(&json!(subject));
            if news["workspace"] == workspace && is_about && news != everything() {
                return before;
            }
            before.push(news);
        }
        panic!("the stream has ended after {before:?}");
    }
}

fn everything() -> Value {
    let subjects = ["runs", "workflows", "settings", "events", "alerts", "cluster", "audit"];
    json!({"workspace": null, "subjects": subjects})
}

#[test]
fn each_kind_of_change_is_told_under_its_subject() {
    let Server { api, .. } = &Server::start();
    let (home, mut listener) = (api.workspace("default"), Listener::to(api));
    api.apply(saying("orders", "hello"));
    listener.hears(json!("default"), "workflows");
    let run = api.launch("name: gated\ntasks: {a: {approval: First?}, b: {approval: Second?}}");
    listener.hears(json!("default"), "runs");
    home.put("/topics/jobs", json!({}));
    listener.hears(json!("default"), "events");
    // Only a task changes, and not its run.
    api.post(format!("/runs/{run}/decisions")).json(&json!({"task": "a", "decision": "approve"})).succeeds();
    listener.hears(json!("default"), "runs");
    home.put("/pools/db", json!({"slots": 1}));
    listener.hears(json!("default"), "settings");
    home.put("/alert-channels/ops", json!({"workflow": "orders"}));
    listener.hears(json!("default"), "alerts");
    api.start("orders");
    listener.hears(Value::Null, "cluster");
    api.post("/users").json(&json!({"name": "ada"})).succeeds();
    listener.hears(Value::Null, "audit");
}

#[test]
fn a_listener_hears_only_of_their_own_workspaces_while_their_credential_lasts() {
    let Server { api, .. } = &Server::start();
    let (hidden, ada) = (api.add_workspace("hidden"), api.add_user("ada", &[("default", "viewer")]));
    let mut listener = Listener::to(&ada);
    hidden.apply(saying("secret", "hello"));
    api.apply(saying("orders", "hello"));
    let mut heard = listener.hears(json!("default"), "workflows");
    api.start("orders");
    heard.extend(listener.hears(json!("default"), "runs"));
    heard.retain(|news| *news != everything());
    assert!(!["hidden", "audit"].iter().any(|word| json!(heard).to_string().contains(word)), "{heard:?}");

    hidden.set_role("ada", "viewer");
    assert!(listener.0.any(|news| news == everything()));
    hidden.start("secret", json!({}));
    listener.hears(json!("hidden"), "runs");

    api.delete("/users/ada").succeeds();
    listener.0.for_each(drop);
    ada.get("/changes").refused(401);
}

#[test]
fn a_listener_does_not_hold_up_a_shutdown() {
    let mut server = Server::start();
    let listener = Listener::to(&server.api);
    server.process.ctrl_c();
    listener.0.for_each(drop);
    server.process.exits_with(0);
}

#[test]
fn a_listener_is_told_to_read_everything_after_a_failover_and_hears_the_new_leader() {
    let Some(plan) = Plan::new(service) else { return };
    let mut cluster = plan.start();
    let mut listener = Listener::to(&cluster.api);
    cluster.kill(cluster.leader());
    assert!(listener.0.any(|news| news == everything()));
    cluster.api.apply(saying("orders", "hello"));
    listener.hears(json!("default"), "workflows");
}
