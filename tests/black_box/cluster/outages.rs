//! etcd or PostgreSQL goes away, for everyone or for some.

use iruka_tests::{Cluster, Cut, Node, Role, eventually};

use super::chain::Chain;
use super::etcd::Etcd;
use super::{LOST_AFTER, await_log, launch_in, successor, worker_of};

#[test]
fn an_outage_of_etcd_kills_no_task_and_scheduling_goes_on() {
    let mut cluster = plan!().lost_after(LOST_AFTER).start();
    let mut chain = Chain::start(&cluster);
    cluster.kill(Role::Etcd);
    chain.outlast_the_deadline();
    worker_of(&cluster, launch_in(&cluster, "default"));

    cluster.start_all();
    let old = cluster.leader();
    cluster.terminate(old);
    successor(&cluster, old);
    chain.assert_unharmed(&cluster);
}

/// One task runs all through the outage, and another ends during it.
fn assert_tasks_survive(mut cluster: Cluster, begin: fn(&mut Cluster), end: fn(&mut Cluster)) {
    let mut chains = [Chain::start(&cluster), Chain::start(&cluster)];
    begin(&mut cluster);
    chains[0].release();
    chains[1].outlast_the_deadline();
    assert_eq!(chains[0].ledger(), ["first 1", "hold 1"], "a task began that cannot have been recorded");

    end(&mut cluster);
    cluster.await_whole();
    for chain in &mut chains {
        chain.assert_unharmed(&cluster);
    }
}

#[test]
fn an_outage_of_postgresql_kills_no_task_and_loses_no_result() {
    let cluster = plan!().lost_after(LOST_AFTER).start();
    assert_tasks_survive(cluster, |it| it.kill(Node::Postgres), |it| it.start(Node::Postgres));
}

#[test]
fn a_frozen_postgresql_kills_no_task_and_loses_no_result() {
    let cluster = plan!().lost_after(LOST_AFTER).start();
    assert_tasks_survive(cluster, |it| it.freeze(Node::Postgres), |it| it.thaw(Node::Postgres));
}

fn assert_leader_resigns(cut: Cut) {
    let cluster = plan!().proxied().lost_after(LOST_AFTER).start();
    let mut chain = Chain::start(&cluster);
    let old = cluster.leader();
    cluster.cut(old, Node::Postgres, cut);
    await_log(&cluster, old, "standing by, since the database is not available");
    let new = successor(&cluster, old);
    chain.assert_unharmed(&cluster);

    cluster.heal(old, Node::Postgres);
    cluster.await_whole();
    assert_eq!(cluster.leader(), new);
}

#[test]
fn a_leader_that_postgresql_hangs_up_on_resigns_and_the_other_master_leads() {
    assert_leader_resigns(Cut::Reset);
}

#[test]
fn a_leader_whose_link_to_postgresql_goes_silent_resigns_and_the_other_master_leads() {
    assert_leader_resigns(Cut::Silent);
}

#[test]
fn elections_go_on_when_the_member_of_etcd_in_use_dies() {
    let mut cluster = plan!().etcd_members(3).workers(1).start();
    let mut chain = Chain::start(&cluster);
    // Every server begins with the first that it is given.
    cluster.kill(Node::Etcd(0));
    let old = cluster.leader();
    cluster.kill(old);
    successor(&cluster, old);
    chain.assert_unharmed(&cluster);

    let late = cluster.add_worker("--groups late");
    assert_eq!(worker_of(&cluster, launch_in(&cluster, "late")), late.to_string());
}

#[test]
fn servers_that_missed_an_election_find_the_leader_though_etcd_has_compacted_it_away() {
    let mut cluster = plan!().proxied().api_servers(2).workers(1).start();
    let mut chain = Chain::start(&cluster);
    let left_out = [chain.worker, Node::Api(1)];
    left_out.into_iter().for_each(|node| cluster.cut(node, Role::Etcd, Cut::Reset));
    let old = cluster.leader();
    cluster.terminate(old);
    let new = successor(&cluster, old);
    Etcd::of(&cluster).compact();
    assert_eq!(cluster.leader_seen_by(Node::Api(1)), None);

    left_out.into_iter().for_each(|node| cluster.heal(node, Role::Etcd));
    eventually("it has caught up", || cluster.leader_seen_by(Node::Api(1)) == Some(new));

    // Only a watch that works again tells them of this one.
    cluster.await_exit(old);
    cluster.start_all();
    cluster.terminate(new);
    eventually("it follows the next election", || cluster.leader_seen_by(Node::Api(1)) == Some(old));
    chain.assert_unharmed(&cluster);
}
