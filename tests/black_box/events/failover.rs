//! Exactly one run for each event, whichever master leads.

use std::thread;

use iruka_store::testing::service;
use iruka_tests::{Plan, eventually};
use serde_json::json;

use super::{data_of, events_in};

const KILLS: usize = 3;
/// Of each kind of sender, around each kill.
const EVENTS_A_ROUND: usize = 15;

#[test]
fn events_from_tasks_and_from_calls_make_one_run_each_across_kills_of_the_leader() {
    let Some(plan) = Plan::new(service) else { return };
    let mut cluster = plan.start();
    let shop = cluster.api.add_workspace("shop");
    shop.apply(
        "name: take\non_event: {topic: orders, concurrency: 2}\ntasks:\n  \
         a: {shell: 'echo #{Job.eventData} >> ~/ledger'}",
    );
    shop.apply(
        "name: send\nparams: {text: ''}\ntasks:\n  work: {echo: working}\n  \
         send: {after: work, publish: {topic: orders, data: '${text}'}}",
    );

    let mut sent = Vec::new();
    for round in 0..KILLS {
        let texts = |sender| (0..EVENTS_A_ROUND).map(move |number| format!("{sender}-{round}-{number}"));
        let (leader, taken) = (cluster.leader(), sent.len());
        thread::scope(|scope| {
            scope.spawn(|| texts("call").for_each(|text| _ = shop.publish("orders", &text)));
            scope.spawn(|| {
                texts("task").for_each(|text| _ = shop.start("send", json!({"params": {"text": text}})))
            });
            eventually("this round's events are being taken", || cluster.sandbox.ledger().len() > taken);
            cluster.kill(leader);
        });
        cluster.start(leader);
        sent.extend(texts("call").chain(texts("task")));
    }

    let runs = shop.await_runs("take", sent.len());
    assert!(runs.iter().all(|run| run.state == "succeeded"), "{runs:?}");
    let mut published = events_in(&shop, "orders");
    assert_eq!(data_of(&runs), published);
    let mut ledger = cluster.sandbox.ledger();
    for list in [&mut sent, &mut published, &mut ledger] {
        list.sort();
    }
    assert_eq!((&published, &ledger), (&sent, &sent));
}
