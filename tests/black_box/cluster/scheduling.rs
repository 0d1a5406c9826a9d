//! Schedules, and every kind of wait, through the loss of the leader or the database.

use iruka_tests::{Gate, Node, Role, Run, eventually};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{LOST_AFTER, await_log, successor};
use crate::scheduling::schedules::{
    MissedTicks, assert_each_second_has_one_run, assert_only_the_schedules_zone_counts, await_clock,
    await_tick, next_at_millisecond, ticker,
};
use crate::scheduling::{await_reason, child, deciding, pool_use, putting_pool, start};

#[test]
fn a_tick_has_one_run_though_the_leader_dies_as_it_fires() {
    let mut cluster = plan!().workers(0).start();
    let names: Vec<_> = (0..30).map(|number| format!("w{number}")).collect();
    cluster.api.apply(names.iter().map(|name| ticker(name, "")).collect::<String>());
    for millisecond in [0, 10] {
        cluster.start_all();
        let old = cluster.leader();
        await_tick(&cluster.api, "w0", Timestamp::now());
        await_clock(next_at_millisecond(millisecond, Timestamp::now()));
        cluster.kill(old);
        successor(&cluster, old);
    }
    let now = Timestamp::now();
    for name in &names {
        await_tick(&cluster.api, name, now);
        assert_each_second_has_one_run(&cluster.api, name);
    }
}

#[test]
fn ticks_that_pass_in_an_outage_of_postgresql_follow_their_policy() {
    let mut cluster = plan!().lost_after(LOST_AFTER).workers(0).start();
    MissedTicks::set_up(&cluster.api);
    let leader = cluster.leader();
    cluster.kill(Node::Postgres);
    await_log(&cluster, leader, "standing by, since the database is not available");
    let missed = MissedTicks::let_pass();
    cluster.start_all();
    missed.assert_policies_held(&cluster.api);
}

#[test]
fn the_zones_of_masters_workers_and_the_database_play_no_part() {
    let plan = plan!().masters(1).workers(1).args(Role::Postgres, "-c timezone=America/St_Johns");
    let cluster =
        plan.env(Role::Master, "TZ", "Pacific/Pago_Pago").env(Role::Worker, "TZ", "Asia/Kathmandu").start();
    assert_only_the_schedules_zone_counts(&cluster.api);
}

const WAITS: &str = r#"
name: leaf
tasks:
  hold: {shell: 'echo ${item} >> ~/ledger; cat ~/${item}; echo "done=${item}" >> "$IRUKA_OUTPUT"'}
---
name: fan
tasks:
  each: {foreach: {items: [a, b, c], workflow: leaf, parallel: 2}}
---
name: top
tasks:
  call: {workflow: fan}
  ask: {approval: Go on?}
  nap: {after: ask, sleep: 1s}
  long_nap: {sleep: 1h}
  ask_again: {approval: Sure?}
---
name: down
tasks:
  wait: {depends: {workflow: top}}
---
name: serial
overlap: wait
tasks:
  hold: {pool: one, shell: 'echo ${item} >> ~/ledger; cat ~/${item}'}
---
name: pooled
tasks:
  note: {pool: one, shell: echo pooled >> ~/ledger}
"#;

#[test]
fn every_kind_of_wait_survives_kill_9_of_the_leader() {
    let mut cluster = plan!().start();
    let (api, sandbox) = (&cluster.api.clone(), &cluster.sandbox.clone());
    let [a, mut b, mut c, mut first, second] =
        ["a", "b", "c", "first", "second"].map(|name| sandbox.gate(name));
    putting_pool(api, "one", 1).ok::<Value>();
    api.apply(WAITS);
    let [top, down] = ["top", "down"].map(|name| start(api, name, json!({"at": "2026-01-15"})));
    let [_, queued] = ["first", "second"].map(|item| start(api, "serial", json!({"params": {"item": item}})));
    a.open();
    [&mut b, &mut c, &mut first].into_iter().for_each(Gate::await_task);
    let (fan, pooled) = (child(api, top, "call"), api.start("pooled"));
    await_reason(api, down, "wait", &format!("which is run {top}"));
    let waiters = || [fan, down, queued, pooled].map(|id| api.run(id));
    let (before, old) = (waiters(), cluster.leader());
    let top_before: Run = deciding(api, top, "ask", "approve").ok();

    cluster.kill(old);
    // One item ends while no master leads.
    b.open();
    successor(&cluster, old);
    let top_after = api.watch_until(top, |run| run.task("nap").state == "succeeded");
    for task in ["call", "long_nap", "ask_again"] {
        assert_eq!(top_after.task(task), top_before.task(task));
    }
    eventually("the item's end is known", || api.run(fan).task("each").cause != before[0].task("each").cause);
    assert_eq!(waiters()[1..], before[1..]);
    assert_eq!(pool_use(api), (1, 1));

    [c, first, second].into_iter().for_each(Gate::open);
    deciding(api, top, "ask_again", "approve").ok::<Run>();
    deciding(api, top, "long_nap", "succeed").ok::<Run>();
    assert_eq!([top, down, queued, pooled].map(|id| api.wait(id).state), ["succeeded"; 4]);
    assert_eq!(api.run(top).task("call").outputs["done"], r#"["a","b","c"]"#);
    let mut ledger = sandbox.ledger();
    ledger.sort();
    assert_eq!(ledger, ["a", "b", "c", "first", "pooled", "second"]);
    assert_eq!(pool_use(api), (0, 0));
}

#[test]
fn a_backfill_goes_on_under_the_next_leader() {
    let mut cluster = plan!().workers(0).start();
    cluster.api.apply("name: asking\ntasks: {ask: {approval: Go on?}}");
    let request = json!({"workflow": "asking", "dates": ["2024-01-15..2024-01-17"]});
    let plan: Value = cluster.api.post("/workspaces/default/backfills").json(&request).ok();
    let backfill = plan["run"].as_i64().unwrap();
    for day in 15..=17 {
        let run = child(&cluster.api, backfill, &format!("asking@2024-01-{day}"));
        if day == 16 {
            let old = cluster.leader();
            cluster.kill(old);
            successor(&cluster, old);
        }
        let _: Value = deciding(&cluster.api, run, "ask", "approve").ok();
    }
    assert_eq!(cluster.api.wait(backfill).state, "succeeded");
    assert_eq!(cluster.api.workspace("default").runs("asking").len(), 3);
}
